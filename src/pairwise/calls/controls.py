"""What every stage of a run answers to: the budget, the wish to stop, and the progress display."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pairwise.calls.budget import Ledger
from pairwise.records.judging.plans import Progress

OnProgress = Callable[[Progress], None]

_log = logging.getLogger("pairwise")


@dataclass
class Meter:
    """Counts what is done, and tells whoever listens."""

    listener: OnProgress | None = None
    batch: str = ""
    calls: int = 0
    cost: float = 0
    failures: int = 0
    _stage: tuple[str, int, str] = ("", 0, "")
    _done: float = 0

    def begin(self, stage: str, total: int = 0, unit: str = "", done: float = 0) -> None:
        self._stage, self._done = (stage, total, unit), done
        self.show()

    def advance(self, steps: float = 1) -> None:
        self._done += steps

    def log(self, event: str, **details: object) -> None:
        """A record with the attributes `batch` and `details`."""
        _log.info(event, extra={"batch": self.batch, "details": details})

    def show(self) -> None:
        if self.listener:
            stage, total, unit = self._stage
            done = int(self._done)
            totals = self.failures, self.calls, self.cost
            self.listener(Progress(self.batch, stage, done, max(total, done), unit, *totals))


@dataclass(frozen=True)
class Controls:
    ledger: Ledger
    meter: Meter = field(default_factory=Meter)
    stop: threading.Event = field(default_factory=threading.Event)
    """Set from anywhere to end the run once the calls in flight are stored."""
