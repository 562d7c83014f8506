"""Writes YAML that people can read, and that our reader gives back unchanged."""

import re
from typing import Any

import yaml

from specrunner.tree import Bare, read_unquoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_SHORT = 70


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.Node:
        text = _SURROGATE.sub("\ufffd", text)
        style = None if type(read_unquoted(text)) is str else "'"
        if re.search("[\x85\u2028\u2029\r]|^\\s", text):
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
        flat = len(shown := repr(data)) <= _SHORT and "\\n" not in shown
        if isinstance(data, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flat)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flat)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Bare, _Dumper.represent_bare)
_Dumper.add_representer(dict, _Dumper.represent_short)
_Dumper.add_representer(list, _Dumper.represent_short)


def dump_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1_000_000)
