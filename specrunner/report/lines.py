"""The lines that reports are made of. Nothing in a user's text can move a cursor, change a colour or hide."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

from specrunner.phrasing import character_name

T = TypeVar("T")
# Controls, lone surrogates, and what is invisible or turns the text around. Joiners inside emoji stay.
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
_LOOK_ALIKE = re.compile("[\xa0\xad\u2000-\u2015\u2018-\u201f\u2026\u2028-\u202f\u205f-\u2069\u2212\u3000\ufe0f\ufeff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ESCAPES = {"\n": r"\n", "\r": r"\r"}


Style = Literal["cause", "place", "code", "caret", "expected", "actual", "removed", "added", "hint", "dim", "plain"]


class Line(NamedTuple):
    style: Style
    text: str
    label: int = 0
    """How many characters at its start are the report's own words, which a search leaves out."""


BLANK = Line("plain", "")


def labelled(style: Style, label: str, text: str = "") -> Line:
    return Line(style, label + text, len(label))


def cut(text: str, limit: int = 600) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} ...({len(text) - limit:,} more characters)... {text[-(limit // 3) :]}"


def ends_of(items: Sequence[T], at_each_end: int) -> Sequence[T | int]:
    """The first and last items of a long list, with the number left out between them."""
    left_out = len(items) - 2 * at_each_end
    return [*items[:at_each_end], left_out, *items[-at_each_end:]] if left_out > 1 else items


def one_line(text: str) -> str:
    return text if text.isprintable() else _UNSAFE.sub(_escape, _COLOUR.sub("", text))


def lines_of(text: str) -> list[str]:
    return [one_line(line) for line in text.replace("\r\n", "\n").split("\n")]


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"<U+{ord(found[0]):04X}>"


def width(text: str) -> int:
    """How many columns a terminal gives the text."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(max(wcswidth(text), 0))


def look_alikes(text: str, other: str) -> list[str]:
    """The names of the characters, easy to miss, that only `text` has."""
    only = set(_LOOK_ALIKE.findall(text)).difference(_LOOK_ALIKE.findall(other))
    return [character_name(each) for each in sorted(only) if unicodedata.name(each, "")]
