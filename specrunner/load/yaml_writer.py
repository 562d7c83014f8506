"""Writes YAML that people can read, and that our reader gives back unchanged."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from specrunner.tree import Bare, read_unquoted

_SURROGATE = re.compile("[\ud800-\udfff]")
# Unquoted, the reader could take one for a slip in the layout.
_ODD_SPACE = re.compile("[^\\S ]|[\u200b\ufeff]")
_ONE_ENTRY_A_LINE = frozenset(("tests", "turns", "responses", "expect", "tool_mocks", "sent", "executed"))
Keys = tuple[str, ...]


class _Dumper(yaml.SafeDumper):
    longest_one_line = 70

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.Node:
        text = _SURROGATE.sub("\ufffd", text)
        style = None if type(read_unquoted(text)) is str else "'"
        if re.search("[\x85\u2028\u2029\r]|^[\\s\u200b\ufeff]", text) or ("\n" not in text and _ODD_SPACE.search(text)):
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_bare(self, text: Bare) -> yaml.Node:
        """As it was typed, so that 1.10 stays 1.10."""
        tag = self.resolve(yaml.ScalarNode, text, (True, False))
        return self.represent_scalar(tag, str(text))

    def represent_short(self, data: Any) -> yaml.Node:
        """Small collections go on one line."""
        flat = len(shown := repr(data)) <= self.longest_one_line and "\\n" not in shown
        if isinstance(data, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flat)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flat)


class _SpecDumper(_Dumper):
    """Gives each test, turn, response and check a line of its own, however short it is."""

    longest_one_line = 90

    def serialize(self, node: Any) -> None:
        node.flow_style = False
        for keys, _, value in _entries(node):
            if keys[-1] in _ONE_ENTRY_A_LINE:
                value.flow_style = False
            if keys[-1] in ("tests", "turns", "responses") and isinstance(value, yaml.SequenceNode):
                for item in value.value:
                    item.flow_style = False
        super().serialize(node)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(str, lambda dumper, text: dumper.represent_text(str(text)))
_Dumper.add_representer(Bare, _Dumper.represent_bare)
_Dumper.add_representer(dict, _Dumper.represent_short)
_Dumper.add_representer(list, _Dumper.represent_short)


def dump_yaml(data: Any, dumper: type[_Dumper] = _Dumper) -> str:
    return yaml.dump(data, Dumper=dumper, allow_unicode=True, sort_keys=False, width=1_000_000)


def spec_text(data: Any, comments: dict[Keys, str] | None = None) -> str:
    """A spec, or a piece of one, laid out for editing. A comment goes above the first entry with its path of keys."""
    text = dump_yaml(data, _SpecDumper)
    lines, waiting = text.split("\n"), dict(comments or {})
    for keys, key, value in _entries(yaml.compose(text, yaml.CSafeLoader)):
        if comment := waiting.pop(keys, None):
            lead = "\n" if len(keys) == 1 else " " * key.start_mark.column
            lines[key.start_mark.line] = f"{lead}# {comment}\n{lines[key.start_mark.line]}"
        if keys == ("tests",):
            for test in value.value[1:]:
                lines[test.start_mark.line] = f"\n{lines[test.start_mark.line]}"
    return "\n".join(lines)


def _entries(node: Any, above: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    """Each key with a line of its own: its path, its node and its value's node."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _entries(item, above)
    elif isinstance(node, yaml.MappingNode) and not node.flow_style:
        for key, value in node.value:
            yield (*above, key.value), key, value
            yield from _entries(value, (*above, key.value))
