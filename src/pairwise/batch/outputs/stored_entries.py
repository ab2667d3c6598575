"""The pairs of a batch that has already run."""

from pairwise.batch.outputs.entries import Entries
from pairwise.store.store import Store


def stored_entries(batch: str, store: Store) -> Entries:
    inputs = store.batches.inputs(batch)
    names = [candidate.name for candidate in inputs.tournament.candidates]
    return Entries(inputs.tasks, names, store.outputs.of(batch))
