import pytest

from pairwise.checks.planted.donors import OutputSample
from pairwise.checks.registry import waivers_for
from pairwise.records.judging.pairs import PARTS, Failure, Side
from tests.checks.fakes import fired, make_monitor, verdict
from tests.checks.planted.subjects import SUBJECTS, Reader, sample, side, text
from tests.judge_server import better

OUTPUTS = sample()


def opened(judge, outputs=OUTPUTS, **options):
    monitor = make_monitor([], outputs=outputs, **options)
    monitor.open(judge)
    return monitor


def statuses(monitor):
    return {found.part: found.status for found in monitor.report().planted}


def without(part):
    return [other for other in PARTS if other != part]


@pytest.mark.parametrize("sums_orders", [False, True])
def test_judge_that_reads_is_cleared_in_the_eight_planned_calls_a_part(sums_orders):
    monitor = opened(judge := Reader(), sums_orders=sums_orders)
    health = monitor.report()
    assert [(p.part, p.calls, p.right) for p in health.planted] == [(p, 8, 8) for p in PARTS]
    opening = [line for line in monitor.plan().checks if line.stage == "opening"]
    assert judge.asked == [question for line in opening for question in line.questions]
    assert sum(question.swapped for question in judge.asked) == (0 if sums_orders else 12)
    assert health.sound
    assert health.claim("reads_outputs").evidence == (
        "caught 8 of 8 planted mistakes in the text, 8 of 8 in the diff, 8 of 8 in the trajectory"
    )


@pytest.mark.parametrize("guesses", [False, True])
@pytest.mark.parametrize("part", PARTS)
def test_judge_that_is_blind_to_a_part_is_quarantined_for_that_part(part, guesses):
    health = opened(Reader(without(part), guesses=guesses)).report()
    (alarm,) = health.alarms
    assert alarm.message.startswith(f"The judge does not read the {part}")
    assert all(each.task and each.a != each.b for each in alarm.evidence)
    assert health.claim("reads_outputs").status == "failed"


@pytest.mark.parametrize("tasks", [4, 20])
@pytest.mark.parametrize(
    "winner",
    [
        lambda pair: "A",
        lambda pair: "tie",
        lambda pair: better(pair.a.size, pair.b.size),
        lambda pair: better(pair.a.readable, pair.b.readable),
    ],
)
def test_judge_that_never_reads_the_task_is_quarantined(winner, tasks):
    monitor = opened(
        lambda asked: [verdict(winner(q.shown)) for q in asked], sample(SUBJECTS[:tasks])
    )
    assert statuses(monitor) == dict.fromkeys(PARTS, "missed")


def test_noise_is_not_blindness():
    for seed in range(60):
        monitor = opened(judge := Reader(noise=0.1, seed=seed))
        assert statuses(monitor) == dict.fromkeys(PARTS, "read")
        assert len(judge.asked) <= monitor.plan().worst_case


def test_part_that_only_the_users_rubric_ignores_is_said_so_and_the_batch_stands():
    monitor = opened(Reader(without("diff"), by_default=PARTS), custom_rubric=True)
    health = monitor.report()
    assert (fired(monitor), statuses(monitor)["diff"]) == ([], "ignored")
    assert health.warnings[0].startswith("This rubric makes the judge ignore the diff")
    assert health.claim("reads_outputs").evidence.endswith("its rubric makes it ignore the diff")


def test_rubric_may_not_ignore_a_required_part():
    judge, settings = Reader(without("diff"), by_default=PARTS), {"required_parts": ["diff"]}
    (alarm,) = opened(judge, custom_rubric=True, settings=settings).report().alarms
    assert "`required_parts`" in alarm.message


def test_rubric_does_not_excuse_a_judge_that_is_blind_without_it_too():
    assert fired(opened(Reader(without("diff")), custom_rubric=True)) == [("planted", "opening")]


def test_rubric_is_no_excuse_if_the_calls_with_the_default_one_fail():
    def judge(asked):
        failure = Failure(kind="unparseable", detail="no JSON")
        return [failure if question.default_rubric else verdict("tie") for question in asked]

    assert statuses(opened(judge, custom_rubric=True)) == dict.fromkeys(PARTS, "missed")


def test_release_waives_only_the_part_that_was_missed():
    waivers = list(waivers_for("j", opened(Reader(without("diff"))).report()))
    health = opened(Reader(without("diff")), waivers=waivers).report()
    assert (health.alarms, health.claim("reads_outputs").status) == ((), "waived")
    (alarm,) = opened(Reader(["text"]), waivers=waivers).report().alarms
    assert alarm.scope == "trajectory"


def test_failed_calls_are_neither_hits_nor_misses():
    monitor = opened(lambda asked: [Failure(kind="rejected", detail="filter")] * len(asked))
    assert (fired(monitor), statuses(monitor)) == ([], dict.fromkeys(PARTS, "not_tested"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outputs": sample(SUBJECTS[:1])}, "at least 4 tasks"),
        ({"outputs": sample(side=lambda *_: Side(text="Same."))}, "all outputs are the same"),
        ({"outputs": sample(side=lambda *_: Side(text=" "))}, "the outputs are empty"),
        ({"outputs": OutputSample()}, "the outputs are empty"),
        ({"max_output_chars": 100}, "too long"),
        ({"settings": {"planted": False}}, "switched off"),
    ],
)
def test_what_cannot_be_tested_is_said_so_with_its_cause_and_costs_nothing(options, cause):
    monitor = opened(judge := Reader(parts=["text"]), **options)
    claim = monitor.report().claim("reads_outputs")
    assert (claim.status, fired(monitor), judge.asked) == ("not_tested", [], [])
    assert cause in claim.evidence


def test_untested_part_is_named_beside_those_that_passed_and_warned_of_if_required():
    outputs = sample(side=lambda s, c: side(s, c).model_copy(update={"text": "Done."}))
    health = opened(Reader(), outputs, settings={"required_parts": ["text"]}).report()
    assert "the text was not tested: all outputs are" in health.claim("reads_outputs").evidence
    assert health.warnings == ("The text is in `required_parts`, but could not be tested.",)


def test_dry_run_counts_planted_pairs_for_outputs_that_do_not_exist_yet():
    stand_ins = OutputSample(sample(side=lambda *_: Side(text="????")).tasks, pending=True)
    lines = make_monitor([], outputs=stand_ins).plan().checks
    assert [(line.name, line.calls) for line in lines[:1]] == [("planted pairs (text)", 8)]


def with_room_for_defects(subject, candidate):
    hunks = f"@@ -1 +1 @@\n-old\n+{subject} = 1\n@@ -9 +9 @@\n-old\n+new\n"
    long = {"text": text(subject) * 8, "diff": f"--- a/{subject}.py\n+++ b/{subject}.py\n{hunks}"}
    return side(subject, candidate).model_copy(update=long)


@pytest.mark.parametrize("notices", [True, False])
def test_subtle_defects_give_a_profile_and_only_warn(notices):
    def judge(asked):
        replies = Reader()(asked)
        whole = [verdict(better(q.shown.a.size, q.shown.b.size)) for q in asked]
        return whole if notices and all(r.winner == "tie" for r in replies) else replies

    health = opened(judge, sample(side=with_room_for_defects)).report()
    calls, right = (4, 4) if notices else (16, 0)
    assert [tuple(dict(found).values()) for found in health.defects] == [
        ("answer cut short", calls, right),
        ("dropped hunk", calls, right),
    ]
    assert health.sound
    assert len(health.warnings) == (0 if notices else 2)
