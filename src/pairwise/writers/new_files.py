"""Writing several files into a folder: all of them or none, and never over another."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pairwise.errors import InputError


def file_stem(name: str, most: int) -> str:
    """Safe on any file system, whatever a model or a batch is called. `most` counts bytes."""
    return re.sub(r"[^\w.]+", "-", name).encode()[:most].decode(errors="ignore").strip("-.")


@contextmanager
def new_files(folder: Path, paths: Iterable[Path]) -> Iterator[None]:
    """Claims `paths` as empty files, and removes them again if the block fails."""
    made: list[Path] = []
    is_new = not os.path.lexists(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.open("x").close()
            made.append(path)
        yield
    except BaseException as error:
        for path in made:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            if is_new:
                folder.rmdir()
        if isinstance(error, FileExistsError):
            raise InputError(
                f"{error.filename} exists already.\nRemove it, or name another folder with --to."
            ) from None
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot write to {folder}: {error.strerror or error}.\nName another with --to."
            ) from None
        raise
