"""Excel workbooks: the one sheet that has the expected columns, as it is shown."""

import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, time
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.csv_files import (
    HEADER_WITHIN,
    Line,
    header_of,
    header_row,
    header_score,
    records_under,
)
from pairwise.readers.formats.files import check_expansion, open_seekable
from pairwise.readers.notes import note
from pairwise.readers.problems import short, some


def sheet_records(path: Path, expected: Collection[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_seekable(path) as stream:
        try:
            unpacked = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
            check_expansion(path, path.stat().st_size, unpacked, limits.WORKBOOK_BYTES)
            sheet, top = _choose_sheet(path, _book(stream, values=True).worksheets, expected)
            if top is not None:
                header = header_of(path, top, islice(_lines(path, sheet), HEADER_WITHIN), expected)
                formulas = cache(partial(_formulas, stream, sheet.title))
                below = (row for row in _lines(path, sheet, formulas) if row[0] > header.line)
                yield from records_under(path, header, below)
        except InputError:
            raise
        except Exception:  # A damaged workbook raises anything that zipfile or an XML parser can.
            raise InputError(
                f"{path} is not a readable .xlsx workbook: it is damaged, or has a password.\n"
                'Save it again as .xlsx without a password, or as "CSV UTF-8".'
            ) from None


def _book(stream: BinaryIO, *, values: bool) -> Any:
    # openpyxl warns of styles and extensions that it drops; only values matter here.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(stream, read_only=True, data_only=values)


def _choose_sheet(path: Path, sheets: Any, expected: Collection[str]) -> tuple[Any, Line | None]:
    with warnings.catch_warnings(action="ignore"):
        tops = {
            sheet: row
            for sheet in sheets
            if sheet.sheet_state == "visible"
            and (row := header_row(islice(_lines(path, sheet), HEADER_WITHIN), expected))
        }
    if not tops:
        return None, None
    matches = {sheet: header_score(row, expected)[0] for sheet, row in tops.items()}
    best = [sheet for sheet in tops if matches[sheet] == max(matches.values())]
    if len(best) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table "
            f"({', '.join(sheet.title for sheet in best)}).\n"
            "Hide the others, or save the one you mean as its own file."
        )
    if others := [sheet.title for sheet in tops if sheet is not best[0]]:
        note(path, f'only the sheet "{short(best[0].title)}" is read, not {some(others)}')
    return best[0], tops[best[0]]


def _formulas(stream: BinaryIO, title: str) -> dict[str, str]:
    sheet = _book(stream, values=False)[title]
    sheet.reset_dimensions()
    cells = (cell for row in sheet.iter_rows() for cell in row)
    return {cell.coordinate: cell.value for cell in cells if cell.data_type == "f"}


def _lines(path: Path, sheet: Any, formulas: Callable[[], dict[str, str]] = dict) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some writers state a wrong size, which would cut rows off.
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        if number > 2**20 or len(cells) > limits.COLUMNS:
            raise InputError(
                f"{path}, row {number}: a cell lies past the limit of {limits.COLUMNS:,} columns "
                f"or {2**20:,} rows.\nCopy the table into a new workbook."
            )
        shown = [_shown(cell, formulas) for cell in cells]
        if any(value != "" for value in shown):
            yield number, shown


def _shown(cell: Any, formulas: Callable[[], dict[str, str]]) -> Any:
    value = cell.value
    if value is None:
        # pandas saves any text that starts with `=` as a formula, which then has no value.
        unworked = isinstance(cell, ReadOnlyCell) and cell.data_type == "n"
        return formulas().get(cell.coordinate, "") if unworked else ""
    if isinstance(value, str):
        return re.sub("_x00[01][0-9A-F]_", lambda code: unescape(code[0]), value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # 7, shown as 007
    return value
