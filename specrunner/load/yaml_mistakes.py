"""Says what a YAML syntax error means, to someone who did not set out to learn YAML."""

import re

import yaml

from specrunner.phrasing import character_name
from specrunner.source import Misread, Problem, Span, line_span, split_lines

_ODD_SPACE = "\t\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000\ufeff"
_ODD_INDENT = re.compile(f"(?: *|[ -]*(?:-|[\\w$]+: ?|- ))([{_ODD_SPACE}])")
_ANY_ODD_SPACE = re.compile(f"[{_ODD_SPACE}]")
HASH_IN_TEXT = re.compile(r"[ \t]+#+[^\s#]")
_THOUSANDS = re.compile(r"(?<=[0-9],)0[0-9][0-9]\b")
_LIKE_AN_ITEM = re.compile(r""" *(-)( |[^\W\d]|["'])""")
_QUOTE_PLACEHOLDER = 'Put quotes around a value that has a variable: "{{ name }}".'
_QUOTE_COLON = "If this is text with a colon in it, put quotes around it. If not, check the indentation."
_INDENT = "Check that this line is indented like those that it belongs with, and that quotes are closed."
_IN_BRACKETS = "Check for a missing comma or bracket, and put quotes around text that has , [ ] { or } in it."
_HINTS = {
    "unknown escape character": r"Inside double quotes a \ starts an escape. Use single quotes: '\d+'.",
    "hexdecimal number": r"Inside double quotes a \ starts an escape. Use single quotes: 'C:\Users'.",
    "mapping values are not allowed": _QUOTE_COLON,
    "expected ':'": "A key needs a colon and a space after it.",
    "expected key": _INDENT,
    "expected '-'": _INDENT,
    "expected ',' or": _IN_BRACKETS,
    "cannot start any token": "Put quotes around text that starts with @, % or `.",
    "alphabetic or numeric": "Put quotes around text that starts with * or &.",
    "expected node content": _IN_BRACKETS,
    "expected comment or line break": "Put quotes around text that starts with > or |.",
    "invalid Unicode character": "Type the character itself, or write it as one escape, such as \\U0001F600.",
    "end of stream": "A quote is opened here and never closed.",
}


def explain(error: yaml.YAMLError, path: str, text: str) -> Problem:
    if isinstance(error, yaml.reader.ReaderError):
        before = split_lines(text.encode(errors="replace")[: error.position].decode(errors="ignore"))
        line, column = len(before) - 1, len(before[-1])
        cause = f"YAML does not allow the character {character_name(chr(max(error.character, 0)))}"
        return Problem(cause, (path, line, column, line, column + 1), "Delete it.")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    problem, lines = error.problem or "", split_lines(text)
    noticed_late = any(words in problem for words in ("expected ':'", "end of stream", "expected ',' or"))
    mark = error.context_mark if noticed_late and error.context_mark else error.problem_mark
    line = min(mark.line, len(lines) - 1)
    hint = next((hint for words, hint in _HINTS.items() if words in problem), "")
    if lines[line].startswith("```"):
        hint = "Delete the lines of backticks: they are Markdown, and no part of the file."
    elif re.search(r"""^[^"']*\{[{%]""", lines[line]):
        hint = _QUOTE_PLACEHOLDER
    elif re.search(r"(: |- |[\[{,] ?)[“‘]", lines[line]):
        hint = "Curly quotes are not quotes to YAML. Use straight ones: \" or '."
    elif "expected key" in problem and lines[line][: mark.column].rstrip().endswith(("'", '"')):
        hint = "The quotes end before the text does. Put the other kind of quotes around all of it."
    return Problem(f"this is not valid YAML: {problem}", (path, line, mark.column, line, mark.column + 1), hint)


def in_unquoted_text(span: Span, text: str) -> Misread | None:
    """A slip that is valid YAML, and so would change a value in silence."""
    path, first, column, last, end = span
    lines = split_lines(text)
    if last >= len(lines):
        return None
    if HASH_IN_TEXT.match(lines[last], end):
        hint = "Put quotes around the whole text. If it is a comment, write a space after the #."
        return Misread("YAML cuts this text off at the #", (path, first, column, last + 1, 0), hint)
    if _THOUSANDS.match(lines[first], column):
        return Misread("YAML splits this number at its comma", span, 'Put quotes around it: "1,000".')
    for number in range(first, last + 1):
        if (dash := _LIKE_AN_ITEM.match(lines[number])) and (number > first or dash.start(1) == column):
            hint = (
                "Line it up with the other dashes, with a space after it. If it is text, put quotes around all of it."
            )
            cause = "YAML reads this dash as text, not as an item of a list"
            return Misread(cause, line_span(path, number, dash.start(1)), hint)
    return None


def collection_as_key(span: Span, text: str) -> Problem:
    if split_lines(text)[span[1]][max(span[2] - 1, 0) :].startswith("{{"):
        return Misread("YAML reads an unquoted {{ as a mapping", span, _QUOTE_PLACEHOLDER)
    return Misread("a key must be text", span, "Put quotes around text that starts with [ or {.")


def odd_indents(path: str, text: str, quoted_lines: set[int], broken: Problem | None) -> list[Problem]:
    """Lines indented with something that only looks like spaces. YAML allows a tab in a few places."""
    if not _ANY_ODD_SPACE.search(text):
        return []
    problems = []
    for number, line in enumerate(split_lines(text)):
        found = _ODD_INDENT.match(line)
        if not found or number in quoted_lines:
            continue
        if found[1] == "\t" and not (broken and number >= broken.span[1] and not line[: found.start(1)].strip()):
            continue
        cause = f"there is a {character_name(found[1])} here, where YAML needs plain spaces"
        problems.append(Problem(cause, (path, number, found.start(1), number, found.end(1)), "Replace it with spaces."))
    return problems


def not_a_mapping(path: str, span: Span | None, what: str) -> Problem:
    cause = f"{what} is a mapping of keys" if span else "the file is empty"
    hint = "A spec starts with agent: and tests:. Other files' names start with _."
    return Problem(cause, span or line_span(path), hint)
