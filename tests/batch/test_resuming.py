"""What happens between two attempts at a batch must not slip into its ranking."""

import pytest

import pairwise
from pairwise.api.judge_decisions import approve
from pairwise.api.quarantines import quarantine, release
from pairwise.errors import StoreError
from pairwise.store.batches.batches import Batches
from pairwise.store.store import open_store
from tests.batch.test_quarantine import checks, contrary, wrong_on
from tests.judge_server import Response, by_quality

NO_CREDIT = Response({"error": {"type": "insufficient_quota"}}, 429)


def changed_on_real_pairs(seen):
    return contrary(seen) if "real" in seen.task else by_quality(seen)


def order(result):
    return [standing.candidate for standing in result.ranking]


@pytest.fixture
def with_newcomer(arena):
    """The next batch can reuse the verdicts among three candidates, and must pay for a fourth."""
    assert arena.run().status == "trusted"
    arena.add("new", 4)
    return arena


def stopped_at_the_newcomer(arena):
    arena.server.reply = lambda seen: NO_CREDIT if "answer 3." in seen.user else by_quality(seen)
    stopped = arena.run()
    assert (stopped.status, stopped.pairs.reused) == ("incomplete", 30)
    assert not stopped.judge.health.sound
    assert stopped.judge.health.describe() == "was checked only until the batch stopped"
    return stopped.batch


def test_resume_keeps_reused_verdicts_under_the_same_baseline(with_newcomer):
    arena = with_newcomer
    stopped_at_the_newcomer(arena)
    arena.server.reply = by_quality
    result = arena.resume()
    assert (order(result), result.pairs.reused) == (["good", "fair", "new", "poor"], 30)
    assert result.judge.health.habits.verdicts == 120  # The reused pairs' too.
    assert result.judge.health.sound


def test_resume_drops_reused_verdicts_once_the_baseline_has_moved(with_newcomer):
    arena = with_newcomer
    batch = stopped_at_the_newcomer(arena)
    arena.server.reply = changed_on_real_pairs
    assert approve(arena.file, reason="It is meant to.", store=arena.store).approved
    result = pairwise.resume(batch, store=arena.store)
    assert (order(result), result.pairs.reused) == (["poor", "new", "fair", "good"], 0)
    assert sum(call.sent for call in arena.calls(batch, "pair") if call.model) == 120
    with open_store(arena.store) as store:
        assert store.calls.verdict_count(batch, "arena") == 120


def test_judge_released_for_differing_from_its_baseline_reuses_no_verdict(with_newcomer):
    arena = with_newcomer
    arena.server.reply = changed_on_real_pairs
    assert checks(arena.run()) == [("sample", "opening")]
    release("latest", reason="It is meant to.", store=arena.store)
    result = arena.resume()
    assert (order(result), result.pairs.reused) == (["poor", "new", "fair", "good"], 0)
    report = pairwise.render(pairwise.scorecard(result.batch, store=arena.store), "markdown")
    assert "no, but released: changed its verdicts on real pairs" in report
    assert "passed the checks that were not waived" in report


def test_failed_check_outlives_a_driver_that_could_not_store_the_quarantine(arena, monkeypatch):
    def full_disk(*_):
        raise StoreError("The disk is full.")

    arena.anchors[0]["critical"] = True
    arena.server.reply = lambda s: wrong_on(0)(s) if len(arena.pair_calls) > 30 else by_quality(s)
    with monkeypatch.context() as patch:
        patch.setattr(Batches, "finish", full_disk)
        with pytest.raises(StoreError):
            arena.run()

    arena.server.reply, asked = by_quality, len(arena.server.requests)
    result = arena.resume()
    assert (result.status, checks(result)) == ("quarantined", [("critical", "closing")])
    assert len(arena.server.requests) == asked
    assert quarantine("latest", store=arena.store).pairs.judged == 30
    release("latest", reason="That anchor is wrong.", store=arena.store)
    assert arena.resume().status == "released"


def test_resume_that_is_stopped_at_once_keeps_the_outcomes_so_far(with_newcomer):
    def interrupt(progress):
        if progress.stage == "Starting workers":
            raise KeyboardInterrupt

    arena = with_newcomer
    batch = stopped_at_the_newcomer(arena)
    with pytest.raises(KeyboardInterrupt):
        arena.resume(progress=interrupt)
    with open_store(arena.store) as store:
        judged = sum(outcome.basis == "judge" for outcome in store.batches.outcomes(batch))
        assert judged == store.batches.result(batch).pairs.judged == 30
