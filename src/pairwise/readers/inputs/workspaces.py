"""Freezing workspaces and `files`, so that a batch no longer depends on the disk."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.files import relative
from pairwise.records.inputs.tasks import File, Files

_SKIPPED = {".git", "__pycache__", ".venv", ".pairwise"}
_KEYS = ".env"


class Freezer:
    """Reads files under one folder, within limits that hold for all of them together."""

    def __init__(self, base: Path) -> None:
        self.notes: list[str] = []
        self._base = base.resolve()
        self._bytes = self._entries = 0

    def workspace(self, name: str, place: str) -> Files:
        """A folder's files, by their paths inside it."""
        root = self._inside(name, place)
        if not root.is_dir():
            raise InputError(f'{place}: the workspace "{name}" is a file.\nName its folder.')
        return self._freeze(root, PurePosixPath(), place)

    def entry(self, name: str, place: str) -> Files:
        """A file, or a folder's files, by their paths from the tournament's folder."""
        root = self._inside(name, place)
        if root.name == _KEYS:
            raise InputError(
                f"{place}: files are kept in the store, where the keys of a .env do not belong.\n"
                "Name the variables under `env` instead."
            )
        return self._freeze(root, PurePosixPath(os.path.normpath(name)), place)

    def _inside(self, name: str, place: str) -> Path:
        try:
            path = (self._base / name).resolve(strict=True)
        except (OSError, RuntimeError, ValueError):
            raise InputError(
                f'{place}: "{name}" does not exist in {self._base}.\nCheck the path.'
            ) from None
        written = Path(os.path.normpath(name))
        if written.is_absolute() or ".." in written.parts or not path.is_relative_to(self._base):
            raise InputError(
                f'{place}: "{name}" is an absolute path, or leads out of {self._base}.\n'
                "Copy it into that folder, and give its path from there."
            )
        return path

    def _freeze(self, root: Path, name: PurePosixPath, place: str) -> Files:
        try:
            # Listed first, so that too much is refused before any of it is read.
            paths = dict(self._list(root, name, (root,), place))
            return {
                key: File(content=path.read_bytes(), executable=bool(path.stat().st_mode & 0o100))
                for key, path in paths.items()
            }
        except OSError as error:
            raise InputError(
                f"{place}: {error.filename} cannot be read: {error.strerror}.\n"
                "Correct its permissions, or remove it."
            ) from None

    def _list(
        self, path: Path, name: PurePosixPath, above: tuple[Path, ...], place: str
    ) -> Iterator[tuple[str, Path]]:
        self._count(path, len(above), place)
        if path.is_file():
            yield str(name), path
            return
        if not path.is_dir():
            self.notes.append(f"{relative(path, self._base)} is not a file, and is left out.")
            return
        for child in sorted(path.iterdir()):
            if re.search("[\udc80-\udcff]", child.name):
                raise InputError(f"{place}: a file name in {path} is not UTF-8.\nRename it.")
            if child.name == _KEYS:
                self.notes.append(f"{relative(child, self._base)} may hold keys, and is left out.")
            elif child.name not in _SKIPPED:
                target = Path(os.path.realpath(child))
                if not target.is_relative_to(above[0]) or target in above:
                    raise InputError(
                        f"{place}: {child} is a link that leads out of {above[0]}, or in a circle."
                        "\nReplace it with a copy, or remove it."
                    )
                yield from self._list(target, name / child.name, (*above, target), place)

    def _count(self, path: Path, depth: int, place: str) -> None:
        self._entries += 1
        self._bytes += path.stat().st_size if path.is_file() else 0
        if (
            self._entries > limits.FOLDER_FILES
            or self._bytes > limits.FOLDER_BYTES
            or depth > limits.NESTING
        ):
            raise InputError(
                f"{place}: at {path}, workspaces and `files` pass the limit of "
                f"{limits.FOLDER_FILES:,} files, {limits.FOLDER_BYTES // limits.MB} MB or "
                f"{limits.NESTING} levels.\nMove dependencies and data out of them."
            )
