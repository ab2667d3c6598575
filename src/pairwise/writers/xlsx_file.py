"""A table as an Excel workbook, in which every text is a text cell."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from pydantic_core import to_json

from pairwise.errors import InputError

MAX_ROWS = 1_048_575
MAX_CHARS = 32_767
"""Excel's limits: the rows below a header, and the UTF-16 units in a cell."""

_CUT = "\n[cut at Excel's limit for a cell; CSV has all of it]"
# The characters that XML cannot hold, and text that Excel would read as one of their escapes.
_ESCAPED = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
)


def write_xlsx(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> int:
    """Returns the number of rows."""
    book, written = Workbook(write_only=True), 0
    sheet = book.create_sheet(path.stem)
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        made = WriteOnlyCell(sheet, _text(value))
        made.data_type = "s"  # Or openpyxl would make a formula of "=1+1", and an error of "#N/A".
        made.quotePrefix = True  # It stays text when someone edits it.
        return made

    sheet.append(list(map(cell, header)))
    for written, row in enumerate(rows, start=1):
        if written > MAX_ROWS:
            sheet.close()
            raise InputError(
                f"{path.name} would have over {MAX_ROWS:,} rows, which Excel cannot open.\n"
                "Use --format csv or parquet for this table."
            )
        sheet.append(list(map(cell, row)))
    book.save(path)
    return written


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    text = value if isinstance(value, str) else to_json(value).decode()
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(units := text.encode("utf-16-le")) <= 2 * MAX_CHARS:
        return text
    return units[: 2 * (MAX_CHARS - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT
