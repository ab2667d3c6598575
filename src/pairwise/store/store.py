"""The store as the rest of the package sees it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from pairwise.errors import StoreError, StoreLostError
from pairwise.store.batches.batches import Batches
from pairwise.store.batches.calls import Calls
from pairwise.store.batches.lease import Lease
from pairwise.store.batches.outcomes import Outcomes
from pairwise.store.batches.outputs import Outputs
from pairwise.store.batches.quarantines import Rulings
from pairwise.store.batches.transfers import Transfers
from pairwise.store.database import Database
from pairwise.store.judges.calibrations import Calibrations
from pairwise.store.judges.versions import Judges
from pairwise.store.location import DEFAULT_STORE, Location, label_of, resume_command
from pairwise.store.review.queue import Queue
from pairwise.store.service.tokens import Service

__all__ = ["DEFAULT_STORE", "Location", "Store", "label_of", "open_store"]


class Store:
    """One database, by subject."""

    def __init__(self, database: Database, location: Location) -> None:
        self._database, self._location = database, location
        self.label = database.label
        """Where it is, without any password."""
        self.shared = database.shared
        """Whether other hosts can reach it."""
        self.batches = Batches(database)
        self.outputs = Outputs(database)
        self.outcomes = Outcomes(database)
        self.calls = Calls(database)
        self.calibrations = Calibrations(database)
        self.judges = Judges(database)
        self.queue = Queue(database)
        self.rulings = Rulings(database)
        self.service = Service(database)
        self.transfers = Transfers(database)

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
            command = resume_command(batch, self._location)
            raise StoreLostError(
                f"{error}\nBatch {batch} has stopped, and what was stored is safe. "
                f"Go on with: {command}"
            ) from None
        finally:
            lease.release()


@contextmanager
def open_store(location: Location, *, create: bool = False) -> Iterator[Store]:
    """Without `create`, a store that is not there reads as empty, and is not made."""
    with closing(Database(location, create=create)) as database:
        yield Store(database, location)
