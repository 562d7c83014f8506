"""Values as they were typed, each with its position.

Every scalar is text, because only the key that it stands under can tell whether `1.10` is a number.
"""

import enum
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from specrunner.source import Span

KeyPath = tuple[str | int, ...]
KEY = "[key]"
"""Ends a path that points at a key, not at its value."""

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99}|(?=\.[0-9]))(\.[0-9]*)?([eE][-+]?[0-9]{1,3})?")
_NUMBER_OR_CODE = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+")
_FLAGS = {spell(word): word == "true" for word in ("true", "false") for spell in (str, str.title, str.upper)}
YES_OR_NO = frozenset(("yes", "no", "n", "on", "off"))
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


class Null(enum.Enum):
    """Stands for YAML's null, so that a key left blank is never taken for a key left out."""

    NULL = None


NULL = Null.NULL


class Map(dict[str, Any]):
    __slots__ = ("spans",)
    spans: dict[str, tuple[Span, Span]]

    @classmethod
    def of(cls, items: Any = (), spans: Any = ()) -> "Map":
        made = cls(items)
        made.spans = dict(spans)
        return made

    def copy(self) -> "Map":
        return Map.of(self, self.spans)

    def take(self, key: str, source: "Map") -> None:
        self[key] = source[key]
        if key in source.spans:
            self.spans[key] = source.spans[key]


class Seq(list[Any]):
    __slots__ = ("spans",)
    spans: list[Span]

    @classmethod
    def of(cls, items: Iterable[Any] = (), spans: Iterable[Span] = ()) -> "Seq":
        made = cls(items)
        made.spans = list(spans)
        return made


class Bare(str):
    """An unquoted scalar that YAML 1.2 would read as a number, `true` or `false`."""

    __slots__ = ()


class YesOrNo(str):
    """An unquoted yes, no, on or off: text in YAML 1.2, and a flag to many who write it."""

    __slots__ = ()


class Cell(str):
    """A spreadsheet cell: text, until it is used where something else is needed."""

    __slots__ = ()


def scalar_value(text: str) -> bool | int | float | None:
    """The number or flag that `text` spells. None for text, and for the likes of `007`, which could be either."""
    if text in _FLAGS:
        return _FLAGS[text]
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[2] or number[3] else int(text)
        return value if math.isfinite(value) else None
    return None


def read_unquoted(text: str) -> str | Null:
    if text in _NULLS:
        return NULL
    if text in _FLAGS or (text[0] in "0123456789-+." and (_NUMBER.fullmatch(text) or _NUMBER_OR_CODE.fullmatch(text))):
        return Bare(text)
    return YesOrNo(text) if len(text) <= 3 and text.lower() in YES_OR_NO else text


def spelled(node: Any) -> str:
    """The word in a cell or in an unquoted yes or no, in lower case. Any other text spells nothing but itself."""
    return node.strip().lower() if isinstance(node, Cell | YesOrNo) else ""


def plain(node: Any) -> Any:
    """The JSON value that a node stands for."""
    kind = type(node)
    if kind is str:
        return node
    if isinstance(node, dict):
        return {key: plain(value) for key, value in node.items()}
    if isinstance(node, list):
        return [plain(item) for item in node]
    if kind is Bare and (value := scalar_value(node)) is not None:
        return value
    if node is NULL:
        return None
    return str(node) if isinstance(node, str) else node


def as_typed(value: Any) -> Any:
    """The node for a JSON value, as if it had been typed."""
    if isinstance(value, str | Null):
        return value
    if value is None:
        return NULL
    if isinstance(value, dict):
        return Map.of({str(key): as_typed(each) for key, each in value.items()})
    if isinstance(value, list | tuple):
        return Seq.of(map(as_typed, value))
    return Bare(json.dumps(value))


def nested_values(value: Any) -> Iterator[Any]:
    """The value, and every value inside it at any depth."""
    waiting = [value]
    while waiting:
        yield (each := waiting.pop())
        if isinstance(each, dict | list | tuple):
            waiting += each.values() if isinstance(each, dict) else each


def typed_part(node: Any, path: KeyPath) -> tuple[KeyPath, Any]:
    """The steps that the user really typed, without those that a short form stands for, and where they lead."""
    typed = []
    for step in path:
        has_item = isinstance(node, list) and isinstance(step, int) and step < len(node)
        if has_item or (isinstance(node, dict) and step in node):
            typed.append(step)
            node = node[step]
    return tuple(typed), node


def locate(node: Any, span: Span, path: KeyPath) -> Span:
    """Where `path` leads from `node`. Steps that a short form left out are passed over."""
    key_span = span
    for step in path:
        if step == KEY:
            return key_span
        if isinstance(node, Map) and step in node:
            key_span, span = node.spans.get(str(step), (key_span, span))
            node = node[str(step)]
        elif isinstance(node, Seq) and isinstance(step, int) and step < len(node):
            key_span = span = node.spans[step] if step < len(node.spans) else span
            node = node[step]
    # A block under its key, or nothing at all after it, is best pointed at by the key.
    return key_span if span[1] != key_span[1] or span[1:3] == span[3:] else span
