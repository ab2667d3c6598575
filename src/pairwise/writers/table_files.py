"""A table as CSV, JSONL, Parquet or xlsx, written a few rows at a time."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import csv, parquet
from pydantic_core import to_json

from pairwise.readers.formats.cells import as_cell

Row = dict[str, Any]

_CHUNK = 10_000


class Table(NamedTuple):
    columns: dict[str, Any]
    """Each one's Arrow type. A row may lack some, which are then null."""
    rows: Iterable[Row]


def write_table(path: Path, table: Table) -> int:
    """In the format that the path's ending names. Returns the number of rows."""
    if path.suffix == ".jsonl":
        rows = ({name: row.get(name) for name in table.columns} for row in table.rows)
        return write_jsonl(path, rows)
    if path.suffix == ".xlsx":
        from pairwise.writers.xlsx_file import write_xlsx  # openpyxl is slow to import.

        names = list(table.columns)
        return write_xlsx(path, names, (map(row.get, names) for row in table.rows))
    if path.suffix == ".csv":
        return _write_arrow(path, _as_cells(table), csv.CSVWriter)
    return _write_arrow(path, table, parquet.ParquetWriter)


def write_jsonl(path: Path, rows: Iterable[Row]) -> int:
    with path.open("wb") as file:
        return sum(bool(file.write(to_json(row) + b"\n")) for row in rows)


def _write_arrow(path: Path, table: Table, writer: Any) -> int:
    schema, rows, written = pa.schema(table.columns), iter(table.rows), 0
    with path.open("wb") as file, writer(file, schema) as sink:
        while chunk := list(islice(rows, _CHUNK)):
            sink.write_table(pa.Table.from_pylist(chunk, schema))
            written += len(chunk)
    return written


def _as_cells(table: Table) -> Table:
    """Lists and maps become JSON, and no text is left for a spreadsheet to run."""
    texts = [name for name, kind in table.columns.items() if not pa.types.is_primitive(kind)]

    def cells(row: Row) -> Row:
        return row | {
            name: as_cell(value) if isinstance(value, str) else to_json(value).decode()
            for name in texts
            if (value := row.get(name)) is not None
        }

    return Table(table.columns | dict.fromkeys(texts, pa.string()), map(cells, table.rows))
