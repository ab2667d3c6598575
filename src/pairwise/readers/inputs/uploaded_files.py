"""Uploaded files on disk while they are read, within limits tighter than a local file's."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pairwise.errors import FieldError, InputError
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.inputs.sheet_columns import columns_in
from pairwise.readers.limits import MB
from pairwise.readers.problems import short
from pairwise.records.service.submissions import MAX_OUTPUTS
from pairwise.records.service.uploads import MAX_FILES, MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES

TOO_LARGE = (
    f"The files are over the limit of {MAX_UPLOAD_BYTES // MB} MB in all.\n"
    "Leave out rows or columns, or compress CSV and JSON with gzip."
)
_NAME_BYTES = 200
_MOST_FOLDERS = 10
_SHOWN_ROWS = 3
_REMEDIES = {
    r", or set `columns: \{output: .*": ", or choose the column below.",
    r", or set `(columns|tasks): .*": ".",
    r"Choose one with --format\.": "Upload the files of one tool.",
    r"Other tables need no import: .*": "Upload other tables as a sheet, or as tasks and outputs.",
}
"""In place of the readers' next steps that take a flag or a tournament file."""


class Glance(NamedTuple):
    """What a table holds."""

    file: str
    columns: list[str]
    rows: int
    first: list[dict[str, str]]
    """The start of each cell of its first rows."""


@contextmanager
def saved(fields: Mapping[str, Mapping[str, bytes]], *, nested: bool = False) -> Iterator[Path]:
    """A temporary folder, with a folder for each field of a form that holds that field's files.

    With `nested`, a name may start with the folders that a browser found the file in.
    """
    with TemporaryDirectory(prefix="pairwise-upload-") as temporary:
        root, sent, unpacked, number = Path(temporary).resolve(), 0, 0, 0
        for field, files in fields.items():
            (root / field).mkdir()
            for name, content in files.items():
                if (number := number + 1) > MAX_FILES:
                    raise FieldError(field, f"There are over {MAX_FILES} files.\nChoose fewer.")
                if (sent := sent + len(content)) > MAX_UPLOAD_BYTES:
                    raise FieldError(field, TOO_LARGE)
                if not all(map(_is_plain, name.split("/", _MOST_FOLDERS * nested))):
                    raise FieldError(field, f'"{short(name)}" is no plain file name.\nRename it.')
                if (unpacked := unpacked + _unpacked_size(name, content)) > MAX_UNPACKED_BYTES:
                    raise FieldError(field, _expands(name))
                try:
                    (root / field / name).parent.mkdir(parents=True, exist_ok=True)
                    (root / field / name).write_bytes(content)
                except (FileExistsError, IsADirectoryError, NotADirectoryError):
                    clash = f'"{short(name)}" has the name of another file or folder.\nRename it.'
                    raise FieldError(field, clash) from None
        yield root


@contextmanager
def blaming(field: str, root: Path) -> Iterator[None]:
    """An error in this block is one of `field`, and says nothing of where the files are."""
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        message = without_folders(str(error), root)
        for remedy, instead in _REMEDIES.items():
            message = re.sub(remedy, instead, message)
        raise FieldError(field, message) from None


def without_folders(text: str, root: Path) -> str:
    return re.sub(re.escape(f"{root}{os.sep}") + r"\w+[/\\]?", "", text)


def glance(path: Path) -> Glance:
    """Reads every row, since a workbook or Parquet file can repeat a long cell at no cost."""
    columns, rows, chars = columns_in(path), 0, 0
    first: list[dict[str, str]] = []
    for rows, row in enumerate(read_rows(path, columns), start=1):
        cells = {name: row.text(name) or "" for name in row.values}
        if (chars := chars + len(cells) + sum(map(len, cells.values()))) > MAX_UNPACKED_BYTES:
            raise InputError(_expands(path.name))
        if rows > MAX_OUTPUTS:
            raise InputError(f"{path} is over the limit of {MAX_OUTPUTS:,} rows.\nLeave some out.")
        if rows <= _SHOWN_ROWS:
            first.append({name: short(cells.get(name, ""), 80) for name in columns})
    return Glance(path.name, columns, rows, first)


def _is_plain(name: str) -> bool:
    fits = name.isprintable() and len(name.encode()) <= _NAME_BYTES
    return fits and bool(name.strip(". ")) and not {"/", "\\"} & set(name)


def _unpacked_size(name: str, content: bytes) -> int:
    """Never unpacks more than the limit. A damaged file is left for its reader to name."""
    with suppress(OSError, EOFError, ValueError, NotImplementedError, zlib.error, zipfile.error):
        if name.lower().endswith(".gz"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        return max(len(content), sum(part.file_size for part in parts))
    return len(content)


def _expands(name: str) -> str:
    return (
        f"With {name}, the files unpack to more than the limit of {MAX_UNPACKED_BYTES // MB} MB.\n"
        "Leave out the rows or columns that you do not need."
    )
