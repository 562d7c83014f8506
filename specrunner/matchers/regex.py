"""Regular expressions as people type them, and the slips that would make one useless."""

import re
import warnings
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from specrunner.matchers.model import OneOrMany, Words, refuse

_RANGES = re.compile(r"\^?([a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|가-힣)+")
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]|\\[bB1-9]")
_ALL_THE_TEXT = re.compile(
    r"(\(\?\w+\))?(\^|\\A)?\(?(\?:)?(\.|\[\\s\\S\]|\[\\S\\s\]|\[\\w\\W\]|\[\\d\\D\])\*\??\)?(\$|\\Z)?"
)


def _compiles(pattern: str) -> str:
    if "\b" in pattern:
        hint = r"Put the regular expression in single quotes: '\bword\b'."
        refuse(r"inside double quotes, \b is a backspace and not a word boundary", hint=hint)
    if re.fullmatch(r"/.+/[gims]{1,3}", pattern) and not pattern.endswith(("/ms", "/img", "/msg", "/sms", "/sig")):
        hint = "Leave them out. For /i, add ignore_case: true."
        refuse("slashes are not written around a regular expression", hint=hint)
    if re.search(r"^\||(?<![\\[])\|$", pattern):
        hint = r"Remove the |, or write \| for the character."
        refuse("with nothing on one side of the |, this matches any text", hint=hint)
    if posix := re.search(r"(?<!\\)\[\^?(\[:\w+:\])", pattern):
        hint = r"Write \d, \w, \s or a range, as in [a-z]."
        refuse(f"{posix[1]} has no meaning in these regular expressions", hint=hint)
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        refuse(f"this is not a regular expression: {error}")
    return pattern


def _can_fail(pattern: str) -> str:
    if _matches_any_text(re.compile(pattern)):
        hint = "A part with * or ? after it may be missing. For any text that is not empty, write a single dot."
        refuse("this regular expression matches any text, so it checks nothing", hint=hint)
    return pattern


def _matches_any_text(regex: re.Pattern[str]) -> bool:
    """It does if it can match nothing at all, at the start of any text or at its end."""
    if _LOOKS_AROUND.search(regex.pattern) or not regex.match(""):
        return False
    at_the_end = regex.match("\0", 1)
    at_the_start = [regex.match(text) for text in ("\0\0", "\n\0")]
    if at_the_end or (all(at_the_start) and any(found and not found[0] for found in at_the_start)):
        return True
    # Without (?s), ^.*$ fails on a text of several lines, but nobody writes it to check that.
    return _ALL_THE_TEXT.fullmatch(regex.pattern) is not None


def _not_a_range(value: Any) -> Any:
    if isinstance(value, list) and len(value) == 1 and _RANGES.fullmatch(str(value[0])):
        hint = f"Put the regular expression in single quotes: '[{value[0]}]'."
        refuse("YAML reads these brackets as a list", hint=hint)
    return value


Regex = Annotated[Words, AfterValidator(_compiles)]
SelectiveRegex = Annotated[Regex, AfterValidator(_can_fail)]
Regexes = Annotated[OneOrMany[SelectiveRegex], BeforeValidator(_not_a_range)]
