from datetime import UTC, datetime

import pytest

from pairwise.errors import ConflictError
from pairwise.launch.enqueue import enqueue
from pairwise.records.results.explanations import Explanation


def test_reservation_goes_to_one_process_and_its_spend_outlives_it(files, store, store_location):
    batch, stored = enqueue(files.write(), store=store_location), store.explanations
    counts = {"traits": (), "tasks": 10, "counted": 11, "median_characters": None, "model": "any"}
    names = {"batch": batch, "candidate": "good", "opponent": "fair"}
    begun = Explanation(status="running", created=datetime.now(UTC), **names, **counts)
    stopped = begun.model_copy(update={"status": "incomplete", "stopped": "Nobody came."})

    stored.reserve(begun, at_once=1)
    with pytest.raises(ConflictError, match="at once"):
        stored.reserve(begun.model_copy(update={"opponent": "poor"}), at_once=1)
    stored.abandon(stopped)
    assert stored.of(batch) == (stopped,)

    stored.reserve(begun, at_once=1)
    with stored.claim(begun) as claim:
        claim.commit(7, 0.5)
        stored.abandon(stopped)
        assert stored.of(batch) == (begun,)
    with stored.claim(begun) as claim:
        assert claim.committed == (7, 0.5)
