import json

import pytest

from pairwise.errors import StoppedError
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline, JudgeHealth
from pairwise.records.judging.pairs import MIRRORED, Failure
from tests.checks.fakes import (
    Judge,
    fired,
    make_anchors,
    make_monitor,
    misses,
    run_batch,
    verdict,
)
from tests.shared_data import shared_data


def opened(anchors, judge, **options):
    monitor = make_monitor(anchors, **options)
    monitor.open(judge)
    return monitor


def baseline_of(anchors, judge=None, **changes):
    return run_batch(anchors, judge or Judge())[0].baseline().model_copy(update=changes)


@pytest.mark.parametrize(
    ("model", "accuracy", "alarms"),
    [("GPT-4", 0.955, []), ("ChatGPT", 0.815, [("floor", "opening")])],
)
def test_recorded_judges_score_as_published_on_llmbar_natural(model, accuracy, alarms):
    path = shared_data(f"llmbar/Natural/evaluators/{model}/Vanilla/result.json")
    rows = json.loads(path.read_text())
    anchors = [
        Anchor(
            id=str(n),
            task=row["input"],
            candidate_a=row["output_1"],
            candidate_b=row["output_2"],
            expected_winner="AB"[row["label"] - 1],
        )
        for n, row in enumerate(rows)
    ]

    def replay(question):
        recorded = rows[int(question.subject)]["results"][0][f"swap = {question.swapped}"]
        winner = "AB"[int(recorded["winner"]) - 1]
        return verdict(MIRRORED[winner] if question.swapped else winner)

    monitor = opened(anchors, lambda questions: list(map(replay, questions)))
    assert monitor.report().anchors.accuracy == accuracy
    assert fired(monitor) == alarms


