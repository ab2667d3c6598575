"""Write the baseline file, which holds a runner with an empty store to what was decided here."""

import os
from collections.abc import Iterable
from pathlib import Path

from pairwise.batch.judging.version_state import approved_baseline
from pairwise.batch.results.approvals import credentials_of
from pairwise.errors import StoreError
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.records.versions.history import BaselineFile
from pairwise.store.store import Store


def update_baseline_file(path: Path | None, names: Iterable[str], store: Store) -> str | None:
    """Bring these judges up to date, and keep the others. Returns the path if it was written.

    A judge that was never approved has no place in the file.
    """
    if path is None:
        return None
    file = read_baselines(path) or BaselineFile()
    approved = {name: kept for name in names if (kept := approved_baseline(name, store, file))}
    if not approved:
        return None
    credentials = {
        name: credentials_of(name, approved[name].baseline.version, store, file)
        for name in approved
    }
    updated = BaselineFile(
        credentials=file.credentials | credentials, judges=file.judges | approved
    )
    _replace(path, updated.model_dump_json(indent=1) + "\n")
    return str(path)


def _replace(path: Path, text: str) -> None:
    """Whole or not at all."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, encoding="utf-8", newline="\n")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(
            f"The store is up to date, but {path} cannot be written: {error.strerror}.\n"
            "Make it writable, and run the command again."
        ) from None
