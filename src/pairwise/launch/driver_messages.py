"""How a driver in another process reports: lines of JSON in its log, between other lines."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version

from pydantic import ValidationError

from pairwise.errors import InputError, StoppedError
from pairwise.records.base import dump
from pairwise.records.judging.plans import Progress
from pairwise.records.results.batch import Result
from pairwise.records.service.driver_orders import Report, ReportKind

_PROGRESS_SECONDS = 15


def release() -> str:
    return version("pairwise-judge")


class Reporter:
    """Writes the lines from which a launcher, and later `pairwise status`, learn what happens."""

    def __init__(self) -> None:
        self.batch = ""
        self.accepted = False
        self._stage, self._shown = "", 0.0

    def say(self, kind: ReportKind, message: str, result: Result | None = None) -> None:
        now = datetime.now(UTC)
        report = Report(time=now, batch=self.batch, event=kind, message=message, result=result)
        with suppress(OSError):  # A log on a full disk must not end a batch whose store is well.
            print(f"{dump(report)}\n", end="", flush=True)

    def progress(self, now: Progress) -> None:
        """A driver first shows progress when it holds the batch."""
        if not self.accepted:
            self.accepted = True
            self.say("accepted", "The driver has started.")
        if now.stage != self._stage or time.monotonic() - self._shown > _PROGRESS_SECONDS:
            self._stage, self._shown = now.stage, time.monotonic()
            done = f": {now.done:,}/{now.total:,} {now.unit}" if now.total else ""
            self.say("progress", f"{now.stage}{done}, {now.calls:,} calls so far.")


def reports_in(log: str) -> Iterator[Report]:
    for line in log.split("\n"):
        if '"message":' in line:
            with suppress(ValidationError):
                yield Report.model_validate_json(line)


def await_acceptance(live: Callable[[], bool], log: Callable[[], str]) -> None:
    """Wait until a new driver holds its batch. Raises what kept it from that."""
    while True:
        alive, text = live(), log()  # In this order, so that a dead driver's log is whole.
        if first := next(reports_in(text), None):
            if first.event == "refused":
                raise InputError(first.message)
            return
        if not alive:
            last = "\n".join(text.strip().split("\n")[-5:])
            raise StoppedError(
                f"The driver ended before it took the batch. Its log ends:\n{last}\n"
                f"Its machine needs pairwise {release()}, for the `python` on its PATH."
            )
        time.sleep(0.25)
