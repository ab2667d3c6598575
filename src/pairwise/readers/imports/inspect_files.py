"""The two containers of an Inspect log: one JSON document, or a ZIP archive of them."""

import copy
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.files import check_expansion, open_seekable, too_long
from pairwise.readers.formats.json_files import json_members, parse_json

_ZSTANDARD = 93
_HEADERS = ("header.json", "_journal/start.json")
"""A run that is under way, or was killed, has only the second."""

Part = tuple[str, str, Any]
"""A key of the log, a place and a value. `samples` comes once for each sample."""


def json_parts(path: Path) -> Iterator[Part]:
    for key, line, value in json_members(path, ("samples", "reductions")):
        yield key, f"{path}, line {line}", value


def archive_parts(path: Path) -> Iterator[Part]:
    with open_seekable(path) as stream:
        try:
            archive = zipfile.ZipFile(stream)
            # A member that is written again supersedes the earlier one.
            members = {member.filename: member for member in archive.infolist()}
            header = next(members[name] for name in _HEADERS if name in members)
            samples = [member for name, member in members.items() if name.startswith("samples/")]
            _check(path, [header, *samples])
            for key, value in dict(_read(path, archive, header)).items():
                yield key, f"{path}, {header.filename}", value
            for member in samples:
                if not member.is_dir():
                    yield "samples", f"{path}, {member.filename}", _read(path, archive, member)
        except InputError:
            raise
        except Exception:  # A damaged archive raises anything that zipfile or a codec can.
            raise InputError(
                f"{path} is not a readable Inspect log: it is damaged, or still being written.\n"
                "Copy it again when the run has ended."
            ) from None


def _check(path: Path, members: list[zipfile.ZipInfo]) -> None:
    check_expansion(path, path.stat().st_size, sum(member.file_size for member in members))
    for member in members:
        if member.file_size > limits.LOG_SAMPLE:
            raise too_long(f"{path}, {member.filename}", limits.LOG_SAMPLE)
        if member.filename.endswith("/sample.json"):
            raise InputError(
                f"{path} has its samples in chunks, which pairwise does not read.\n"
                "Import the log as it was before it was converted."
            )


def _read(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    unpack = _unpack_zstandard if member.compress_type == _ZSTANDARD else _unpack
    return parse_json(unpack(archive, member).decode(), f"{path}, {member.filename}", path)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as content:
        return content.read(member.file_size)  # Never more than it states, and was checked for.


def _unpack_zstandard(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """zipfile has no Zstandard before Python 3.14, and then stops at the end of the first frame."""
    import pyarrow as pa

    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC  # It is that of the content.
    with archive.open(stored) as packed:
        content: bytes = pa.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile(member.filename)
    return content
