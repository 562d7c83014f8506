"""The operators on text, which TEXT writes plainly and DATA writes with a `$`."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator

from specrunner.matchers.model import Flag, Miss, NonEmpty, OneOrMany, Phrase, Words, about, refuse
from specrunner.matchers.regex import Regexes
from specrunner.phrasing import as_json, quoted
from specrunner.tree import Cell

_PLAIN = {
    "'": "\u2018\u2019\u201a\u201b\u02bc\u2032\u00b4\uff07",
    '"': "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb\uff02",
    " ": "\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "-": "\u2010\u2011\u2012\u2013\u2212",
    "...": "\u2026",
    "": "\u00ad\u200b\u2060\ufeff",
}
_ESCAPE = re.compile(r"\\u([0-9a-cefA-CEF][0-9a-fA-F]{3}|[dD][0-7][0-9a-fA-F]{2})")
_TO_PLAIN = {ord(each): plain for plain, fancy in _PLAIN.items() for each in fancy}


def plain_typography(text: str) -> str:
    """With the quotes, spaces and hyphens of a keyboard. Models and word processors write either kind."""
    # JSON inside a text may have them as escapes.
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "\\u" in text else text
    return text if text.isascii() else text.translate(_TO_PLAIN)


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _can_be_found(text: Any) -> Any:
    """A slip in text that must not be there would never show."""
    if isinstance(text, Cell) and text.strip() and (text != text.strip() or "\n" in text):
        hint = 'Remove it. For several texts, or to keep it, write a list in the cell: ["a", "b "].'
        refuse(f"the cell {quoted(text)} has a line break, or a space at one end", hint=hint)
    if isinstance(text, str) and text.endswith("\n") and text.strip() and not text.endswith("\n\n"):
        hint = "Write |- or >- to leave it out. For several texts, write a list."
        refuse("this text ends in a line break, so it would hardly ever be found", hint=hint)
    return text


def _with_plain_words(pattern: str) -> str:
    """Apostrophes and spaces only: a hyphen or a dot has a meaning in a regular expression."""
    return re.sub("(?<=\\w)[\u2019\u00a0](?=\\w)", lambda found: plain_typography(found[0]), pattern)


class TextOperators(NonEmpty):
    """Conditions on a text. All of them must be met."""

    modifiers = ("ignore_case",)
    contains: OneOrMany[Words] | None = about("The text contains this, or all of these.")
    contains_any: OneOrMany[Words] | None = about("The text contains at least one of these.")
    not_contains: OneOrMany[Annotated[Words, BeforeValidator(_can_be_found)]] | None = about(
        "The text does not contain this, or any of these."
    )
    starts_with: Words | None = about("The text starts with this.")
    ends_with: Words | None = about("The text ends with this.")
    matches: Regexes | None = about("This regular expression is found in the text. Use single quotes.")
    not_matches: Regexes | None = about("This regular expression is not found in the text.")
    ignore_case: Flag = about("Take upper and lower case for the same.", False)

    def fold(self, text: str) -> str:
        return nfc(nfc(text).casefold()) if self.ignore_case else nfc(text)

    def operator_misses(self, actual: str, prefix: str = "") -> Iterator[Miss]:
        def miss(problem: str, wanted: str, value: str | list[str], key: str, index: int = 0) -> Miss:
            expected = Phrase(f"text {wanted} {as_json(value)}")
            return Miss(f"{problem} {quoted(value)}", expected, actual, (prefix + key, index))

        text = self.fold(actual)
        for index, part in enumerate(self.contains or ()):
            if self.fold(part) not in text:
                yield miss("does not contain", "containing", part, "contains", index)
        if self.contains_any and not any(self.fold(part) in text for part in self.contains_any):
            yield miss("contains none of", "containing one of", self.contains_any, "contains_any")
        for index, part in enumerate(self.not_contains or ()):
            # A mark by itself is banned as that very mark.
            is_words = any(map(str.isalnum, part))
            if self.fold(part) in text or (is_words and plain_typography(self.fold(part)) in plain_typography(text)):
                yield miss("contains", "without", part, "not_contains", index)
        if self.starts_with and not text.startswith(self.fold(self.starts_with)):
            yield miss("does not start with", "starting with", self.starts_with, "starts_with")
        if self.ends_with and not text.endswith(self.fold(self.ends_with)):
            yield miss("does not end with", "ending with", self.ends_with, "ends_with")
        for index, pattern in enumerate(self.matches or ()):
            if not self._search(pattern, actual):
                yield miss("does not match", "matching", pattern, "matches", index)
        for index, pattern in enumerate(self.not_matches or ()):
            if self._search(pattern, actual) or self._search(_with_plain_words(pattern), plain_typography(actual)):
                yield miss("matches", "not matching", pattern, "not_matches", index)

    def _search(self, pattern: str, actual: str) -> bool:
        return re.search(nfc(pattern), nfc(actual), re.IGNORECASE if self.ignore_case else 0) is not None
