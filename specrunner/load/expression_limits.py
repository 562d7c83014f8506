"""Keeps an expression from running long or filling the memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sized
from typing import Any

MAX_LENGTH = 10_000_000
MAX_VALUES = 100_000
MAX_STEPS = 2_000_000
MAX_DIGITS = 1000
_CHARACTERS_PER_STEP = 20
_STEPS_PER_USE = 5
_USUAL_DEPTH = 16
_FIELD = re.compile(r"%(?:\([^)]*\))?([-+ #\d.*]*)|\{[^{}:]*(:[^{}]*\{?)?")


class PastLimit(Exception):
    """An expression that would take too long, or whose value would be too large."""


def size_of(value: Any) -> tuple[int, int]:
    """How many values and characters it has, at any depth."""
    values, characters, waiting = 1, 0, [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str | bytes):
            characters += len(each)
        elif isinstance(each, int):
            refuse_past(each.bit_length() * 3 // 10, MAX_DIGITS, "digits")
        elif isinstance(each, list | tuple | dict | set | range | MappingView):
            refuse_past((values := values + len(each)) - 1, MAX_VALUES, "values")
            waiting += [*each, *each.values()] if isinstance(each, dict) else () if isinstance(each, range) else each  # type: ignore[arg-type]
    refuse_past(characters, MAX_LENGTH, "characters")
    return values, characters


def refuse_past(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise PastLimit(f"this grows past the limit of {limit:,} {unit}")


class Budget:
    """The steps that one evaluation has taken."""

    def __init__(self) -> None:
        self._steps = 0

    def pay_for(self, value: Any) -> Any:
        """Work on a value takes longer the larger it is, so each use of one costs its size."""
        # What is lazy has no size yet. Jinja's own `loop` has a length, and must stay as it is.
        if isinstance(value, Iterator) and not isinstance(value, Sized):
            value = [self.pay_for(each) for each in value]
        values, characters = size_of(value)
        self._steps += _STEPS_PER_USE + values + characters // _CHARACTERS_PER_STEP
        if self._steps > MAX_STEPS:
            raise PastLimit(f"working this out takes more than the limit of {MAX_STEPS:,} steps")
        return value


def joined(pieces: Iterable[str]) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        refuse_past(length := length + len(piece), MAX_LENGTH, "characters")
    return "".join(kept)


def _places(text: Any, given: list[Any]) -> int:
    return text.count(given[0]) if isinstance(text, bytes) else str(text).count(str(given[0]))


# Filters and methods that pad to a width, each with how often it does.
_REPEATS: dict[str, Callable[[Any, list[Any]], int]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), lambda subject, given: 1),
    "indent": lambda text, given: len(str(text).splitlines()),
    "expandtabs": lambda text, given: text.count("\t" if isinstance(text, str) else b"\t"),
    "tojson": lambda value, given: size_of(value)[0] * _USUAL_DEPTH,
}
# Those that put in a text, each with how often it may.
_COPIES: dict[str, Callable[[Any, list[Any]], int]] = {
    **dict.fromkeys(("translate", "wordwrap", "urlize"), lambda text, given: len(str(text))),
    "replace": _places,
}
# These take a text apart, letter by letter.
_PIECEMEAL = ("list", "sort", "unique", "groupby", "batch", "slice", "wordwrap", "urlize", "striptags", "pprint")


def foresee(name: str, subject: Any, given: list[Any]) -> None:
    """Refuse a filter or a method before it makes a result that is far too large. The rest are measured after."""
    if name in _PIECEMEAL and isinstance(subject, str):
        refuse_past(len(subject), MAX_VALUES, "values")
    numbers = [abs(each) for each in given if isinstance(each, int)]
    if name in ("batch", "slice") and numbers:
        refuse_past(numbers[0], MAX_VALUES, "values")
    elif name == "round" and numbers:
        refuse_past(numbers[0], MAX_DIGITS, "digits")
    elif name in _REPEATS and given:
        refuse_past(_REPEATS[name](subject, given) * max(map(_width, given)), MAX_LENGTH, "characters")
    elif name in _COPIES and given:
        refuse_past(_COPIES[name](subject, given) * _longest(given), MAX_LENGTH, "characters")
    elif name == "join" and given:
        # One is the separator and the other the items, in either order.
        longest = max((len(each) for each in given if isinstance(each, Sized)), default=0)
        refuse_past(len(subject) * longest, MAX_LENGTH, "characters")
    elif name == "sum" and any(isinstance(each, list | tuple) for each in given):
        refuse_past(len(subject) * size_of(subject)[0], MAX_STEPS * 100, "copies")
    elif name in ("format", "format_map") and isinstance(subject, str | bytes):
        refuse_past(sum(_field_lengths(str(subject), given)), MAX_LENGTH, "characters")


def _width(value: Any) -> int:
    return abs(value) if isinstance(value, int) else len(str(value))


def _longest(given: list[Any]) -> int:
    return max((len(str(each)) for each in _spread(given)), default=0)


def _spread(given: list[Any]) -> Iterator[Any]:
    for each in given:
        yield from each.values() if isinstance(each, Mapping) else each if isinstance(each, tuple) else [each]


def _field_lengths(template: str, given: list[Any]) -> Iterator[int]:
    longest = _longest(given)
    widest = max(map(int, re.findall(r"\d{1,20}", str(given))), default=0)
    for field in _FIELD.finditer(template):
        form = field[1] or field[2] or ""
        # With * or {}, an argument says how wide the field is.
        yield longest + sum(map(int, re.findall(r"\d{1,20}", form))) + (widest if {"*", "{"} & set(form) else 0)
