"""The store as the rest of the package sees it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TypeVar

from pairwise.errors import StoreError, StoreLostError
from pairwise.store.batches.batches import Batches
from pairwise.store.batches.calls import Calls
from pairwise.store.batches.deletion import Deletions
from pairwise.store.batches.derived import Derived
from pairwise.store.batches.explanations import Explanations
from pairwise.store.batches.history import TournamentHistory
from pairwise.store.batches.lease import Lease
from pairwise.store.batches.leftovers import Leftovers
from pairwise.store.batches.outcomes import Outcomes
from pairwise.store.batches.outputs import Outputs
from pairwise.store.batches.provider_jobs import ProviderJobs
from pairwise.store.batches.quarantines import Quarantines
from pairwise.store.batches.transfers import Transfers
from pairwise.store.database import Database
from pairwise.store.judges.calibrations import Calibrations
from pairwise.store.judges.versions import Judges
from pairwise.store.location import DEFAULT_STORE, Location, label_of, resume_command
from pairwise.store.review.queue import Queue
from pairwise.store.service.launches import Launches
from pairwise.store.service.tokens import Tokens

__all__ = ["DEFAULT_STORE", "Location", "Store", "StoreRef", "label_of", "open_store"]

T = TypeVar("T")


class Store:
    """One database, by subject."""

    def __init__(self, database: Database, location: Location) -> None:
        self._database, self.location = database, location
        self.label = database.label
        """Where it is, without any password."""
        self.shared = database.shared
        """Whether other hosts can reach it."""
        self.memory = database.memory
        self.batches = Batches(database)
        self.derived = Derived(database)
        self.history = TournamentHistory(database)
        self.outputs = Outputs(database)
        self.outcomes = Outcomes(database)
        self.calls = Calls(database)
        self.explanations = Explanations(database)
        self.jobs = ProviderJobs(database)
        self.calibrations = Calibrations(database)
        self.judges = Judges(database)
        self.queue = Queue(database)
        self.quarantines = Quarantines(database)
        self.launches = Launches(database)
        self.tokens = Tokens(database)
        self.transfers = Transfers(database)
        self.deletions = Deletions(database)
        self.leftovers = Leftovers(database)
        self.size, self.compact = database.size, database.compact

    def while_unchanged(self, batch: str, make: Callable[["Store", str], T]) -> T:
        """`make(store, batch)`, kept in memory until the batch's status or stamps change."""
        stamp = self.derived.stamps(batch), self.batches.status(batch)
        return self.memory.get((make, batch), stamp, partial(make, self, batch))

    @contextmanager
    def lease(self, batch: str, *, launched: bool = False) -> Iterator[Lease]:
        """Be the one driver of a batch.

        A driver that was `launched` for a queued batch heeds a stop that was asked for meanwhile.
        """
        lease = Lease(self._database, batch)
        lease.take(launched=launched)
        try:
            yield lease
        except StoreError as error:
            command = resume_command(batch, self.location)
            raise StoreLostError(
                f"{error}\nBatch {batch} has stopped, and what was stored is safe. "
                f"Go on with: {command}"
            ) from None
        finally:
            lease.release()


StoreRef = Location | Store
"""Where a store is, or one that is open already, as the service's is."""


@contextmanager
def open_store(store: StoreRef, *, create: bool = False) -> Iterator[Store]:
    """Without `create`, a store that is not there reads as empty. One that was open stays open."""
    if isinstance(store, Store):
        yield store
        return
    with closing(Database(store, create=create)) as database:
        yield Store(database, store)