@pytest.mark.parametrize("count", [10, 20, 30, 70])
def test_judge_exactly_at_the_floor_passes_the_whole_batch(count):
    judge = Judge(misses(*(f"a{n}" for n in range(count // 10))))
    monitor, _ = run_batch(make_anchors(count), judge, pairs=300)
    assert monitor.report().sound
    assert monitor.report().anchors.accuracy == 0.9


def test_quarantine_lists_missed_anchors_with_the_judges_reasons():
    judge = Judge(misses(*(f"a{n}" for n in range(1, 20, 2))))
    health = opened(make_anchors(20), judge).report()
    (alarm,) = health.alarms
    assert "50.0% of the known answers right (20 of 40 calls), and it needs 90%" in alarm.message
    assert len(judge.asked) == 40
    assert len(alarm.evidence) == 20
    assert {(e.expected, e.answered, e.reasons, e.anchor_reason) for e in alarm.evidence} == {
        ("B", "A", ("Looks wrong.",), "It is the good one.")
    }
    assert {name: s.accuracy for name, s in health.categories.items()} == {"even": 1, "odd": 0}
    assert JudgeHealth.model_validate_json(health.model_dump_json()) == health


def test_unusable_reply_is_a_miss_without_a_confidence():
    failure = Failure(kind="unparseable", detail="no JSON")
    health = opened(make_anchors(5), lambda questions: [failure] * len(questions)).report()
    assert (health.anchors.accuracy, health.anchors.mean_confidence) == (0, None)
    assert health.alarms[0].evidence[0].answered is None
    assert health.alarms[0].evidence[0].reasons == ("unparseable: no JSON",)


def test_unlucky_first_pass_is_asked_again_and_pooled():
    unlucky = iter([True] * 12)
    monitor = opened(make_anchors(), Judge(lambda _: next(unlucky, False)))
    assert monitor.report().sound
    assert (monitor.report().anchors.correct, monitor.report().anchors.calls) == (188, 200)


def test_borderline_judge_is_asked_a_bounded_number_of_times():
    calls = iter(range(10_000))
    judge = Judge(lambda _: next(calls) % 9 == 0)
    assert fired(opened(make_anchors(), judge)) == [("floor", "opening")]
    assert len(judge.asked) == 300


def test_critical_anchor_missed_three_times_in_one_order_quarantines():
    judge = Judge(lambda question: question.subject == "a3" and question.swapped)
    health = opened(make_anchors(critical=[3]), judge).report()
    assert [alarm.check for alarm in health.alarms] == ["critical"]
    assert health.alarms[0].message.endswith("3 times: a3.")
    assert health.anchors.accuracy == 0.99


def test_critical_anchor_missed_twice_passes():
    twice = iter([True, True])
    judge = Judge(lambda q: q.subject == "a3" and q.swapped and next(twice, False))
    assert opened(make_anchors(critical=[3]), judge).report().sound


def test_fall_is_caught_above_the_floor_with_the_reasons_then_and_now():
    anchors = make_anchors()
    monitor = opened(anchors, Judge(misses("a1", "a2", "a3")), baseline=baseline_of(anchors))
    health = monitor.report()
    assert fired(monitor) == [("fall", "opening")]
    assert (health.anchors.accuracy, health.baseline_anchors.accuracy) == (0.94, 1)
    assert {(e.earlier_reasons, e.reasons) for e in health.alarms[0].evidence} == {
        (("Looks right.",), ("Looks wrong.",))
    }


def test_anchors_that_the_baseline_missed_too_are_no_fall():
    anchors, judge = make_anchors(), Judge(misses("a1", "a2", "a3"))
    assert opened(anchors, judge, baseline=baseline_of(anchors, judge)).report().sound


def test_one_lost_anchor_of_fifty_is_listed_but_does_not_quarantine():
    anchors = make_anchors()
    health = opened(anchors, Judge(misses("a1")), baseline=baseline_of(anchors)).report()
    assert health.sound
    assert {evidence.subject for evidence in health.missed} == {"a1"}


def test_renamed_anchors_are_still_compared():
    baseline = baseline_of(make_anchors())
    renamed = [a.model_copy(update={"id": f"new-{a.id}"}) for a in make_anchors()]
    judge = Judge(misses("new-a1", "new-a2", "new-a3"))
    assert fired(opened(renamed, judge, baseline=baseline)) == [("fall", "opening")]


@pytest.mark.parametrize("approved", [True, False])
def test_anchors_added_after_an_approval_are_reported_but_not_counted(approved):
    baseline = baseline_of(make_anchors(20), approved=approved)
    added = make_anchors(10, critical=[20], start=20)
    judge = Judge(misses(*(anchor.id for anchor in added)))
    health = run_batch(make_anchors(20) + added, judge, baseline, pairs=200)[0].report()
    assert health.sound == approved
    if approved:
        assert health.uncounted == tuple(anchor.id for anchor in added)
        assert (health.anchors.accuracy, health.uncounted_score.accuracy) == (1, 0)


def test_editing_every_approved_anchor_cannot_switch_the_checks_off():
    baseline = baseline_of(make_anchors(5), approved=True)
    edited = [anchor.model_copy(update={"task": "Edited."}) for anchor in make_anchors(5)]
    assert fired(opened(edited, Judge(), baseline=baseline)) == [("no_anchors", "opening")]


def test_confidence_alone_only_warns():
    anchors = make_anchors()
    health = opened(anchors, Judge(confidence=0.2), baseline=baseline_of(anchors)).report()
    assert health.sound
    assert health.warnings == ("Mean confidence on known answers is 0.20, against 0.80 before.",)


def test_outage_is_not_drift():
    def outage(_):
        raise StoppedError("The server is down.")

    monitor = make_monitor(make_anchors())
    with pytest.raises(StoppedError):
        monitor.open(outage)
    assert not monitor.report().alarms
    assert not monitor.report().sound


def test_baseline_survives_a_json_file():
    baseline = baseline_of(make_anchors())
    assert baseline.sample
    assert Baseline.model_validate_json(baseline.model_dump_json()) == baseline
