"""Finds the header and the rows of a table, as people and spreadsheets lay one out."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

from specrunner.load.variables import column_name
from specrunner.phrasing import counted, listed, quoted
from specrunner.source import Problem, Span, line_span, read_text
from specrunner.tree import Cell

Line = tuple[int, list[str]]
_HEADER_WITHIN = 30
_NO_CASE = "If it is a heading, a note or a total, delete it: every row under the header becomes a test."
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|average|합계|총계|合計|合计|summe|gesamt):?", re.IGNORECASE)
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_UNIT = re.compile(
    r"\([^()]+\)|\[[^][\",]+\]|(in )?([-\u2013\u2014%$€£¥₩]|°[cf]?"
    r"|[kmcµ]?[gml]|m?s|secs?|mins?|h|hrs?|k?hz|v|k?wh?|[kmg]b"
    r"|(km|m)/[hs]|lbs?|pcs|eur|usd|gbp|jpy|cny|krw|chf|euros?|dollars|cents|percent|seconds|minutes|hours|days|years"
    r"|units?|count|text|string|str|number|integer|int|float|bool|boolean|flag|date|yyyy-mm-dd|true/false|yes/no"
    r"|원|명|개|초|분)",
    re.IGNORECASE,
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|ERROR!)")


def read_table(path: str, sheet: str, wanted: set[str], max_megabytes: int) -> list[tuple[Any, Span]]:
    wanted = {"id", *map(column_name, wanted)}
    if path.lower().endswith(".xlsx"):
        from specrunner.load.workbook import read_sheets

        lines = _chosen_sheet(read_sheets(path, max_megabytes), sheet, wanted, path)
    else:
        lines = _delimited(read_text(path, max_megabytes), wanted, path)
    if not lines:
        return []
    top = _header(lines, wanted)[1]
    names = _column_names(lines[top], path)
    body = [line for line in lines[top + 1 :] if len(names) == 1 or line[1] != lines[top][1]]
    _refuse_units(body, path)
    _refuse_footer(body, names, path)
    _refuse_uneven(body, names, wanted, path)
    return [(_values(names, line, wanted, path), line_span(path, line[0])) for line in body]


def _header(lines: list[Line], wanted: set[str]) -> tuple[tuple[int, int], int]:
    """How much the best candidate looks like a header, and its index."""

    def likeness(index: int) -> tuple[int, int]:
        names = set(map(column_name, lines[index][1])) - {""}
        return len(names & wanted), len(names)

    candidates = range(min(len(lines), _HEADER_WITHIN))
    best = max(candidates, key=lambda index: (likeness(index)[0], min(likeness(index)[1], 2)))
    if len(lines[0][1]) == 1 and likeness(0)[0] == likeness(best)[0] == 0:
        # Nothing tells a title from the header of one column, and a row must not be lost to a guess.
        best = best if likeness(best)[1] > 1 and all(len(cells) > 1 for _, cells in lines[best:]) else 0
    return likeness(best), best


def _delimited(text: str, wanted: set[str], path: str) -> list[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    options = []
    for delimiter in "\t,;|" if path.lower().endswith(".tsv") else ",;\t|":
        if first := list(islice(_lines(text, delimiter, path, strict=False), _HEADER_WITHIN)):
            likeness, top = _header(first, wanted)
            spaced = len(first[top][1]) > 1 and all(cell.startswith(" ") for cell in first[top][1][1:])
            options.append((likeness, delimiter, spaced))
    if not options:
        return []
    _, delimiter, spaced = max(options, key=lambda option: option[0])
    return list(_lines(text, delimiter, path, strict=True, skipinitialspace=spaced))


def _lines(text: str, delimiter: str, path: str, **options: Any) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **options)
    number = 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, cells
            number = reader.line_num
    except csv.Error:
        hint = 'A cell that starts with " must end with one, and a " inside it is written twice.'
        raise Problem("the quotes in this row do not pair up", line_span(path, number), hint) from None


def _chosen_sheet(sheets: dict[str, list[Line]], sheet: str, wanted: set[str], path: str) -> list[Line]:
    filled = {name: lines for name, lines in sheets.items() if lines}
    if sheet in sheets or (not sheet and len(filled) <= 1):
        return sheets[sheet] if sheet else next(iter(filled.values()), [])
    fitting = [name for name, lines in filled.items() if _header(lines, wanted - {"id"})[0][0]]
    if len(fitting) == 1 and not sheet:
        return filled[fitting[0]]
    cause = f"there is no sheet named {sheet}" if sheet else "more than one sheet could hold the rows"
    raise Problem(cause, line_span(path), f"Name one as file.xlsx#sheet. The sheets: {listed(filled)}.")


def _column_names(header: Line, path: str) -> list[str]:
    names = [column_name(cell) for cell in header[1]]
    if twice := next((name for index, name in enumerate(names) if name and name in names[:index]), None):
        raise Problem(f"two columns are named {twice}", line_span(path, header[0]), "Rename one of them.")
    return names


def _refuse_units(body: list[Line], path: str) -> None:
    """A first row of units or types would be one more test, and count towards a pass rate."""
    if len(body) < 2:
        return
    (number, first), *others = body
    columns = zip(first, zip_longest(*(cells for _, cells in others), fillvalue=""), strict=False)
    filled = [(top.strip(), list(filter(None, map(str.strip, below)))) for top, below in columns if top.strip()]
    # Only a cell that is unlike those below it tells anything.
    units = [(top, below) for top, below in filled if _UNIT.fullmatch(top) and not any(map(_UNIT.fullmatch, below))]
    tops_figures = any(
        top.strip("-\u2013\u2014") and below and all(map(_FIGURE.fullmatch, below)) for top, below in units
    )
    if tops_figures or (units and all(_UNIT.fullmatch(top) for top, _ in filled)):
        hint = "Delete it: every row under the header becomes a test. If it is a case, move it further down."
        raise Problem("this row looks like the units of the columns", line_span(path, number), hint)


def _refuse_footer(body: list[Line], names: list[str], path: str) -> None:
    """A total or a note under the table may be a case after all, so it is neither run nor dropped on a guess."""
    if len(body) < 2 or len(names) < 2:
        return
    (before, previous), (number, cells) = body[-2:]
    first, *others = (cell.strip() for cell in cells if cell.strip())
    if _TOTAL.fullmatch(first) and others and all(map(_FIGURE.fullmatch, others)):
        raise Problem("this row looks like a total", line_span(path, number), _NO_CASE)
    is_set_apart = number > before + 1 + sum(cell.count("\n") for cell in previous)
    if is_set_apart and not others and all(len(cells) - cells.count("") > 1 for _, cells in body[:-1]):
        raise Problem("this row looks like a note under the table", line_span(path, number), _NO_CASE)


def _refuse_uneven(body: list[Line], names: list[str], wanted: set[str], path: str) -> None:
    """A separator too many or too few moves cells into the wrong columns."""
    needed = max((index + 1 for index, name in enumerate(names) if name in wanted), default=0)
    room = max(len(names), min((len(cells) for _, cells in body), default=0))
    for number, cells in body:
        if len(cells) < needed:
            hint = "End it with a separator for each empty cell. If it is a note, delete it."
        elif len(cells) > room or any(map(str.strip, cells[len(names) :])):
            hint = "Put double quotes around a cell that has the separator in it."
        else:
            continue
        cause = f"this row has {counted(len(cells), 'cell')}, and the header has {len(names)}"
        raise Problem(cause, line_span(path, number), hint)


def _values(names: list[str], line: Line, wanted: set[str], path: str) -> dict[str, Cell]:
    number, cells = line
    values = {
        name: Cell(cells[i].replace("\r\n", "\n") if i < len(cells) else "") for i, name in enumerate(names) if name
    }
    used = wanted & values.keys()
    # With an id, a row may test an empty value.
    is_meant = used == {"id"} or (len(used) == 2 and values.get("id"))
    if used and not is_meant and not any(values[name].strip() for name in used - {"id"}):
        cause = f"this row has nothing under {listed(name for name in names if name in used - {'id'})}"
        raise Problem(cause, line_span(path, number), _NO_CASE)
    for name in used:
        if _SPREADSHEET_ERROR.fullmatch(values[name]):
            cause = f"the {name} cell holds the spreadsheet error {quoted(values[name])}"
            raise Problem(cause, line_span(path, number), "Fix the formula, and save the file again.")
    return values
