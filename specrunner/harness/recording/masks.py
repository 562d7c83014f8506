"""How a recorded text that has masks is held against this run's, which may have other secrets there, or none."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from specrunner.masking import MASK, PLACEHOLDER, mask
from specrunner.masking.shapes import JWT_CLAIMS

HOLE = "\0"
# A numbered mask stands for a secret that a model was sent and then repeated.
_NUMBERED = r"\*\*\*\d+\*\*\*"
_ANY_MASK = rf"{_NUMBERED}|(?:{JWT_CLAIMS})?\*\*\*"
_SEPARATOR = r"""([\s"'\\,;&<>()])"""
_MARKDOWN = r"^\W*\0\w|\w\0\W*$"


def numbered(number: int) -> str:
    return f"{MASK}{number}{MASK}"


def hide_keys(text: str) -> str:
    return mask(text).replace(PLACEHOLDER, MASK)


def with_holes(text: str) -> str:
    """With HOLE for each mask. It is masked afresh, as more is known by now than when the recording was read."""
    text = re.sub(_ANY_MASK, HOLE, hide_keys(text))
    return re.sub(r"[0-9a-f\0-]{16,}", _as_one_hole, text) if HOLE in text else text


def _as_one_hole(found: re.Match[str]) -> str:
    """A pattern under `redact` may fit a piece of a UUID by chance, and another piece or none on the next run."""
    is_an_id = HOLE in found[0] and re.search(r"[a-f]\d|\d[a-f]", found[0])
    return HOLE if is_an_id else found[0]


def other_words(then: str, now: str) -> list[tuple[str, str]] | None:
    """Of two texts with holes, the words that differ by more than a secret. None if they do not line up."""
    if HOLE in then + now:
        # In JSON a secret may have quotes on one side only, being a number or null on the other.
        then, now = (re.sub(r"""[\\"']""", "", text) for text in (then, now))
    if not (pairs := _word_pairs(then, now)):
        return None
    return [(old, new) for old, new in pairs if not (old == new or _word_fits(old, new) or _word_fits(new, old))]


def _word_fits(old: str, new: str) -> bool:
    """A mask stands for one word, or for a part of one."""
    if HOLE not in old or (re.search(_MARKDOWN, old) and len(new) < len(old) + 7):
        return old.replace(HOLE, "*") == new
    first, *middle, last = old.split(HOLE)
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
