"""What the user sees and can do while a batch runs: a progress bar on stderr, and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from pairwise.cli.terminal import logs
from pairwise.cli.terminal.console import err, plain
from pairwise.records.judging.plans import Progress
from pairwise.report.wording import dollars

_LOG_SECONDS = 15
"""Where stderr is no terminal: a line for each stage, and one this often within it."""


class Watcher:
    """Follows one run."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._now: Progress | None = None
        self._began = (0.0, 0)
        self._logged = 0.0
        self._said_stopping = False

    @property
    def batch(self) -> str:
        return self._now.batch if self._now else ""

    def interrupt(self, *_: object) -> None:
        if self.stop.is_set() or self._now is None:
            raise KeyboardInterrupt
        self.stop.set()

    def update(self, progress: Progress) -> None:
        before, self._now, now = self._now, progress, time.monotonic()
        if before is None and progress.batch and not logs.as_json():
            err.print(plain(f"Batch {progress.batch}"))
        if self.stop.is_set() and not self._said_stopping:
            self._said_stopping = True
            if logs.as_json():
                logs.write_event(progress.batch, "stopping", {})
            else:
                err.print("Stopping once the calls in flight are stored. Ctrl-C again drops them.")
        new_stage = before is None or before.stage != progress.stage
        if new_stage or (before and progress.done < before.done):
            self._began = now, progress.done
        if new_stage or now - self._logged > _LOG_SECONDS:
            self._logged = now
            self._log(progress)

    def _log(self, progress: Progress) -> None:
        if logs.as_json():
            logs.write_event(progress.batch, "progress", progress._asdict())
        elif not err.is_terminal:
            err.print(plain(": ".join(filter(None, (progress.stage, self._figures(progress))))))

    def __rich__(self) -> RenderableType:
        if (now := self._now) is None:
            return ""
        lines = Table.grid()
        top = Table.grid(padding=(0, 1))
        top.add_row(plain(now.stage), ProgressBar(now.total or None, now.done, width=30))
        lines.add_row(top)
        lines.add_row(plain(self._figures(now), "dim"))
        return lines

    def _figures(self, now: Progress) -> str:
        if not now.total:
            return ""
        figures = [f"{now.done:,}/{now.total:,} {now.unit}"]
        elapsed, done = time.monotonic() - self._began[0], now.done - self._began[1]
        rate = done / elapsed if done > 0 and elapsed > 0.5 else None
        if rate:
            figures.append(f"{rate:.{2 if rate < 1 else 1}f}/s")
        figures += [f"{now.failures:,} failed", f"{now.calls:,} calls"]
        if now.cost:
            figures.append(dollars(now.cost))
        if rate:
            figures.append(f"{timedelta(seconds=round((now.total - now.done) / rate))} left")
        return ", ".join(figures)


@contextmanager
def watching() -> Iterator[Watcher]:
    """Show progress, and turn Ctrl-C and SIGTERM into a clean stop."""
    watcher = Watcher()
    with ExitStack() as stack:
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, watcher.interrupt))
        stack.enter_context(logs.showing_events(lambda: watcher.batch))
        if err.is_terminal and not logs.as_json():
            stack.enter_context(Live(watcher, console=err, transient=True, redirect_stdout=False))
        yield watcher
