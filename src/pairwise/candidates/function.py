"""Run a Python function as a candidate, in the process that owns it."""

import asyncio
import contextvars
import inspect
import json
import logging
import os
import queue
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from numbers import Number
from typing import Any

from pairwise.candidates.protocol import with_answer, with_stderr_cut
from pairwise.processes.environment import secret_variables, value_masker
from pairwise.processes.masking import mask_output
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.candidates import FunctionCandidate

_log = logging.getLogger("pairwise")
_loop_lock = threading.Lock()


class FunctionTransport:
    """Each call has a thread, so nothing is pickled. A task and trial in, an Output out.

    The threads are daemons: Python cannot end a call that hangs, and must still be able to exit.
    """

    def __init__(self, candidate: FunctionCandidate, function: Callable[[str], object]) -> None:
        self.concurrency = candidate.concurrency
        self.events: list[tuple[str, dict[str, object]]] = []
        self._candidate, self._function = candidate, function
        self._mask = value_masker(secret_variables(os.environ))
        self._has_crashed = False
        self._running: dict[str, tuple[Output, float]] = {}
        """By key, an output without its answer, and when its call began."""
        self._awaited: dict[str, Future[object]] = {}
        self._ended: queue.SimpleQueue[tuple[str, object, float]] = queue.SimpleQueue()

    def room(self) -> int:
        return self.concurrency - len(self._running)

    def send(self, requests: Sequence[tuple[str, Any]]) -> None:
        for key, (task, trial) in requests:
            self._running[key] = Output(task_id=task.id, trial=trial), time.monotonic()
            context = contextvars.copy_context()  # Tracing libraries keep their state there.
            threading.Thread(target=context.run, args=[self._call, key, task], daemon=True).start()

    def receive(self, timeout: float) -> list[tuple[str, Output | Exchange]]:
        ended: list[tuple[str, object, float]] = []
        with suppress(queue.Empty):
            while True:
                ended.append(self._ended.get(timeout=0 if ended else timeout))
        replies = [self._reply(*each) for each in ended if each[0] in self._running]
        now, limit = time.monotonic(), self._candidate.timeout
        for key in [key for key, (_, began) in self._running.items() if now - began > limit]:
            replies.append(self._reply(key, _Crash(f"timed out after {limit:g} s"), now))
        return replies

    def recall(self) -> None:
        """Every request starts at once, so there is none to give up."""

    def close(self) -> None:
        for future in list(self._awaited.values()):
            future.cancel()

    def _call(self, key: str, task: Task) -> None:
        try:
            value = self._function(task.prompt)
            if inspect.isawaitable(value):
                with _loop_lock:
                    future = asyncio.run_coroutine_threadsafe(_outcome(value), _event_loop())
                self._awaited[key] = future
                value = future.result()
        except BaseException as error:
            value = error
        self._ended.put((key, value, time.monotonic()))

    def _reply(self, key: str, value: object, ended: float) -> tuple[str, Output | Exchange]:
        output, began = self._running.pop(key)
        if future := self._awaited.pop(key, None):
            future.cancel()
        if isinstance(value, KeyboardInterrupt):
            return key, Exchange.stopped("it was interrupted")
        output = _with_value(output, value, self._candidate.max_output_bytes)
        output = output.model_copy(update={"seconds": ended - began})
        output = with_stderr_cut(mask_output(output, self._mask))
        if output.crash and not self._has_crashed:
            self._has_crashed = True
            said = '"%s" %s, on task %s. Each such call counts as a loss.'
            _log.warning(said, self._candidate.name, output.crash, output.task_id)
        return key, output


class _Crash(str):
    """Why a call gave no value."""


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the life of the process, since async clients bind their connections to a loop.

    It cannot be the caller's: in a notebook, that one waits for the cell to end.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="pairwise functions", daemon=True).start()
    return loop


async def _outcome(awaitable: Awaitable[object]) -> object:
    try:
        return await awaitable
    except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop.
        return error


def _with_value(output: Output, value: object, most: int) -> Output:
    """What a command would print: text, or an object with `output`, `messages` and `cost`."""

    def crashed(why: str, stderr: str = "") -> Output:
        return output.model_copy(update={"crash": _valid(why), "stderr": _valid(stderr)})

    if isinstance(value, _Crash):
        return crashed(value)
    if isinstance(value, BaseException):
        said = traceback.format_exception_only(value)[0].strip().partition("\n")[0]
        return crashed(f"raised {said[:300]}", "".join(traceback.format_exception(value)))
    try:
        printed = _printed(value)
    except (TypeError, ValueError, RecursionError):
        kind = "None" if value is None else f"an instance of {type(value).__name__}"
        return crashed(f"returned {kind}, which is neither text nor JSON")
    if len(printed) > most:
        return crashed(f"returned more than {most:,} bytes (`max_output_bytes`)")
    return with_answer(output, printed, is_json=isinstance(value, Mapping) and "output" in value)


def _printed(value: object) -> bytes:
    if isinstance(value, Mapping | list | tuple):
        value = json.dumps(dict(value) if isinstance(value, Mapping) else value, ensure_ascii=False)
    if isinstance(value, str | Number):
        return str(value).encode(errors="replace")
    if isinstance(value, bytes):
        return value
    raise TypeError


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")
