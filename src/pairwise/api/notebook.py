"""Runs from a notebook or a script: showing progress, and taking interrupts."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from pairwise.calls.controls import OnProgress
from pairwise.records.judging.plans import Progress

_SECONDS_BETWEEN_UPDATES = 0.25

_log = logging.getLogger("pairwise")


@contextmanager
def attended(
    progress: OnProgress | None, stop: threading.Event | None
) -> Iterator[tuple[OnProgress, threading.Event]]:
    """Stands in for the `progress` and `stop` that the caller left out.

    A first interrupt lets the calls in flight be stored, and is raised afterwards. A second drops
    them. A program with a signal handler of its own keeps it.
    """
    bar = _Bar() if progress is None and _in_notebook() else None
    stop, batch, interrupted, said = stop or threading.Event(), "", False, False

    def update(now: Progress) -> None:
        nonlocal batch, said
        batch = now.batch
        if interrupted and not said:
            said = True
            _log.warning("Storing the calls in flight. A second interrupt drops them.")
        if listener := bar.update if bar else progress:
            listener(now)

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if interrupted or not batch:
            raise KeyboardInterrupt
        interrupted = True
        stop.set()

    handles = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if handles:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield update, stop
        if interrupted:
            raise KeyboardInterrupt
    except KeyboardInterrupt:
        if not batch:
            raise
        message = f'Nothing that was stored is lost. To go on: pairwise.resume("{batch}")'
        raise KeyboardInterrupt(message) from None
    finally:
        if handles:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if bar:
            bar.clear()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _Bar:
    """One output of the cell, rewritten in place. It needs no widgets."""

    def __init__(self) -> None:
        display = sys.modules["IPython.display"].display
        self._output: Any = display({"text/plain": "Reading"}, raw=True, display_id=True)
        self._stage, self._shown = "", 0.0

    def update(self, now: Progress) -> None:
        if now.stage == self._stage and time.monotonic() - self._shown < _SECONDS_BETWEEN_UPDATES:
            return
        self._stage, self._shown = now.stage, time.monotonic()
        figures = [f"{now.done:,}/{now.total:,} {now.unit}"] * bool(now.total)
        figures += [f"{now.failures:,} failed"] * bool(now.failures)
        figures += [f"{now.calls:,} calls"] * bool(now.calls) + [f"${now.cost:,.2f}"] * (
            now.cost > 0
        )
        line = ": ".join(filter(None, [now.stage, ", ".join(figures)]))
        size = f' value="{now.done}" max="{now.total}"' * bool(now.total)
        html = f"<progress{size}></progress> <span>{escape(line)}</span>"
        self._output.update({"text/plain": line, "text/html": html}, raw=True)

    def clear(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)
