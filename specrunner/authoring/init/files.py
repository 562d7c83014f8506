"""The files that init adds to a project."""

import os
import re
from itertools import chain, count
from pathlib import Path

from specrunner.load.references import NODE_SUFFIXES, split_reference
from specrunner.source import Problem, read_text, write_new


def spec_path(reference: str, folder: str) -> str:
    """A free name in the folder, or the file of that name that already tests this agent."""
    where, name = split_reference(reference)
    is_telling = where.lower().endswith(".json") or name not in ("agent", "graph", "app", "chain", "build")
    module = Path(where).stem if where.lower().endswith((".py", *NODE_SUFFIXES)) else where.rpartition(".")[2]
    stem = re.sub(r"[^\w-]+", "_", name if is_telling else module).strip("_-")
    stem = stem if stem.lower() not in ("", "specrunner") else "agent"
    ending = re.escape(f"{Path(where).name}:{name}")
    names_it = re.compile(rf"""(?m)^(agent|  app|# A starter for):? .*{ending}["']?\s*$""")
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (os.path.join(folder, f"{each}.yaml") for each in stems)
    return next(path for path in paths if not os.path.lexists(path) or names_it.search(_text_of(path)))


def _text_of(path: str) -> str:
    try:
        return read_text(path, 10)
    except Problem:
        return ""


def create(path: str, content: bytes) -> bool:
    """Write a file unless something has its name."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    try:
        write_new(path, content)
    except FileExistsError:
        return False
    return True
