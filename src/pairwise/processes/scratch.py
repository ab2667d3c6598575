"""A temporary working directory: frozen files go in, and what changed comes out."""

import asyncio
import os
import stat
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from pairwise.errors import InputError
from pairwise.processes.run import remove_folder
from pairwise.records.inputs.tasks import File, Files

Changes = dict[str, File | None]

MAX_CHANGED_BYTES = 20_000_000
MAX_CHANGED_FILES = 5_000
MAX_DEPTH = 200
"""Twice as deep as a workspace may be when it goes in."""

_CACHES = frozenset(
    {".git", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache"}
    | {".ruff_cache", ".hypothesis", ".tox", ".coverage", ".DS_Store"}
)


class UnusableWorkspaceError(Exception):
    """What a program left behind cannot be kept."""


def gather(keys: Iterable[str | None], folders: Mapping[str, Files]) -> Files:
    """The files of several entries of `Inputs.folders`."""
    return {path: file for key in keys if key for path, file in folders[key].items()}


def overlay(below: Files, above: Files) -> Files:
    """Both sets of files. `above` also wins where one has a file and the other a folder."""
    its_folders = {str(parent) for path in above for parent in PurePosixPath(path).parents}
    return {
        path: file
        for path, file in below.items()
        if path not in its_folders and not is_within(path, above)
    } | above


def is_within(path: str, places: Mapping[str, object] | set[str]) -> bool:
    """Whether `path` is one of `places`, or lies below one."""
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)


@asynccontextmanager
async def scratch(files: Files) -> AsyncIterator[Path]:
    """A new folder that holds `files`, and is removed afterwards."""
    root = Path(tempfile.mkdtemp(prefix="pairwise-")).resolve()
    writing = asyncio.ensure_future(asyncio.to_thread(_write, root, files))
    try:
        await asyncio.shield(writing)
        yield root
    finally:
        await asyncio.wait([writing])  # A cancelled task's thread would still be writing.
        await asyncio.to_thread(remove_folder, root)


def _write(root: Path, files: Files) -> None:
    for path, file in files.items():
        if path.startswith("/") or ".." in path.split("/"):
            raise InputError(
                f"`{path}` lies outside the working directory.\n"
                "Move it beside or below the tournament file."
            )
        target = root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        target.chmod(0o755 if file.executable else 0o644)


def read_changes(root: Path, before: Files) -> Changes:
    """What differs from `before`, leaving out caches, links and special files."""
    changes: Changes = {}
    deleted = {path for path in before if _CACHES.isdisjoint(path.split("/"))}
    room = MAX_CHANGED_BYTES
    try:
        for path, status in _regular_files(root):
            deleted.discard(path)
            old = before.get(path)
            with (root / path).open("rb") as stream:
                content = stream.read(
                    min(status.st_size, room + len(old.content if old else b"") + 1)
                )
            file = File(content=content, executable=bool(status.st_mode & stat.S_IXUSR))
            if file != old:
                changes[path] = file
                room -= len(content)
            if room < 0 or len(changes) > MAX_CHANGED_FILES:
                raise UnusableWorkspaceError(
                    f"changed more than {MAX_CHANGED_FILES:,} files or {MAX_CHANGED_BYTES:,} bytes"
                )
    except OSError as error:
        raise UnusableWorkspaceError(f"left an unreadable workspace: {error.strerror}") from None
    return dict(sorted((changes | dict.fromkeys(deleted)).items()))


def _regular_files(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        if prefix.count("/") > MAX_DEPTH:
            raise UnusableWorkspaceError(f"left folders nested more than {MAX_DEPTH} deep")
        with os.scandir(root / prefix) as entries:
            for entry in entries:
                if entry.name in _CACHES:
                    continue
                if not entry.name.isprintable():
                    raise UnusableWorkspaceError("left a file whose name is not printable text")
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    yield prefix + entry.name, entry.stat(follow_symlinks=False)
