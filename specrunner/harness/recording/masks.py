"""How a recorded text that has masks is held against this run's, which may have other secrets there, or none."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from specrunner.harness.recording.normalizer import Normalizer, hide_keys
from specrunner.masking import MASK
from specrunner.masking.shapes import JWT_CLAIMS

# A numbered mask stands for a secret that a model was sent and then repeated.
_NUMBERED = r"\*\*\*\d+\*\*\*"
_ANY_MASK = rf"{_NUMBERED}|(?:{JWT_CLAIMS})?\*\*\*"
_SEPARATOR = r"""([\s"'\\,;&<>()])"""
_MARKDOWN = r"^\W*\0\w|\w\0\W*$"


def numbered(number: int) -> str:
    return f"{MASK}{number}{MASK}"


def fits(then: str, now: str, normalizer: Normalizer) -> bool:
    """Whether they differ only in dates, ids and secrets. A mask stands for one word, or for a part of one."""
    # Masked afresh, as more is known by now than when the recording was read.
    before, after = (re.sub(_ANY_MASK, "\0", hide_keys(text)) for text in (then, now))
    before, after = normalizer.steady(before), normalizer.steady(after)
    if "\0" not in before + after:
        return before == after
    # In JSON a secret may have quotes on one side only, being a number or null on the other.
    pairs = _word_pairs(*(re.sub(r"""[\\"']""", "", text) for text in (before, after)))
    return bool(pairs) and all(old == new or _word_fits(old, new) or _word_fits(new, old) for old, new in pairs)


def _word_fits(old: str, new: str) -> bool:
    if "\0" not in old or (re.search(_MARKDOWN, old) and len(new) < len(old) + 7):
        return old.replace("\0", "*") == new
    first, *middle, last = old.split("\0")
    at = len(first)
    for part in middle:
        if (found := new.find(part, at)) < 0:
            return False
        at = found + len(part)
    return new.startswith(first) and new[at:].endswith(last)


def _word_pairs(then: str, now: str) -> list[tuple[str, str]]:
    """Empty unless both have as many words."""
    before, after = re.split(_SEPARATOR, then), re.split(_SEPARATOR, now)
    return list(zip(before, after, strict=True)) if len(before) == len(after) else []


def filled_in(then: str, now: str) -> str:
    """The recorded text, with this run's words in place of those that have a mask."""
    pairs = _word_pairs(then, now) if MASK in then else []
    return "".join(new if MASK in old else old for old, new in pairs) or then


def values_of_numbered(then: str, now: str) -> Iterator[tuple[str, str]]:
    """Each numbered mask, with what this run has in its place."""
    for old, new in _word_pairs(then, now) if MASK in then else ():
        if found := re.search(_NUMBERED, old):
            yield found[0], new.removeprefix(old[: found.start()]).removesuffix(old[found.end() :])


def put_back(text: str, values: dict[str, str]) -> str:
    return re.sub(_NUMBERED, lambda found: values.get(found[0], MASK), text)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Plain data with each of its texts changed, and each whole number as if it were one."""
    if isinstance(value, dict):
        return {key: each_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [each_text(each, change) for each in value]
    if type(value) is int and (changed := change(str(value))) != str(value):
        return int(changed) if changed.isdecimal() else changed
    return change(value) if isinstance(value, str) else value
