"""Opening a user's file: gzipped or not, within the size limits, with errors that name a remedy."""

import gzip
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.memory import FRAME

JSON = (".jsonl", ".ndjson", ".json")
CSV = (".csv", ".tsv", ".txt")
WORKBOOK = (".xlsx", ".xlsm")
TABLES = (*WORKBOOK, ".xls", ".ods", ".csv", ".tsv", ".parquet", ".jsonl", ".ndjson")
"""The endings that only a table has."""


def as_path(given: object, what: str) -> Path:
    """An argument of a public function that names a file, which `what` describes."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"Expected the path of {what}, but got a {type(given).__name__}.\n"
            "Save the data to a file, and pass its path."
        )
    return Path(given)


def as_paths(given: object, what: str) -> list[Path]:
    """As `as_path`, for one or several."""
    several = isinstance(given, Sequence | Set | Iterator) and not isinstance(given, str | bytes)
    return [as_path(each, what) for each in (cast(Iterable[object], given) if several else [given])]


@lru_cache(maxsize=64)  # Asked again for the place of every row.
def suffix(path: Path) -> str:
    """The ending that tells the format: `.csv` for `Votes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def relative(path: Path, base: Path) -> str:
    """A path as results and reports show it: they travel, and say nothing of this machine."""
    return Path(os.path.relpath(path, base)).as_posix()


def place_in(path: Path, line: int) -> str:
    """Such as "line 12", in the unit that the file's format has."""
    if line < 0:  # Records inside one JSON object are counted, for lack of lines.
        return f"record {-line}"
    has_rows = suffix(path) in (*WORKBOOK, ".parquet") or path == FRAME
    return f"{'row' if has_rows else 'line'} {line}"


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """The file's content, unzipped where its name ends in `.gz`."""
    try:
        _check_file(path)
        zipped = path.suffix.lower() == ".gz"
        if zipped:
            _check_gzip(path)
        with cast(BinaryIO, gzip.open(path)) if zipped else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(
            f"{path} is not a complete gzip file.\nCopy it again, or take `.gz` off its name."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}.\nCheck its path and permissions."
        ) from None
    except UnicodeDecodeError:
        raise not_utf8(path) from None


@contextmanager
def open_seekable(path: Path) -> Iterator[BinaryIO]:
    """For formats that are not read from the start: in gzip, each step back starts again."""
    with open_bytes(path) as stream:
        if path.suffix.lower() != ".gz":
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as text, with its line endings as they are."""
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")


def lines_of(path: Path, text: TextIO) -> Iterator[str]:
    """Each line, without ever holding more than the record limit."""
    number = 0
    while line := text.readline(limits.RECORD_CHARS + 1):
        number += 1
        if len(line) > limits.RECORD_CHARS:
            raise too_long(f"{path}, line {number}")
        if "\0" in line:
            raise InputError(
                f"{path}, line {number} holds a NUL byte, so it is not UTF-8 text.\n"
                'Remove it, or save the file as UTF-8 (in Excel, "CSV UTF-8" or .xlsx).'
            )
        yield line


def too_long(place: str, most: int = limits.RECORD_CHARS) -> InputError:
    return InputError(
        f"{place}: this record is over the limit of {most:,} characters.\n"
        "Shorten it, or save the file as JSONL with one record a line."
    )


def too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: this is nested deeper than the limit of {limits.NESTING} levels.\n"
        "Flatten it, or store the deep part as text."
    )


def not_utf8(path: Path) -> InputError:
    excel = ' (in Excel, "CSV UTF-8" or .xlsx)' * (suffix(path) in CSV)
    return InputError(
        f"{path} is not UTF-8 text: it has another encoding, or is a binary file under the wrong "
        f"name.\nSave it as UTF-8{excel}, or correct the name's ending."
    )


def check_expansion(path: Path, packed: int, unpacked: int, most: int = limits.FILE_BYTES) -> None:
    """Refuse compressed content that is too large, or suspiciously larger than its file."""
    if unpacked > most:
        raise InputError(
            f"{path} expands to more than the limit of {most // limits.MB:,} MB.\n"
            "Leave out the rows or columns that you do not need."
        )
    if unpacked > max(limits.FREE_EXPANSION, limits.EXPANSION * packed):
        raise InputError(
            f"{path} expands to more than {limits.EXPANSION} times its size, which is the limit.\n"
            "If its content is real, save it as uncompressed JSONL or CSV."
        )


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder.\nName a file in it.")
    if not path.exists():
        raise InputError(f"{path} does not exist.\nCheck the path.")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device.\nSave its content to a file first.")
    if path.stat().st_size > limits.FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {limits.FILE_BYTES // limits.MB:,} MB.\n"
            "Leave out the rows or columns that you do not need."
        )


def _check_gzip(path: Path) -> None:
    # A pass that keeps nothing, since the size in a gzip trailer cannot be trusted.
    with path.open("rb") as packed, gzip.open(packed) as unpacked:
        while unpacked.read(limits.MB):
            check_expansion(path, packed.tell(), unpacked.tell())
