"""Builds trees with positions straight from libyaml's events, within stated limits."""

from collections.abc import Iterator
from sys import intern
from typing import Any

import yaml

from specrunner.load import yaml_mistakes
from specrunner.source import Misread, Problem, Span, read_text, remember_text, split_lines
from specrunner.tree import NULL, Map, Seq, as_typed, read_unquoted

MAX_MEGABYTES = 10
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 1_000_000
MAX_PROBLEMS = 1000
# Long text behind an alias counts as several values.
_CHARACTERS_PER_VALUE = 64

_STANDARD_TAG = "tag:yaml.org,2002:"
_HARMLESS_TAGS = {_STANDARD_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
TOO_DEEP = f"this is nested deeper than the limit of {MAX_DEPTH} levels"

Document = tuple[Any, Span]


def read_yaml(
    path: str, problems: list[Problem], max_megabytes: int = MAX_MEGABYTES, text: str | None = None
) -> tuple[list[Document], str]:
    """The file's documents that are not empty, and its text. What is wrong with it is added to `problems`."""
    try:
        text = read_text(path, max_megabytes) if text is None else remember_text(path, text)
    except Problem as problem:
        problems.append(problem)
        return [], ""
    reader = _Reader(path, text)
    documents: list[Document] = []
    broken = None
    try:
        documents.extend(reader.documents())
    except Problem as problem:
        reader.problems.append(problem)
    except yaml.YAMLError as error:
        broken = yaml_mistakes.explain(error, path, text)
        # On one line, libyaml looks far ahead, and meets its own limit before this reader has seen anything.
        if "nesting depth" in str(error):
            broken = Problem(TOO_DEEP, broken.span)
    if indents := yaml_mistakes.odd_indents(path, text, reader.quoted_lines, broken):
        problems += indents
        return [], text
    problems += filter(None, [*reader.problems, broken])
    return documents, text


def read_inline(text: str) -> Any:
    """The one value that a short text spells, without positions, or None."""
    reader = _Reader("", str(text))
    try:
        documents = list(reader.documents())
    except (Problem, yaml.YAMLError, UnicodeError):
        return None
    return as_typed(documents[0][0]) if len(documents) == 1 and not reader.problems else None


class _Reader:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.problems: list[Problem] = []
        self.quoted_lines: set[int] = set()
        self._has_hash = yaml_mistakes.HASH_IN_TEXT.search(text) is not None
        self._anchors: dict[str, tuple[Any, int, int] | None] = {}
        self._values = self._aliased = self._deepest = 0

    def documents(self) -> Iterator[Document]:
        self._next = yaml.CSafeLoader(self.text).get_event
        while type(event := self._next()) is not yaml.StreamEndEvent:
            if type(event) is yaml.DocumentStartEvent:
                self._anchors = {}
                node, span = self._node(self._next(), 1)
                if node is not NULL:
                    yield node, span

    def _note(self, problem: Problem) -> None:
        self.problems.append(problem)
        if len(self.problems) >= MAX_PROBLEMS:
            raise Problem(f"reading stopped here, after {MAX_PROBLEMS:,} errors", problem.span)

    def _span(self, first: Any, last: Any) -> Span:
        start, end = first.start_mark, last.end_mark
        return (self.path, start.line, start.column, end.line, end.column)

    def _node(self, event: Any, depth: int) -> Document:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.tag and event.tag not in _HARMLESS_TAGS:
            tag = event.tag.replace(_STANDARD_TAG, "!!")
            hint = "If it is text that starts with !, put quotes around it."
            self._note(Misread(f"the YAML tag {tag} has no meaning here", self._span(event, event), hint))
        if event.anchor is None:
            return self._scalar(event) if type(event) is yaml.ScalarEvent else self._collection(event, depth)
        self._anchors[event.anchor] = None
        values, deepest, self._deepest = self._values, self._deepest, depth
        node, span = self._scalar(event) if type(event) is yaml.ScalarEvent else self._collection(event, depth)
        self._anchors[event.anchor] = (node, self._values - values, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return node, span

    def _alias(self, event: Any, depth: int) -> Document:
        span = self._span(event, event)
        if event.anchor not in self._anchors:
            hint = "If it is text that starts with *, put quotes around it."
            raise Problem(f"*{event.anchor} has no &{event.anchor} before it", span, hint)
        if (anchored := self._anchors[event.anchor]) is None:
            raise Problem(f"*{event.anchor} stands inside the value that it names, which would never end", span)
        node, values, height = anchored
        self._values += values
        self._aliased += values
        if self._aliased > MAX_ALIASED_VALUES:
            raise Problem(f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values", span)
        self._reach(depth + height, event)
        return node, span

    def _reach(self, depth: int, event: Any) -> None:
        if depth > self._deepest:
            self._deepest = depth
            if depth > MAX_DEPTH:
                raise Problem(TOO_DEEP, self._span(event, event))

    def _scalar(self, event: Any) -> Document:
        start, end, text = event.start_mark, event.end_mark, event.value
        span = (self.path, start.line, start.column, end.line, end.column)
        self._values += 1 + len(text) // _CHARACTERS_PER_VALUE
        if event.style:
            self.quoted_lines.update(range(start.line + 1, end.line + 1 if end.column else end.line))
            return text, span
        is_suspect = self._has_hash or span[1] != span[3] or text.startswith(("-", "0"))
        if is_suspect and (misread := yaml_mistakes.in_unquoted_text(span, self.text)):
            self._note(misread)
        return text if event.tag == _STANDARD_TAG + "str" else read_unquoted(text), span

    def _collection(self, event: Any, depth: int) -> Document:
        self._reach(depth, event)
        self._values += 1
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(event, depth)
        items = Seq()
        items.spans = []
        while type(each := self._next()) is not yaml.SequenceEndEvent:
            node, span = self._node(each, depth + 1)
            items.append(node)
            items.spans.append(span)
        return items, self._span(event, each)

    def _mapping(self, event: Any, depth: int) -> Document:
        mapping = Map()
        spans = mapping.spans = {}
        while type(each := self._next()) is not yaml.MappingEndEvent:
            key, key_span = self._node(each, depth + 1)
            value, span = self._node(self._next(), depth + 1)
            if type(key) is not str:
                key = self._odd_key(each, key, key_span)
            if key in spans:
                cause = f"{key} is given twice, here and on line {spans[key][0][1] + 1}"
                self._note(Problem(cause, key_span, "Keep one. To give several values, make a list of them."))
            elif value is NULL and event.flow_style and not self._colon_follows(key_span):
                hint = "Inside { }, put quotes around text that has a comma in it, and a space after a key's colon."
                self._note(Misread(f"{key} has no value", key_span, hint))
                continue
            mapping[intern(key)] = value
            spans[key] = (key_span, span)
        if "<<" in mapping:
            self._merge(mapping)
        return mapping, self._span(event, each)

    def _odd_key(self, event: Any, key: Any, span: Span) -> str:
        if type(event) is yaml.ScalarEvent:
            return str(event.value)
        if isinstance(key, str):
            return str(key)
        self._note(yaml_mistakes.collection_as_key(span, self.text))
        return "{{"

    def _colon_follows(self, span: Span) -> bool:
        return "".join(split_lines(self.text)[span[3] : span[3] + 1])[span[4] :].lstrip().startswith(":")

    def _merge(self, mapping: Map) -> None:
        merged, (_, span) = mapping.pop("<<"), mapping.spans.pop("<<")
        for source in merged if isinstance(merged, Seq) else [merged]:
            if not isinstance(source, Map):
                raise Problem("<< takes a mapping, or a list of mappings", span)
            for key in source:
                if key not in mapping:
                    mapping.take(key, source)
