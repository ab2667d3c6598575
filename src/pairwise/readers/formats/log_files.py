"""A log: a table that is large, rotated and still being written, so some of its lines are broken.

In JSONL and CSV, a broken line is reported and the next is read. Other formats are whole files or
nothing.
"""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import is_blank
from pairwise.readers.formats.csv_files import csv_layout, split_rows
from pairwise.readers.formats.files import CSV
from pairwise.readers.formats.json_files import load_json
from pairwise.readers.formats.tables import Row, namer, read_rows

_FORMAT = re.compile(r"(\.[a-z]+)(?:[._-][\d._t:-]*)?(?:\.gz)?\Z")
"""Sees through rotation: `chat.jsonl.2.gz`, `chat.log-20261225`."""
_UNDECODED = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Unusable:
    """A record that cannot be read. It holds none of the record's text."""

    place: str
    reason: str


def read_log(path: Path, expected: Collection[str]) -> Iterator[Row | Unusable]:
    """Every record that is not blank, or why it cannot be read."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.\nName log files, as in: logs/*.jsonl")
    named = _FORMAT.search(path.name.lower().removesuffix(".gz"))
    kind = named[1] if named else ""
    if kind in (".jsonl", ".ndjson", ".log") or (kind in (".json", ".txt") and _is_jsonl(path)):
        return _json_rows(path, expected)
    return _csv_rows(path, expected) if kind in CSV else read_rows(path, expected)


def _lines(path: Path, newline: str) -> Iterator[str | Unusable]:
    """One item for each line. Bytes that are not UTF-8 arrive as lone surrogates."""
    number = 1
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            text = io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline)
            while line := text.readline(limits.RECORD_CHARS):
                # Truncating a file that is open leaves NULs; joining files leaves their marks.
                if not (kept := line.lstrip("\0\ufeff")):
                    continue
                if len(kept) < limits.RECORD_CHARS:
                    yield kept
                else:
                    while line and not line.endswith("\n"):
                        line = text.readline(limits.MB)
                    yield Unusable(f"{path}, line {number}", "the line is too long")
                number += 1
    except (gzip.BadGzipFile, zlib.error, EOFError):
        yield Unusable(f"{path}, line {number}", "the gzip file is cut or damaged from there on")
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}.\nCheck its permissions."
        ) from None


def _object(
    line: str | Unusable, path: Path | None = None, number: int = 0
) -> dict[str, Any] | None:
    try:
        value = load_json(line, path, number) if isinstance(line, str) else None
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _is_jsonl(path: Path) -> bool:
    top = [line for line in islice(_lines(path, "\n"), 4) if not is_blank(line)]
    starts = [line for line in top if isinstance(line, str) and line.startswith("{")]
    return len(starts) > 1 and any(map(_object, starts[:-1]))


def _json_rows(path: Path, expected: Collection[str]) -> Iterator[Row | Unusable]:
    names = namer(expected)
    for number, line in enumerate(_lines(path, "\n"), start=1):
        if isinstance(line, Unusable):
            yield line
        elif record := _object(line, path, number):
            try:
                values = dict(zip(names(tuple(record)), record.values(), strict=True))
            except InputError:
                yield Unusable(f"{path}, line {number}", "two columns have the same name")
            else:
                yield Row(path, number, values)
        elif record is None and not line.isspace():
            yield Unusable(f"{path}, line {number}", _fault(line) or "it is not one JSON object")


def _fault(text: str) -> str | None:
    if _UNDECODED.search(text):
        return "it is not UTF-8 text"
    return None if text.endswith(("\n", "\r", '"')) else "it has no line break yet"


def _csv_rows(path: Path, expected: Collection[str]) -> Iterator[Row | Unusable]:
    separator, header = csv_layout(path, expected)
    if header is None:
        return
    broken: list[Unusable] = []
    faults: list[str | None] = []

    def lines() -> Iterator[str]:
        for line in islice(_lines(path, ""), header.line, None):
            if isinstance(line, Unusable):
                broken.append(line)
                yield "\n"
            else:
                faults.append(_fault(line))
                yield line

    width = len(header.names)
    for start, end, cells in split_rows(lines(), separator, header.line + 1, spaced=True):
        if not isinstance(cells, list):
            cells = [""]
            faults.append("a quoted cell does not end properly")
        if broken:
            yield from broken
        elif any(faults) or not (all(map(is_blank, cells)) or cells == header.cells):
            if len(cells) < width or not all(map(is_blank, cells[width:])):
                faults.append("it has more or fewer cells than the header")
            if fault := next(filter(None, faults), None):
                span = f"lines {start}-{end}" if end > start else f"line {start}"
                yield Unusable(f"{path}, {span}", fault)
            else:
                yield Row(path, start, dict(zip(header.names, cells, strict=False)))
        broken.clear()
        faults.clear()
