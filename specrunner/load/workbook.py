"""Reads the cells of an XLSX file as the text that a person sees in them."""

import datetime
import io
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import openpyxl

from specrunner.source import Problem, line_span, read_bytes

_PLAIN_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%)?")
# XML is about this many times longer than the cells that it holds.
_UNPACKED_RATIO = 4


def read_sheets(path: str, max_megabytes: int) -> dict[str, list[tuple[int, list[str]]]]:
    """For each visible sheet, its rows that are not empty, with their numbers from 0."""
    data = read_bytes(path, max_megabytes)
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > max_megabytes * _UNPACKED_RATIO * 1e6
        ):
            raise Problem(f"the workbook unpacks to more than {max_megabytes * _UNPACKED_RATIO} MB", line_span(path))
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), True, data_only=only) for only in (True, False)
            )
            visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _lines(sheet, formulas[sheet.title], path) for sheet in visible}
    except Problem:
        raise
    except Exception as error:
        hint = "Save it again as an Excel workbook (.xlsx), with no password."
        raise Problem(f"this is not a readable XLSX file: {error}", line_span(path), hint) from None


def _lines(sheet: Any, formulas: Any, path: str) -> list[tuple[int, list[str]]]:
    # The size that a file states is often wrong, and rows past it would be lost.
    sheet.reset_dimensions()
    formulas.reset_dimensions()
    lines = []
    for number, (row, typed) in enumerate(zip(sheet.iter_rows(), formulas.iter_rows(), strict=True)):
        for cell, source in zip(row, typed, strict=True):
            if cell.value is None and source.data_type == "f" and cell.data_type == "n":
                cause = f"the formula in {source.coordinate} has no saved result"
                raise Problem(
                    cause, line_span(path, number), "Open the file in a spreadsheet program and save it again."
                )
        cells = [_text(cell.value, cell.number_format or "") for cell in row]
        if any(map(str.strip, cells)):
            lines.append((number, cells))
    width = max((len(cells) for _, cells in lines), default=0)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in lines]


def _text(value: Any, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, datetime.datetime | datetime.time):
        return str(value) if value.second or "ss" in number_format else str(value)[:-3]
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    # Excel keeps 15 digits. What follows them is noise from binary fractions.
    number = Decimal(f"{value:.15g}")
    if not (form := _PLAIN_FORMAT.fullmatch(number_format)):
        return f"{number:f}"
    decimals = len(form[3] or "")
    number = (number * 100 if form[4] else number).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    width = len(form[2]) + (decimals and decimals + 1)
    return f"{number:0{width}{',' if form[1] else ''}f}{form[4] or ''}"
