import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import pairwise
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.review.queue import Scope
from pairwise.review.audit.audit import audit_batch, stored_audit
from pairwise.review.audit.routing import route
from pairwise.review.labels.agreement import label_summary
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.review.promotion.promote import promoted_anchors
from pairwise.store.store import open_store
from tests.commands import document, shown
from tests.judge_server import JudgeServer, by_quality, quality, verdict
from tests.review.promotions import promote_item
from tests.review.queues import NAMES, item_for, prefer, queued, set_up


def test_audit_counts_disagreements_conflicts_and_alerts(judged):
    audit = document(judged, "audit", "latest", "--sample", 20)
    assert (audit["judged"], audit["judge_disagreement_rate"]) == (86, 9 / 86)
    assert (audit["verifier_sampled"], audit["verifier_conflict_rate"]) == (4, 1)
    assert {alert["kind"]: alert["count"] for alert in audit["alerts"]} == {
        "preferred_failing": 4,
        "large_refactor": 2,
        "confident_flip": 3,
    }
    assert (audit["routed"], audit["routed_at_random"], audit["newly_queued"]) == (20, 10, 20)
    text = shown(judged, "audit", "latest")
    assert "Anchor accuracy" in text
    assert "preferred despite failed tests" in text
    assert "Already in the queue: 20" in text


def test_larger_audit_adds_only_the_rest_and_a_smaller_one_takes_nothing_away(store):
    assert stored_audit(store, "latest") is None
    audit_batch(store, "latest", sample=10)
    first = {item.id for item in queued(store) if item.random}
    audit = audit_batch(store, "latest", sample=200)
    assert (audit.routed, audit.newly_queued, stored_audit(store, "latest")) == (90, 80, audit)
    assert audit_batch(store, "latest", sample=4).newly_queued == 0
    drawn = {item.id for item in queued(store) if item.random}
    assert (len(drawn), first <= drawn) == (86, True)


def test_audits_at_once_queue_nothing_twice_and_labels_work_on_either_store(arena, store_location):
    arena.store = store_location
    result = set_up(arena).run()
    with open_store(store_location) as store, ThreadPoolExecutor(4) as threads:
        audits = list(threads.map(lambda _: audit_batch(store, "latest", sample=90), range(4)))
        assert sorted(audit.newly_queued for audit in audits) == [0, 0, 0, 90]
        item = item_for(store, "t7", "champion", "straggler")
        list(threads.map(lambda n: prefer(store, item, "straggler", f"n\0{n}"), range(4)))
        list(threads.map(lambda _: promote_item(store, item.id, "anchor", "ada"), range(4)))
        assert len(promoted_anchors(store, "arena")) == 1
        assert label_summary(store, Scope(result.batch)).between_reviewers.unanimous == 1
        assert {r.changed for r in threads.map(revised_ranking, [store] * 3, [result] * 3)} == {1}


def test_batch_quarantined_before_any_pair_has_null_rates(arena):
    arena.server.reply = lambda _: verdict("A")
    assert arena.run().status == "quarantined"
    audit = document(arena, "audit", "latest")
    rates = audit["judge_disagreement_rate"], audit["verifier_conflict_rate"]
    assert (rates, audit["alerts"], audit["routed"]) == ((None, None), [], 0)
    assert audit["anchors"] == {"accuracy": 0.5, "mean_confidence": 0.9}
    assert "none was judged" in shown(arena, "audit", "latest")


def test_panel_disagreement_is_between_members_and_odd_winners_raise_alerts(memory_arena):
    arena = memory_arena

    def contrary_on_two(seen):
        if seen.task in ("real task 0", "real task 1"):
            return verdict("A" if quality(seen.a) < quality(seen.b) else "B")
        return fond_of_nothing(seen)

    def fond_of_nothing(seen):
        if seen.task == "real task 2":
            return verdict("B" if "quality" in seen.a else "A")
        return by_quality(seen)

    texts = {2: ("quality 3", ""), 3: ("same", "same")}
    arena.field({})
    for side, name in enumerate(["one", "two"]):
        arena.add(name, 5 + side, lambda n, s=side: {"output": texts[n][s]} if n in texts else {})
    arena.server.reply = fond_of_nothing
    with JudgeServer(contrary_on_two) as second:
        arena.settings["panel"] = [{**arena.judge, "name": "second", "base_url": second.url}]
        arena.run()
    audit = document(arena, "audit", "latest")
    # The identical outputs tie without a call, which leaves nine pairs to the judges.
    assert (audit["disagreement_between"], audit["judge_disagreement_rate"]) == ("panel", 2 / 9)
    alerts = {alert["kind"]: alert["count"] for alert in audit["alerts"]}
    assert alerts == {"preferred_empty": 1}


def test_sample_out_of_range_is_refused(store):
    with pytest.raises(pairwise.InputError, match="from 0 to 2,000"):
        audit_batch(store, "latest", sample=-1)


def field(tasks=40):
    """`a` and `b` are level, and `c` is far behind. A judge flipped on every fifth task."""
    outcomes, doubts = [], {}
    for n in range(tasks):
        for left, right, score in ("a", "b", n % 2), ("a", "c", 1), ("b", "c", 1):
            flip = n % 5 == 0
            score = 0.5 if flip else score
            outcomes.append(Outcome(f"t{n}", 0, left, right, score, "judge", score, 0.9, flip))
            if flip:
                doubts[outcomes[-1].pair] = ("position_flip",)
    return outcomes, doubts


def test_doubts_between_close_leaders_come_before_those_that_change_nothing():
    picked = [each.outcome for each in route("batch", *field(), 10) if not each.random]
    assert [(o.left, o.right, o.flip) for o in picked] == [("a", "b", True)] * 5


def test_random_slice_takes_doubted_pairs_as_often_as_any_other():
    outcomes, doubts = field(20)
    drawn = Counter(
        each.outcome.pair
        for batch in range(150)
        for each in route(f"batch-{batch}", outcomes, doubts, 20)
        if each.random
    )
    assert (len(drawn), drawn.total()) == (60, 1500)
    assert sum(drawn[pair] for pair in doubts) / 1500 == pytest.approx(0.2, abs=0.03)


def test_place_in_the_queue_does_not_tell_why_a_pair_is_there():
    assert {route("batch", *field(10), 6)[0].random for _ in range(30)} == {True, False}


def test_audit_names_no_winner(judged):
    audit = document(judged, "audit", "latest")
    for alert in audit["alerts"]:
        del alert["examples"]  # Pairs in the schedule's order, without a result.
    assert not any(name in json.dumps(audit) + shown(judged, "audit") for name in NAMES)


def test_smaller_audit_reports_all_that_waits(judged, store):
    audit_batch(store, "latest", sample=20, outputs=2)
    audit = audit_batch(store, "latest", sample=5)
    drawn = sum(item.random for item in queued(store) if item.kind == "pair")
    assert (audit.routed, audit.routed_at_random, audit.routed_outputs) == (20, drawn, 2)
    item = next(item for item in queued(store) if item.kind == "pair")
    prefer(store, item, item.candidates[0])
    assert (audit.waiting, stored_audit(store, "latest").waiting) == (22, 21)
    text = " ".join(shown(judged, "audit", "latest", "--sample", 5).split())
    assert ("Routed 20 pairs" in text, "Waiting for a label: 21" in text) == (True, True)
