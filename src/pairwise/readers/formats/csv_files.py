"""CSV and TSV, and what they share with workbooks: rows of cells under a header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import as_text, column_names, is_blank, squash
from pairwise.readers.formats.files import lines_of, open_text, place_in, suffix
from pairwise.readers.notes import note

HEADER_WITHIN = 30
_SEPARATORS = ",;\t|"

Line = tuple[int, Sequence[Any]]
"""A row's cells, after the number of the line or sheet row that it starts on."""


@dataclass(frozen=True)
class Header:
    line: int
    cells: Sequence[Any]
    names: list[str]

    def is_repeated_by(self, cells: Sequence[Any]) -> bool:
        """Files joined with `cat` repeat their header, with its byte-order mark."""
        if len(self.names) < 2 or cells[1:] != self.cells[1:]:
            return False
        return str(cells[0]).strip('\ufeff"') == str(self.cells[0])


def csv_records(path: Path, expected: Collection[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    separator, header = csv_layout(path, expected)
    if header is not None:
        below = islice(_csv_lines(path, separator, header.line), 1, None)
        yield from records_under(path, header, _noting_short(path, header, below))


def _noting_short(path: Path, header: Header, rows: Iterable[Line]) -> Iterator[Line]:
    """A footer, or the rest of a cell with a line break and no quotes, looks like a row."""
    for line, cells in rows:
        if len(cells) < len(header.names) and not all(map(is_blank, cells)):
            note(path, "a row has fewer cells than the header, so the rest are read as blank", line)
        yield line, cells


def csv_layout(path: Path, expected: Collection[str]) -> tuple[str, Header | None]:
    """The separator that gives the most convincing header, and that header."""
    with open_text(path) as text:
        filled = (pair for pair in enumerate(lines_of(path, text), start=1) if pair[1].strip())
        # Each line alone, so that a stray quote in a title cannot swallow the header.
        top = [(number, line[:100_000]) for number, line in islice(filled, HEADER_WITHIN)]
    separators = "\t" + _SEPARATORS if suffix(path) == ".tsv" else _SEPARATORS
    if top and (declared := re.fullmatch(r'"?sep=([^"\s]|\t)"?', top[0][1].strip("\r\n"))):
        separators, top = declared[1], top[1:]
    readings = {
        separator: [
            (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            for number, line in top
        ]
        for separator in separators
    }
    best = {sep: row for sep, rows in readings.items() if (row := header_row(rows, expected))}
    if not best:
        return separators[0], None
    separator = max(best, key=lambda sep: _merit(best[sep], expected))
    whole_row = next(_csv_lines(path, separator, best[separator][0]))
    return separator, header_of(path, whole_row, readings[separator], expected)


def split_rows(
    lines: Iterable[str], separator: str, start: int, spaced: bool
) -> Iterator[tuple[int, int, list[str] | csv.Error]]:
    """The first line, last line and cells of each row. `spaced` skips spaces after a separator."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARS))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    while True:
        first = start + reader.line_num
        try:
            cells: list[str] | csv.Error = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = error
        yield first, start + reader.line_num - 1, cells


def _csv_lines(path: Path, separator: str, header_line: int) -> Iterator[Line]:
    with open_text(path) as text:
        lines = islice(lines_of(path, text), header_line - 1, None)
        first = next(lines)
        spaced = first.count(separator + " ") == first.count(separator) > 0
        for line, _, cells in split_rows(chain([first], lines), separator, header_line, spaced):
            if isinstance(cells, csv.Error):
                raise InputError(
                    f"{path}, line {line}: a quoted cell does not end properly ({cells}).\n"
                    'Put the whole cell in quotes, and double each quote inside it ("").'
                )
            yield line, cells


def header_row(rows: Iterable[Line], expected: Collection[str]) -> Line | None:
    """The row that names the columns, among the top ones."""
    filled = [row for row in rows if not all(map(is_blank, row[1]))]
    if not filled:
        return None
    best = max(filled, key=lambda row: _merit(row, expected)[:2])
    if header_score(best, expected)[0]:
        return _first_of_table([row for row in filled if row[0] < best[0]], best, expected)
    # With no name to go by, a title is a row with one cell in a table that has more.
    return next((row for row in filled if header_score(row, ())[1] > 1), filled[0])


def _first_of_table(above: list[Line], best: Line, expected: Collection[str]) -> Line:
    """A row as wide as the table is no title: `best` may be data with a cell such as `Question`."""
    matches, names = header_score(best, expected)
    set_apart = bool(above) and best[0] - above[-1][0] > 1
    if matches > 1 and (matches == names or set_apart):
        return best
    # In a table of one column, every title is as wide as the table. Only a blank line marks it.
    cells = (as_text(cell) or "" for _, row in above for cell in row)
    if names == 1 and set_apart and all(set(cell).isdisjoint(_SEPARATORS) for cell in cells):
        above = [row for row in above if _width(row) > 1]
    return next((row for row in above if _width(row) >= _width(best)), best)


def _width(row: Line) -> int:
    return max(n for n, cell in enumerate(row[1], start=1) if not is_blank(cell))


def _merit(row: Line, expected: Collection[str]) -> tuple[int, int, int, int]:
    # The first row with two expected names is the header, whatever a cell further down holds.
    matches, width = header_score(row, expected)
    return min(matches, 2), -row[0] if matches > 1 else 0, matches, width


def header_score(row: Line, expected: Collection[str]) -> tuple[int, int]:
    names = {squash((as_text(cell) or "")[:200]) for cell in row[1][: limits.COLUMNS]} - {""}
    return len(names & {squash(name) for name in expected}), len(names)


def header_of(path: Path, row: Line, top: Iterable[Line], expected: Collection[str]) -> Header:
    """Notes each of the `top` rows that lies above it and is more than a plain title."""
    line, cells = row
    place = f"{path}, {place_in(path, line)}"
    for other in top:
        if other[0] < line and header_score(other, ())[1] >= min(2, _width(row)):
            note(path, f"what is above the header on {place_in(path, line)} is not read", other[0])
    typed = [as_text(cell) or "" for cell in cells]
    while typed and not typed[-1].strip():
        typed.pop()
    if len(typed) > limits.COLUMNS:
        raise InputError(
            f"{place}: the header is over the limit of {limits.COLUMNS:,} columns.\n"
            "Remove the columns that you do not need."
        )
    return Header(line, cells, column_names(typed, expected, place))


def records_under(
    path: Path, header: Header, rows: Iterable[Line]
) -> Iterator[tuple[int, dict[str, Any]]]:
    width = len(header.names)
    for line, cells in rows:
        if all(map(is_blank, cells)) or header.is_repeated_by(cells):
            continue
        if len(cells) > width and not all(map(is_blank, cells[width:])):
            raise InputError(
                f"{path}, {place_in(path, line)}: this row has {len(cells)} cells, but the header "
                f"has {width}.\n"
                "Name the extra column, or put quotes around a cell that holds the separator."
            )
        yield line, dict(zip(header.names, chain(cells, [""] * width), strict=False))
