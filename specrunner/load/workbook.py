"""Reads the cells of an XLSX file as the text that a person sees in them."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from specrunner.source import Problem, line_span, read_bytes

_PLAIN_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%)?")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z0-9:]+)"')
_EVERY_DIGIT = Context(prec=400)
# XML is about this many times longer than the cells that it holds.
_UNPACKED_RATIO = 4


def read_sheets(path: str, max_megabytes: int) -> dict[str, list[tuple[int, list[str]]]]:
    """For each visible sheet, its rows that are not empty, with their numbers from 0."""
    data = read_bytes(path, max_megabytes)
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > max_megabytes * _UNPACKED_RATIO * 1e6:
            raise Problem(f"the workbook unpacks to more than {max_megabytes * _UNPACKED_RATIO} MB", line_span(path))
        with warnings.catch_warnings(action="ignore"):
            book = cache(lambda results: openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results))
            visible = [sheet for sheet in book(True).worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _lines(sheet, lambda name: book(False)[name], path) for sheet in visible}
    except Problem:
        raise
    except Exception as error:
        hint = "Save it again as an Excel workbook (.xlsx), with no password."
        raise Problem(f"this is not a readable XLSX file: {error}", line_span(path), hint) from None


def _lines(sheet: Any, as_formulas: Callable[[str], Any], path: str) -> list[tuple[int, list[str]]]:
    # openpyxl's streaming mode, which is the one that is safe on large sheets, says nothing of merged cells.
    with sheet._get_source() as source:
        xml = source.read()
    # The size that a file states is often wrong, and rows past it would be lost.
    sheet.reset_dimensions()
    if _FORMULA.search(xml):
        _refuse_unsaved_results(sheet, as_formulas(sheet.title), path)
    rows = [[_text(cell.value, cell.number_format or "") for cell in row] for row in sheet.iter_rows()]
    lines = {number: cells for number, cells in enumerate(rows) if any(map(str.strip, cells))}
    width = max(map(len, lines.values()), default=0)
    for cells in lines.values():
        cells += [""] * (width - len(cells))
    for merged in (CellRange(found.decode()) for found in _MERGED.findall(xml)):
        top, column = lines.get(merged.min_row - 1), merged.min_col - 1
        for number in range(merged.min_row, min(merged.max_row, len(rows))):
            if top and column < width and number in lines:
                lines[number][column] = top[column]
    return list(lines.items())


def _refuse_unsaved_results(sheet: Any, formulas: Any, path: str) -> None:
    formulas.reset_dimensions()
    for number, (row, typed) in enumerate(zip(sheet.iter_rows(), formulas.iter_rows(), strict=True)):
        for cell, source in zip(row, typed, strict=True):
            if cell.value is None and source.data_type == "f" and cell.data_type == "n":
                hint = "Open the file in a spreadsheet program and save it again."
                raise Problem(f"the formula in {source.coordinate} has no saved result", line_span(path, number), hint)


def _text(value: Any, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.datetime | datetime.time):
        return str(value) if value.second or "ss" in number_format else str(value)[:-3]
    if not isinstance(value, int | float):
        return "" if value is None else str(value).replace("_x000D_", "\r")
    # Excel keeps 15 digits. What follows them is noise from binary fractions.
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if not (form := _PLAIN_FORMAT.fullmatch(number_format)):
        return f"{number:f}"
    decimals = len(form[3] or "")
    number = (number * 100 if form[4] else number).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP, _EVERY_DIGIT)
    width = len(form[2]) + (decimals + 1 if decimals else 0)
    return f"{number:0{width}{',' if form[1] else ''}f}{form[4] or ''}"
