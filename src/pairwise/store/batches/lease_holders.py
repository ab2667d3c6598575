"""Who holds a lease. Knowing that the process has ended spares the wait for the lease to lapse."""

import os
import secrets
import socket
from pathlib import Path

_NOWHERE = "-"
_here: set[str] = set()


def new_holder() -> str:
    """A name for this process, which stands for a living driver until it is retired."""
    holder = f"{socket.gethostname()} {_place()} {os.getpid()} {secrets.token_hex(8)}"
    _here.add(holder)
    return holder


def retire(holder: str) -> None:
    _here.discard(holder)


def has_ended(holder: str) -> bool:
    """False wherever we cannot tell."""
    host, place, pid, _ = holder.rsplit(" ", 3)
    if place == _NOWHERE or (host, place) != (socket.gethostname(), _place()):
        return False
    if int(pid) == os.getpid():
        return holder not in _here
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return _is_zombie(pid)


def _place() -> str:
    """Where a process id means what it means here. Containers can share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return _NOWHERE


def _is_zombie(pid: str) -> bool:
    try:
        if Path("/proc/self").readlink().name != str(os.getpid()):
            return False  # This /proc shows the processes of another namespace.
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return False
