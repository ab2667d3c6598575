"""The folder of samples, and its ledger of every record that was ever drawn.

A draw is one transaction, which notes the records and holds their masked lines. The lines then
move into the files, which are replaced whole. Each step can be repeated, so after a crash the
next job finishes the work. The files are the user's to edit: a removed line never comes back.
"""

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.tables import Row

_TABLES = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS drawn (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pending (file TEXT, id TEXT, line TEXT, UNIQUE (file, id));
"""


class Folder:
    def __init__(self, path: Path, ledger: sqlite3.Connection) -> None:
        self.tasks, self.outputs = path / "tasks.jsonl", path / "production.jsonl"
        self._ledger = ledger

    def note(self, key: str) -> bool:
        """Put `key` into the ledger, and say whether it is new there."""
        return self._ledger.execute("INSERT OR IGNORE INTO drawn VALUES (?)", [key]).rowcount > 0

    def has(self, key: str) -> bool:
        return bool(self._ledger.execute("SELECT 1 FROM drawn WHERE key = ?", [key]).fetchone())

    def add(self, id: str, task: dict[str, Any], output: str | None) -> None:
        rows = {self.tasks: {"id": id, **task}}
        if output is not None:
            rows[self.outputs] = {"task_id": id, "output": output}
        for file, row in rows.items():
            line = json.dumps(row, ensure_ascii=False)
            self._ledger.execute("INSERT INTO pending VALUES (?, ?, ?)", [file.name, id, line])

    def publish(self) -> None:
        """Commit the draw, and move its lines into the files."""
        self._ledger.commit()
        for file in self.tasks, self.outputs:
            if self._pending(file).fetchone():
                self._extend(file)
                self._ledger.execute("DELETE FROM pending WHERE file = ?", [file.name])
                self._ledger.commit()

    def rows(self, file: Path) -> Iterator[tuple[str, Row]]:
        """Each line of one of the two files, with its task's id."""
        key = "id" if file == self.tasks else "task_id"
        if not file.exists():
            return
        with file.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    if not line.isspace():
                        values = json.loads(line)
                        yield str(values[key]), Row(file, number, values)
                except (ValueError, LookupError, TypeError, RecursionError):
                    raise InputError(
                        f"{file}, line {number} is not a JSON object with `{key}`.\n"
                        "Correct or remove it, or name another folder with --out."
                    ) from None

    def answered(self) -> Iterator[tuple[str, Row, str]]:
        """Each task in the files with its output. They are joined on disk, to spare memory."""
        self._ledger.execute("CREATE TEMP TABLE outputs (id TEXT PRIMARY KEY, text TEXT)")
        outputs = ((id, row.text("output") or "") for id, row in self.rows(self.outputs))
        self._ledger.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", outputs)
        for id, task in self.rows(self.tasks):
            for (text,) in self._ledger.execute("SELECT text FROM outputs WHERE id = ?", [id]):
                yield id, task, text

    def _pending(self, file: Path) -> sqlite3.Cursor:
        query = "SELECT line FROM pending NOT INDEXED WHERE file = ? ORDER BY rowid"
        return self._ledger.execute(query, [file.name])

    def _extend(self, file: Path) -> None:
        draft = file.with_name(f".{file.name}.part")
        with draft.open("w", encoding="utf-8") as lines:
            for id, row in self.rows(file):
                # A job that crashed may have got this far.
                self._ledger.execute("DELETE FROM pending WHERE file=? AND id=?", [file.name, id])
                lines.write(json.dumps(row.values, ensure_ascii=False) + "\n")
            lines.writelines(f"{line}\n" for (line,) in self._pending(file))
            lines.flush()
            os.fsync(lines.fileno())
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """Waits while another job has the folder. A draw that is not published leaves no trace."""
    ledger = path / ".drawn.db"
    try:
        path.mkdir(parents=True, exist_ok=True)
        ledger.touch(mode=0o600)
        with (path / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with closing(sqlite3.connect(ledger)) as connection:
                connection.executescript(_TABLES)
                folder = Folder(path, connection)
                for id, _ in folder.rows(folder.tasks):  # The files may have outlived a ledger.
                    folder.note(id)
                folder.publish()
                yield folder
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror}.\nPut that right, and run the same command."
        ) from None
    except sqlite3.Error as error:
        raise InputError(
            f"{ledger} cannot be used: {error}.\nIf it is damaged, remove it: the records in "
            "tasks.jsonl will still not be drawn again."
        ) from None
