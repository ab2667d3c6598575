"""What is slow about a batch is ready before its first reader comes, and is never out of date."""

import pytest

import pairwise
from pairwise.batch.results import columns, text_search
from pairwise.service import warm_up
from pairwise.store.batches.derived import Derived
from pairwise.store.batches.outcomes import Outcomes
from pairwise.store.batches.outputs import Outputs
from pairwise.store.store import open_store
from tests.service import serving
from tests.store.samples import sql

API = "/api/v1/batches/latest"


@pytest.fixture
def arena(memory_arena, monkeypatch):
    """Its batch counts as large, and its store is served."""
    monkeypatch.setattr(columns, "LARGE_ROWS", 1)
    memory_arena.settings |= {"incumbent": "fair", "gates": [{"win_rate_above": "50%"}]}
    with open_store(memory_arena.store, create=True) as store:
        store.tokens.create("ada", "reviewer")
    return memory_arena


def forbid_slow_reads(monkeypatch):
    for reads, name in (Outcomes, "clearest_first"), (Outputs, "of"):
        monkeypatch.setattr(reads, name, None)


def label_a_tie(arena):
    (item,) = pairwise.confirm(who="ada", store=arena.store).items
    pairwise.label(item.id, winner="tie", who="ada", store=arena.store)


def test_driver_stores_it_before_the_batch_shows_as_ended(arena, monkeypatch):
    statuses, write = {}, Derived._write

    def noted(self, kind, *rest):
        statuses[kind.name] = sql(arena.store, "SELECT status FROM batches")[0].status
        write(self, kind, *rest)

    monkeypatch.setattr(Derived, "_write", noted)
    arena.run()
    assert {statuses[kind] for kind in ("gate conditions", "outcomes", "texts")} == {"running"}
    gate = pairwise.gate(store=arena.store)
    forbid_slow_reads(monkeypatch)
    with serving(arena.store, at_once=0) as served:
        client = served.client("reader")
        assert client.get(f"{API}/gate").json() == gate.model_dump(mode="json")
        assert client.get(f"{API}/pairs?search=ANSWER+1.3,").json()["total"] == 2
        for labels in 1, 2:  # Given through another connection, as by another process.
            label_a_tie(arena)
            ranking = client.get(f"{API}/ranking").json()
            assert ranking["revised"]["changed"] == ranking["overall"]["people"]["labels"] == labels
            assert client.get(f"{API}/pairs?label=labelled").json()["total"] == labels
            assert f"change {labels} of the {labels} judged" in client.get("/batches/latest").text


def test_service_works_it_out_for_a_batch_that_lacks_it(arena, monkeypatch):
    arena.run()
    label_a_tie(arena)
    sql(arena.store, "DELETE FROM derived")
    monkeypatch.setattr(warm_up, "LARGE_PAIRS", 30)
    with open_store(arena.store) as store:
        warm_up.WarmUp(store).advance()
    forbid_slow_reads(monkeypatch)
    with serving(arena.store, at_once=0) as served:
        for part in "gate", "ranking", "pairs?search=answer":
            served.client("reader").get(f"{API}/{part}").raise_for_status()


def test_batch_with_too_much_text_to_keep_is_searched_in_the_store(arena, monkeypatch):
    monkeypatch.setattr(text_search, "KEPT_CHARS", 100)
    arena.run()
    with serving(arena.store, at_once=0) as served:
        for phrase, total in ("answer 1.3,", 2), ("task 4", 3), ("nowhere", 0):
            found = served.client("reader").get(f"{API}/pairs", params={"search": phrase})
            assert found.json()["total"] == total


def test_failure_to_work_ahead_loses_no_batch(arena, monkeypatch):
    monkeypatch.setattr(columns, "outcome_columns", lambda *_: 1 / 0)
    assert arena.run().status == "trusted"
