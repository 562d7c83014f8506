"""The text of a snapshot file. Each line of a text stands on a line of its own, so that a change is a plain diff."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from specrunner.source import Problem, line_span, read_text, split_lines

VERSION = 1
MAX_MEGABYTES = 200
_HEADER = re.compile(r"specrunner snapshot (\d{1,6})")
_ENTRY = re.compile(r"  ((?:  )?[a-z ]*[a-z]):(?: (.*))?")
_PIECE = re.compile(r" {4,6}([|@])(?: (.*))?")
REPAIR = "Restore the file from version control, or delete it and run again with --update."


class Piece(NamedTuple):
    """A line of a text, or the name of a shared text."""

    text: str
    is_name: bool = False


class Stored(NamedTuple):
    """An entry as it is written."""

    label: str
    pieces: list[Piece]
    line: int = 0


Sections = dict[str, list[Stored]]
"""By the name of a test or of a shared text."""


def read_sections(path: str) -> Sections:
    lines = [line.rstrip() for line in split_lines(read_text(path, MAX_MEGABYTES))]
    if not (header := _HEADER.fullmatch(lines[0])):
        raise Problem("this is not a snapshot file", line_span(path), REPAIR)
    if int(header[1]) > VERSION:
        raise Problem(f"it has version {header[1]}, from a newer specrunner", line_span(path), "Upgrade specrunner.")
    sections: Sections = {}
    entries: list[Stored] | None = None
    for number, line in enumerate(lines[1:], 1):
        if entries and (found := _PIECE.fullmatch(line)):
            entries[-1].pieces.append(Piece(found[2] or "", found[1] == "@"))
        elif entries is not None and (found := _ENTRY.fullmatch(line)):
            entries.append(Stored(found[1], [Piece(found[2])] if found[2] else [], number))
        elif line.startswith("# ") and line[2:] not in sections:
            entries = sections[line[2:]] = []
        elif line:
            what = "a conflict that git has marked" if line.startswith("<<<<<<<") else "not as specrunner wrote it"
            raise Problem(f"this line is {what}", line_span(path, number), REPAIR)
    return sections


def sections_text(sections: Sections) -> str:
    lines = [f"specrunner snapshot {VERSION}"]
    for name, entries in sorted(sections.items()):
        lines += ["", f"# {name}", *(line for entry in entries for line in _lines_of(entry))]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _lines_of(entry: Stored) -> Iterator[str]:
    if len(entry.pieces) == 1 and not entry.pieces[0].is_name:
        yield f"  {entry.label}: {entry.pieces[0].text}"
        return
    yield f"  {entry.label}:"
    indent = "      " if entry.label.startswith(" ") else "    "
    yield from (f"{indent}{'@' if is_name else '|'} {text}" for text, is_name in entry.pieces)
