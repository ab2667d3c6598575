"""Clear away a private Ray after the process that started it was killed.

The kernel ends Ray's servers along with their parent. Two agents of theirs stay for a minute, and
try to report the death. So a small process waits for a pipe from us to close, and then ends
whatever carries this Ray's mark in its environment. As a script, this file is that process.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

_MARK = "PAIRWISE_RAY_HOME"


def cleanup_environment(home: str) -> dict[str, str]:
    """Variables to start Ray under. Its processes and its `home` then end when this one does."""
    _cleanup_process(home)
    # Without the second, a process that sets its title writes it over its environment.
    return {_MARK: home, "SPT_NOENV": "1"}


@cache  # Which also keeps the pipe open.
def _cleanup_process(home: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, home],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Out of reach of Ctrl-C, and of a signal to our whole group.
    )


def end_ray(home: str) -> None:
    """End every process of the Ray that was started under `cleanup_environment(home)`."""
    while _end_marked(home):
        time.sleep(0.1)


def _end_marked(home: str) -> bool:
    mark, found = os.fsencode(f"{_MARK}={home}"), False
    for path in Path("/proc").glob("[0-9]*"):  # Without /proc, Ray has a reaper of its own.
        with suppress(OSError):
            if mark in (path / "environ").read_bytes().split(b"\0"):
                os.kill(int(path.name), signal.SIGKILL)
                found = True
    return found


if __name__ == "__main__":
    sys.stdin.read()
    end_ray(sys.argv[1])
    shutil.rmtree(sys.argv[1], ignore_errors=True)
