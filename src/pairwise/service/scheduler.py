"""Start the drivers of queued batches, a bounded number at once.

The queue is in the store and the drivers are detached, so a restart loses neither.
"""

import logging
import os
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pairwise.errors import ConflictError, PairwiseError
from pairwise.launch.attempt import enqueue_changed
from pairwise.launch.detached_driver import launch, log_path
from pairwise.records.service.driver_orders import Changes
from pairwise.store.service.launches import Launch
from pairwise.store.store import Store

_TICK_SECONDS = 1
_RENEW_SECONDS = 60
_COLLECT_SECONDS = 600
"""A driver that cannot collect a batch's provider jobs is followed by another after this."""
_LOG_BYTES = 6000

_log = logging.getLogger("pairwise.server")


class LogEnd(NamedTuple):
    place: str
    """A path, or the command that prints the log."""
    text: str = ""


class Scheduler:
    def __init__(self, store: Store, address: str | None, at_once: int) -> None:
        """`address` is a Ray cluster's Jobs API. Without it, each driver starts a local Ray."""
        self.address = address
        self._store, self._launches = store, store.launches
        self._location, self.at_once = store.location, at_once
        self._starting: set[Launch] = set()
        self._renewed = 0.0
        self._collected: dict[str, float] = {}
        self._lock, self._wake = threading.Lock(), threading.Event()

    def requeue(self, batch: str, changes: Changes) -> None:
        """Queue an incomplete batch again."""
        with self._lock:  # Or it could start with the changes of its last time in the queue.
            self._launches.add(batch, enqueue_changed(self._store, batch, changes))
        self._wake.set()

    def log_end(self, batch: str) -> LogEnd | None:
        """The last lines of a batch's drivers, if they were started from here."""
        if self.address:
            return LogEnd(shlex.join(["pairwise", "logs", batch, "--address", self.address]))
        path = log_path(batch, self._location)
        try:
            with path.open("rb") as log:
                log.seek(max(log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
                return LogEnd(str(path), log.read().decode(errors="replace"))
        except OSError:
            return None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start drivers while the block lasts."""
        ended = threading.Event()

        def work() -> None:
            while not ended.is_set():
                try:
                    self._collect_jobs()
                    with self._lock:
                        self._advance()
                except Exception:  # Such as a database that restarts. The next tick tries again.
                    _log.exception("Cannot start the batches that wait.")
                self._wake.wait(_TICK_SECONDS)
                self._wake.clear()

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            self._wake.set()
            thread.join()

    def _collect_jobs(self) -> None:
        """Give a driver to each batch whose provider jobs nobody waits for."""
        for batch in self._store.jobs.unattended():
            if time.time() - self._collected.get(batch, 0) > _COLLECT_SECONDS:
                self._collected[batch] = time.time()
                with suppress(ConflictError):  # Someone else has resumed it.
                    self.requeue(batch, Changes())

    def _advance(self) -> None:
        for starting in tuple(self._starting):
            self._launches.keep_claim(starting)
        if renew := time.time() - self._renewed > _RENEW_SECONDS:
            self._renewed = time.time()
        waiting = False
        for each in self._launches.queue():
            if each.status == "running":
                continue
            # A queued batch that nobody renews shows as incomplete, as after a long downtime.
            if (each.status == "queued" and not renew) or self._store.batches.keep_queued(
                each.batch
            ):
                waiting = True
            elif self._store.batches.status(each.batch) != "running":
                self._launches.remove(each)
        while waiting and (turn := self._launches.claim_next(self.at_once)):
            self._starting.add(turn)
            threading.Thread(target=self._start, args=[turn], daemon=True).start()

    def _start(self, turn: Launch) -> None:
        try:
            launch(turn.batch, store=self._location, address=self.address, changes=turn.changes)
        except PairwiseError as error:  # The batch is incomplete now, and says why.
            _log.warning("Batch %r did not start: %r", turn.batch, str(error))
        finally:
            self._starting.discard(turn)
