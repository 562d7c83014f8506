"""Users' files, and places in them."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache

Span = tuple[str, int, int, int, int]
"""Absolute path, line, column, end line and end column, from 0. A bare tuple, as every value has one."""

# Kept as read, so that a file saved during the run cannot shift the excerpts.
_texts: dict[str, str] = {}


@dataclass(frozen=True, slots=True)
class Place:
    """A piece of a line, as shown to people. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    width: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Problem(Exception):
    """Something wrong at a place in a file."""

    def __init__(self, cause: str, span: Span, hint: str = "") -> None:
        super().__init__(cause)
        self.cause, self.span, self.hint = cause, span, hint


class Misread(Problem):
    """YAML did not read a line as it was meant, so any other message about that line would mislead."""


class Fatal(Problem):
    """Loading the file ends here, as each further row or test could take as long to go wrong."""


def line_span(path: str, line: int = 0, column: int = 0) -> Span:
    return (path, line, column, line + 1, 0)


def read_bytes(path: str, max_megabytes: int) -> bytes:
    _texts.pop(path, None)
    try:
        size = os.path.getsize(path)
        if size > max_megabytes * 1_000_000:
            cause = f"the file is {size / 1e6:.1f} MB, and the limit is {max_megabytes} MB"
            raise Problem(cause, line_span(path), "Split it into smaller files.")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Problem(f"the file cannot be read: {error.strerror}", line_span(path)) from None


def read_text(path: str, max_megabytes: int) -> str:
    data = read_bytes(path, max_megabytes)
    try:
        return remember_text(path, data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        span = line_span(path, data.count(b"\n", 0, error.start))
        raise Problem("the file is not saved as UTF-8", span, "Save it again with the encoding UTF-8.") from None


def encoding_of(path: str) -> str:
    with open(path, "rb") as file:
        return json.detect_encoding(file.read(4))


def remember_text(path: str, text: str) -> str:
    """For text that stands in for a file, so that excerpts can be shown from it."""
    _texts[path] = text
    return text


@lru_cache(maxsize=16)
def split_lines(text: str) -> list[str]:
    """Split where YAML does, so that line numbers agree."""
    return re.split(r"\r\n|[\n\r\x85\u2028\u2029]", text)


def shown_path(path: str, base: str | None = None) -> str:
    """The path as someone standing in `base` would type it."""
    return _relative_path(os.path.abspath(path), base or os.getcwd())


@lru_cache(maxsize=256)
def _relative_path(path: str, base: str) -> str:
    try:
        relative = os.path.relpath(path, base)
    except ValueError:  # on another drive
        relative = path
    return (path if relative.count("..") > 2 else relative).replace(os.sep, "/")


def place_of(span: Span) -> Place:
    path, line, column, end_line, end_column = span
    lines = split_lines(_texts.get(path, ""))
    text = lines[line] if line < len(lines) else ""
    end = end_column if end_line == line else len(text.rstrip())
    return Place(shown_path(path), line + 1, column + 1, max(end - column, 1), text)


def write_whole(path: str, text: str) -> None:
    """Put the file in place in one step, so that nobody ever reads half of it."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text)
        os.replace(partial, path)
    finally:
        if os.path.exists(partial):
            os.remove(partial)


def write_new(path: str, content: bytes) -> None:
    """Write a file that must not exist yet. Half of one would later be kept as if it were whole."""
    with open(path, "xb", buffering=0) as file:
        try:
            while content:
                content = content[file.write(content) :]
        except OSError as error:
            file.close()
            os.remove(path)
            raise OSError(error.errno, error.strerror, path) from None
