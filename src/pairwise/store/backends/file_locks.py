"""Name the process that keeps a SQLite store locked, from Linux's list of locks."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

_WRITE_LOCK = re.compile(r"^\d+: POSIX +\w+ +WRITE +(\d+) \w+:\w+:(\d+) ", re.MULTILINE)


def lock_advice(store: Path, seconds: float) -> str:
    """Who holds the lock, and what to do about it."""
    with suppress(OSError):
        if pid := _writer(store.resolve()):
            # Not its command line, which may hold a secret.
            stat = Path(f"/proc/{pid}/stat").read_text(errors="replace")
            name, _, state = stat.partition(" (")[2].rpartition(") ")
            holds = f"Process {pid} ({name}) holds its lock, and this one waited {seconds:g} s."
            if state.startswith(("T", "t")):
                return (
                    f"{holds} That process is stopped, as by Ctrl-Z: let it go on with "
                    f"`kill -CONT {pid}`, or end it with `kill -KILL {pid}`."
                )
            return f"{holds} Let that process finish, or end it with `kill {pid}`."
    return (
        f"A process has kept it locked for {seconds:g} s. `lsof {shlex.quote(str(store))}` lists "
        "those that have it open. End that one, or let it go on."
    )


def _writer(store: Path) -> int | None:
    # The files are never opened here: closing one would drop this process's own locks on it.
    files = store, store.with_name(f"{store.name}-shm")
    inodes = {file.stat().st_ino for file in files if file.exists()}
    locks = _WRITE_LOCK.findall(Path("/proc/locks").read_text())
    return next((int(pid) for pid, inode in locks if int(inode) in inodes), None)
