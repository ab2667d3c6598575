"""Run one program under time and output limits, and leave none of its process group behind."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

MAX_LOG_BYTES = 100_000_000
"""The most that a program may write to a stream of which only the end is kept."""
_LOG_TAIL_BYTES = 64_000
_DRAIN_SECONDS = 2.0

# `shutil.rmtree` takes a stack frame and a file descriptor for each level, and runs out of them.
_REMOVE = 'rm -rf -- "$1" || { chmod -R -- u+rwx "$1"; rm -rf -- "$1"; }'

# No Python code runs when this process is killed, so a shell watches a pipe from it. If the pipe
# closes before "done", the shell ends the group and removes the scratch folder. The work is in a
# subshell because a Ray worker that exits kills its direct children. A command that had
# only just started, and whose group was not told yet, is found by its working directory.
_WATCHER = f"""
( read -r group; read -r word
  [ "$word" = done ] && exit
  [ "$group" ] && kill -s KILL -- "-$group"
  [ "$group" ] || for path in /proc/[0-9]*; do
    [ "$path/cwd" -ef "$1" ] && kill -s KILL -- "-${{path#/proc/}}" "${{path#/proc/}}"
  done
  sleep 1; {_REMOVE} ); :
"""

Limit = Literal["time", "stdout", "stderr"]


class CannotStartError(Exception):
    """The program is missing, or the system would not run it."""


@dataclass(frozen=True)
class Ended:
    """How a program ended, and what it printed."""

    status: int
    """Its exit status, or minus the signal that ended it."""
    exceeded: Limit | None
    stdout: bytes
    log: str
    """The end of its stderr."""
    seconds: float

    @property
    def exit(self) -> str:
        if self.status >= 0:
            return f"exit status {self.status}"
        return f"ended by signal {-self.status}"


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self, max_stdout: int) -> None:
        self.stdout = bytearray()
        self.log = bytearray()
        self.exceeded: Limit | None = None
        self.must_stop = asyncio.Event()
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._max_stdout = max_stdout
        self._log_bytes = 0

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if self.exceeded:
            return
        if fd == 1 and self._max_stdout:
            self.stdout += cast(bytes, data)
            if len(self.stdout) > self._max_stdout:
                self._exceed("stdout")
        else:
            self.log += cast(bytes, data)
            del self.log[:-_LOG_TAIL_BYTES]
            self._log_bytes += len(data)
            if self._log_bytes > MAX_LOG_BYTES:
                self._exceed("stderr")

    def process_exited(self) -> None:
        self.exited.set()
        self.must_stop.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def _exceed(self, limit: Limit) -> None:
        self.exceeded = limit
        self.must_stop.set()


async def run_process(
    command: Sequence[str],
    scratch: Path,
    *,
    stdin: bytes,
    env: Mapping[str, str],
    timeout: float,
    max_stdout: int = 0,
) -> Ended:
    """Run `command` in a scratch folder. Without `max_stdout`, its stdout joins the log.

    If this process is killed meanwhile, the command's group is ended and `scratch` is removed.
    """
    started = time.monotonic()
    listener = _Listener(max_stdout)
    with _watcher(scratch) as watch:
        starting = asyncio.ensure_future(
            asyncio.get_running_loop().subprocess_exec(
                lambda: listener,
                *command,
                cwd=scratch,
                env=env,
                stderr=subprocess.PIPE if max_stdout else subprocess.STDOUT,
                start_new_session=True,
            )
        )
        try:
            # Shielded, since asyncio would end only the group's first process if cancelled here.
            process, _ = await asyncio.shield(starting)
            watch(process.get_pid())
            pipe = cast(asyncio.WriteTransport, process.get_pipe_transport(0))
            if not pipe.is_closing():
                pipe.write(stdin)
                pipe.write_eof()
            in_time = await _wait(listener.must_stop, timeout)
            seconds = time.monotonic() - started
        except OSError as error:
            raise CannotStartError(f"cannot start `{command[0]}`: {error.strerror}") from None
        finally:
            with suppress(OSError):
                await _end((await starting)[0], listener)

    return Ended(
        status=cast(int, process.get_returncode()),
        exceeded=listener.exceeded if in_time else "time",
        stdout=bytes(listener.stdout),
        log=listener.log.decode(errors="replace").replace("\0", "\ufffd"),
        seconds=seconds,
    )


def remove_folder(folder: Path) -> None:
    """Remove what a program left, however deep it is nested and whatever its permissions."""
    command = ["/bin/sh", "-c", _REMOVE, "pairwise-remover", str(folder)]
    with suppress(OSError):
        subprocess.run(command, stderr=subprocess.DEVNULL, env={"PATH": os.defpath}, check=False)


async def _end(process: asyncio.SubprocessTransport, listener: _Listener) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.get_pid(), signal.SIGKILL)
    try:
        await listener.exited.wait()
        # A child that left the group may hold the pipes open for good.
        await _wait(listener.drained, _DRAIN_SECONDS)
    finally:
        process.close()


async def _wait(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


@contextmanager
def _watcher(scratch: Path) -> Iterator[Callable[[int], None]]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "pairwise-watcher", scratch],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        bufsize=0,
        start_new_session=True,
    ) as watcher:

        def tell(word: object) -> None:
            assert watcher.stdin
            with suppress(BrokenPipeError):
                watcher.stdin.write(f"{word}\n".encode())

        try:
            yield tell
        finally:
            tell("done\ndone")  # Twice, for a command that never started and has no group.
