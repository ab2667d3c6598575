"""The one reader of tables: JSONL, JSON, CSV, TSV, Parquet and xlsx, gzipped or not.

`read_rows` streams records that may be nested; `read_frame` gives columns of text. Both take
`expected`, every column name that the caller might use. It finds the header under a title, the
separator and the sheet, and makes `taskId` or `Task ID` arrive as the expected `task_id`. Other
names arrive as `cells.normalise` spells them. Neither view insists on any column.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label, as_text, column_names, from_cell, is_blank
from pairwise.readers.formats.csv_files import csv_records
from pairwise.readers.formats.files import CSV, JSON, WORKBOOK, place_in, suffix
from pairwise.readers.formats.json_files import json_records
from pairwise.readers.formats.memory import Frame

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True)
class Row:
    """One record that is not blank."""

    path: Path
    line: int
    values: dict[str, Any]
    """By normalised column name, with the types that the file gave them."""

    @property
    def place(self) -> str:
        """Such as "v2.jsonl, line 12"."""
        return _place(self.path, self.line)

    def text(self, column: str | None) -> str | None:
        """The cell as it was written, a structure as JSON. None where it is absent or null."""
        return as_text(self.values.get(column or ""))

    def label(self, column: str | None) -> str | None:
        """The cell as an id or a label: without stray spaces, and None where it is blank."""
        label = None if column is None else as_label(self.values.get(column))
        return from_cell(label) if label and suffix(self.path) in CSV else label


@dataclass(frozen=True)
class Table:
    """A file's rows that are not blank."""

    path: Path
    frame: "pl.DataFrame"
    """Every column is text without stray spaces, and null where it is blank."""
    lines: "pl.Series"

    def place(self, row: int) -> str:
        """Where the frame's row with this index is, such as "votes.csv, line 12"."""
        return _place(self.path, self.lines[row])


def read_rows(
    path: Path, expected: Collection[str] = (), frame: Frame | None = None
) -> Iterator[Row]:
    """Stream the rows of a file, or of the `frame` that stands in for it. There may be none."""
    records = (
        _records(path, expected) if frame is None else _named(path, enumerate(frame), expected)
    )
    for line, values in records:
        if not all(map(is_blank, values.values())):
            yield Row(path, line, values)


def read_frame(path: Path, expected: Collection[str] = ()) -> Table:
    """Read a whole table, with the same cells as `Row.label` gives."""
    from pairwise.readers.formats import frames  # polars takes longer to import than most files.

    kind = suffix(path)
    found = None
    if kind in CSV:
        found = frames.from_plain_csv(path, expected)
    elif kind in JSON:
        found = frames.from_flat_jsonl(path, expected)
    elif kind == ".parquet":
        found = frames.from_parquet(path, expected)
    frame, lines = frames.tidy(*(found or frames.from_records(path, _records(path, expected))))
    return Table(path, frames.unmarked(frame) if kind in CSV else frame, lines)


def namer(expected: Collection[str]) -> Callable[[tuple[str, ...]], list[str]]:
    """The column names for a JSON record's keys, which most records share."""
    return lru_cache(maxsize=256)(lambda keys: column_names(keys, expected, ""))


def _records(path: Path, expected: Collection[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    kind = suffix(path)
    if kind in JSON:
        return _named(path, json_records(path, expected), expected)
    if kind in CSV:
        return csv_records(path, expected)
    if kind in WORKBOOK:
        from pairwise.readers.formats.xlsx_files import sheet_records

        return sheet_records(path, expected)
    if kind == ".parquet":
        from pairwise.readers.formats.parquet_files import parquet_records

        return parquet_records(path, expected)
    if path.is_dir():
        raise InputError(f"{path} is a folder.\nName a file in it.")
    raise InputError(
        f"{path}: its name does not end in a format that pairwise reads.\n"
        "Save it as .jsonl, .json, .csv, .tsv, .parquet or .xlsx, with or without .gz."
    )


def _named(
    path: Path, records: Iterator[tuple[int, dict[str, Any]]], expected: Collection[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    names = namer(expected)
    for line, record in records:
        try:
            yield line, dict(zip(names(tuple(record)), record.values(), strict=True))
        except InputError as error:
            raise InputError(f"{_place(path, line)}{error}") from None


def _place(path: Path, line: int) -> str:
    return f"{path}, {place_in(path, line)}"
