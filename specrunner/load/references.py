"""How a spec names the user's code: file.py:name, package.module:name or langgraph.json:graph."""

import os
from typing import NamedTuple

from specrunner.source import shown_path

NODE_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")


class ReferenceParts(NamedTuple):
    """The two sides of a reference's last colon."""

    where: str
    """A file or a module."""
    name: str

    @property
    def names_a_file(self) -> bool:
        return self.where.lower().endswith((".py", ".json", *NODE_SUFFIXES))

    @property
    def is_for_node(self) -> bool:
        return self.where.lower().endswith(NODE_SUFFIXES)


def split_reference(reference: str) -> ReferenceParts:
    where, _, name = reference.rpartition(":")
    return ReferenceParts(where, name)


def absolute_reference(reference: str, folder: str) -> str:
    parts = split_reference(reference)
    if not parts.names_a_file:
        return reference
    file = os.path.join(folder, parts.where.replace("\\", "/"))
    return f"{os.path.normpath(file)}:{parts.name}"


def shown_reference(reference: str, base: str | None = None) -> str:
    """The reference as someone standing in `base` would type it."""
    where, name = split_reference(reference)
    return f"{shown_path(where, base)}:{name}" if os.path.isabs(where) else reference
