"""Pairs as a sheet for a reviewer to fill in. Every cell stays text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from pairwise.errors import InputError
from pairwise.writers.table_files import Table, write_table

_WIDTHS = {"task": 45, "reference": 45, "output_a": 70, "output_b": 70, "note": 30}


def check_sheet_path(path: Path) -> None:
    if path.suffix not in (".csv", ".xlsx"):
        raise InputError(f"Cannot write a sheet as {path.name}.\nEnd its name in .xlsx or .csv.")
    if path.exists():
        raise InputError(
            f"{path} exists already, and may hold answers.\n"
            "Take them in with --read, or name another file."
        )


def write_sheet(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    if path.suffix == ".csv":
        write_table(path, Table(dict.fromkeys(columns, pa.string()), map(dict, rows)))
        return
    from openpyxl import Workbook
    from openpyxl.styles import Alignment

    sheet = (book := Workbook()).worksheets[0]
    sheet.append(list(columns))
    sheet.freeze_panes = "A2"
    for row in rows:
        sheet.append([row.get(name) or None for name in columns])
    for name, cells in zip(columns, sheet.columns, strict=True):
        sheet.column_dimensions[chr(ord("A") + columns.index(name))].width = _WIDTHS.get(name, 12)
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"  # Or "=1+1" would be a formula.
            cell.alignment = Alignment(wrap_text=name in _WIDTHS, vertical="top")
    book.save(path)
