import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from pairwise import InputError
from pairwise.api.gates import gate
from pairwise.readers.inputs.tournament import read_tournament
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import Decision
from pairwise.store.store import open_store
from tests.judge_server import Response, by_quality, verdict
from tests.report.batches import applied, calibrate, cli, duel, fails_on, grading, verdicts

NOT_LOWER = {"pass_rate": "not_lower"}
OPEN = "inconclusive"


def test_pass_rates_compare_as_observed_unless_a_confidence_asks_for_a_test(arena):
    duel(arena, fails_on(0, 1, 2), fails_on(0, 1, 3, 4))
    arena.run()
    assert verdicts(
        arena,
        NOT_LOWER,
        NOT_LOWER | {"verifier": "tests", "tolerance": "10%"},
        NOT_LOWER | {"confidence": "95%"},
        {"pass_rate": "60%"},
        {"pass_rate": 0.61},
        {"pass_rate": "60%", "confidence": 0.95},
        {"pass_rate": "5%", "confidence": 0.95},
        {"no_new_failures": "no_crash"},
    ) == ["fail", "pass", OPEN, "pass", "fail", OPEN, "pass", "pass"]
    (new,) = applied(arena, {"no_new_failures": "tests"}).conditions
    assert (new.verdict, new.detail) == ("fail", "New failures on 2 of 10 tasks: t3, t4.")


def test_win_rate_passes_above_its_interval_fails_below_it_and_leaves_out_double_failures(arena):
    both = fails_on(*range(30))
    duel(arena, both, both, tasks=60, qualities=(5, lambda task: 9 if task % 5 else 1))
    arena.run()
    result = applied(arena, *({"win_rate_above": share} for share in ("55%", "75%", "97%")))
    assert [each.verdict for each in result.conditions] == ["pass", OPEN, "fail"]
    first = result.conditions[0]
    assert (first.value, first.both_failed) == (pytest.approx(0.8), 0.5)
    assert "30 of 60 pairs (50%)" in first.detail
    assert result.verdict == "fail"


def test_exit_codes_and_junit_follow_the_verdict(arena, tmp_path):
    arena.field({"main": 5, "up<\x1b&>": 8, "down": 2, "same": 5})
    informing = {"median_seconds": 1, "inform": True}
    arena.settings |= {"incumbent": "main", "gates": [{"win_rate_above": "49%"}, informing]}
    arena.run()
    junit = tmp_path / "out" / "gate.xml"
    everyone = cli(arena, "gate", "--junit", junit, "--json")
    assert everyone.exit_code == 1
    assert json.loads(everyone.stdout)["verdict"] == "fail"
    suite = ElementTree.parse(junit).find("testsuite")
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["7", "1", "1", "3"]
    assert "up<\\x1b&>" in [case.get("classname") for case in suite.iter("testcase")]

    better = cli(arena, "gate", "--candidate", "up<\x1b&>")
    assert (better.exit_code, "\x1b" in better.stdout) == (0, False)
    assert "never checked against people" in better.stdout
    assert cli(arena, "gate", "--candidate", "same").exit_code == 5
    assert cli(arena, "gate", "--candidate", "same", "--inconclusive-exit", 0).exit_code == 0
    assert cli(arena, "gate", "--inconclusive-exit", 0).exit_code == 1
    with pytest.raises(InputError, match='No gate applies to the candidate "main"'):
        gate(store=arena.store, candidates=["main"])


def test_batch_without_gates_is_a_usage_error_and_todays_gates_say_where_they_are_from(arena):
    arena.settings["incumbent"] = "poor"
    arena.run()
    with pytest.raises(InputError, match="no `gates`"):
        gate(store=arena.store)
    with pytest.raises(InputError, match="only `gates` that inform"):
        applied(arena, {"win_rate_above": 0.4, "inform": True})
    today = applied(arena, {"win_rate_above": 0.4, "candidates": "good"})
    assert (today.passed, [each.subject for each in today.conditions]) == (True, ["good"])
    assert str(arena.file) in today.notes[0]

    never_measured = [
        NOT_LOWER,
        {"pass_rate": "1%", "verifier": "tests"},
        {"no_new_failures": "secrets"},
        {"mean_cost": "not_higher"},
        {"p95_seconds": 1000},
        {"retries": 1000},
    ]
    assert set(verdicts(arena, *never_measured)) == {OPEN}
    arena.add("later", 9)
    assert verdicts(arena, {"win_rate_above": 0.4}) == ["pass", "pass", OPEN]


@pytest.mark.parametrize(
    ("reply", "code"), [(verdict("A"), 3), (Response({"error": {"message": "No."}}, 401), 4)]
)
def test_batch_that_is_not_trusted_never_passes(arena, tmp_path, reply, code):
    duel(arena, fails_on(0), fails_on())
    arena.settings["gates"] = [NOT_LOWER]
    arena.server.reply = lambda seen: reply
    arena.run()
    junit = tmp_path / "gate.xml"
    assert cli(arena, "gate", "--inconclusive-exit", 0, "--junit", junit).exit_code == code
    assert ElementTree.parse(junit).find("testsuite").get("errors") == "1"
    assert gate(store=arena.store).conditions == ()


def test_skipped_outputs_and_unrecorded_checks_cannot_earn_a_pass(arena):
    def patchy(task):
        return {"output": None} if task < 3 else {"checks": {"tests": True}} if task > 3 else {}

    duel(arena, fails_on(9), patchy, qualities=(1, 9))
    arena.settings["candidates"][1]["missing"] = "skip"
    arena.run()
    assert verdicts(
        arena,
        NOT_LOWER,
        NOT_LOWER | {"verifier": "tests"},
        {"no_new_failures": "tests"},
        {"win_rate_above": "45%"},
        {"pass_rate": "61%"},
        {"pass_rate": "60%"},
    ) == [OPEN, OPEN, OPEN, OPEN, OPEN, "pass"]


def test_verifier_errors_and_accepted_failures_count_against_a_pass(arena):
    duel(arena, lambda task: {}, lambda task: {}, tasks=4, qualities=(1, 9))
    breaks = ["sh", "-c", 'test "$PAIRWISE_TASK_ID" != t0 || exit 127']
    arena.settings["verifiers"] = [{"name": "tests", "command": breaks}]
    assert arena.run().status == "incomplete"
    assert arena.resume(accept_failures=True, reason="Known.").status == "trusted"
    result = applied(arena, NOT_LOWER, {"no_new_failures": "tests"}, {"win_rate_above": 0.2})
    assert [each.verdict for each in result.conditions] == [OPEN] * 3
    assert "1 score missing" in result.conditions[2].detail


def test_excluded_candidate_does_not_pass(arena):
    arena.settings |= {"incumbent": "poor", "gates": [{"win_rate_above": 0.4}]}
    arena.server.reply = lambda seen: "?" if "answer 1." in seen.user else by_quality(seen)
    arena.judge["retries"] = 0
    arena.run()
    arena.resume(exclude=["fair"], reason="It breaks the judge.")
    good, fair = gate(store=arena.store).conditions
    assert (good.verdict, fair.verdict) == ("pass", OPEN)
    assert "excluded" in fair.detail


def test_adaptive_schedule_gives_a_win_rate_gate_no_evidence(arena):
    arena.field({"good": 8, "poor": 2}, tasks=40)
    arena.settings |= {"incumbent": "poor", "schedule": "adaptive"}
    assert arena.run().status == "trusted"
    with pytest.raises(InputError, match="adaptive"):
        applied(arena, {"win_rate_above": 0.1})
    del arena.settings["schedule"]
    assert verdicts(arena, {"win_rate_above": 0.1}) == [OPEN]


def test_another_kind_of_secret_on_the_same_task_is_new(arena):
    aws, github = "AKIA" + "Q7R2M4X9B3K5T8WZ", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

    def leaks(text):
        return lambda task: {"output": f"Use {text}"} if task == 0 else {}

    duel(arena, leaks(aws), leaks(aws))
    arena.add("worse", 5, leaks(f"{aws} and {github}"))
    arena.settings["verifiers"] = ["secrets"]
    arena.run()
    assert verdicts(arena, {"no_new_failures": "secrets"}) == ["pass", "fail"]


def test_criterion_gates_only_once_calibrated_and_ungraded_outputs_count_against_it(arena):
    duel(arena, lambda task: {}, lambda task: {})
    arena.settings["criteria"] = [{"name": "polite", "rubric": "It is polite."}]
    arena.judge["retries"] = 0
    arena.server.reply = grading(lambda t: None if "answer 1.0" in t else "answer 1.1" not in t)
    assert arena.run().status == "incomplete"
    result = arena.resume(accept_failures=True, reason="One output gets no grade.")
    version = result.candidates[0].criteria["polite"].version
    gates = [
        {"pass_rate": floor, "criterion": "polite"} for floor in (0.8, 0.85, 0.95, "not_lower")
    ]
    assert verdicts(arena, *gates) == [OPEN] * 4
    calibrate(arena, version, criterion="polite")
    assert verdicts(arena, *gates) == ["pass", OPEN, "fail", "fail"]


def test_judge_must_be_approved_and_recently_calibrated(arena):
    version = arena.run().judge.version
    gates = {"judge": "approved"}, {"calibrated_within_days": 30}, {"calibrated_within_days": 7}
    assert verdicts(arena, *gates) == ["fail"] * 3
    calibrate(arena, version, days_ago=10)
    approval = Decision(kind="approve", subject=version, who="a", reason="b", at=datetime.now(UTC))
    with open_store(arena.store) as store:
        store.judges.decide("arena", approval)
    assert verdicts(arena, *gates) == ["pass", "pass", "fail"]
    calibrate(arena, version, agrees=False)
    assert verdicts(arena, *gates) == ["pass", "fail", "fail"]


def test_cost_latency_and_trajectory_figures_gate(arena):
    def run(seconds, calls, cost):
        call = {"id": "c", "type": "function", "function": {"name": "get", "arguments": "{}"}}
        step = [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "x"},
        ]
        return lambda task: {"seconds": seconds, "messages": step * calls, "cost": cost(task)}

    duel(arena, run(2, 1, lambda t: 0.01), run(2.4, 3, lambda t: 0.001 if t else None))
    arena.run()
    assert verdicts(
        arena,
        {"median_seconds": "not higher"},
        {"median_seconds": "not_higher", "tolerance": "20%"},
        {"p95_seconds": "2s"},
        {"tool_calls": 3},
        {"unnecessary_calls": 0},
        {"mean_cost": "$0.05"},
        {"variation": 1},
    ) == ["fail", "pass", "fail", "pass", "fail", OPEN, OPEN]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"pass_rate": "not_lower", "verifier": "tets"}, 'verifier "tets"'),
        ({"pass_rate": 0.9, "criterion": "polite"}, 'criterion "polite"'),
        ({"pass_rate": 0.9, "candidates": ["god"]}, 'candidate "god"'),
        ({"win_rate_above": 0.4, "candidates": "poor"}, "with itself"),
        ({"win_rate_above": 40}, "like 40% or 0.4"),
        ({"win_rate_abov": 0.4}, "Did you mean `win_rate_above`"),
        ({"pass_rate": "lower"}, "`not_lower`"),
        ({"pass_rate": 0.9, "tolerance": 0.1}, "goes with `not_lower`"),
        ({"mean_cost": "not_higher", "tolerance": 20}, "up to 100%"),
        ({"mean_cost": 1, "retries": 1}, "exactly one of"),
        ({"mean_cost": "nan"}, "the most that is allowed"),
    ],
)
def test_mistaken_gate_is_refused_before_any_call(files, typed, words):
    files.settings |= {"incumbent": "poor", "gates": [typed]}
    with pytest.raises(InputError, match=words):
        files.dry_run()
    assert not files.server.requests


def test_comparison_needs_an_incumbent(files):
    files.settings["gates"] = [NOT_LOWER]
    with pytest.raises(InputError, match="needs `incumbent`"):
        files.dry_run()


def test_gates_survive_being_frozen(files):
    typed = [{"retries": 0}, {"pass_rate": "Not Lower"}, {"p95_seconds": "not_higher"}]
    files.settings |= {"incumbent": "poor", "gates": [*typed, {"judge": "Approved"}]}
    tournament = read_tournament(files.write())
    assert Tournament.model_validate_json(tournament.model_dump_json()) == tournament


def test_dry_run_shows_the_margin_that_the_tasks_can_detect(files):
    files.field({"main": 5, "new": 5}, tasks=200)
    files.settings |= {"incumbent": "main", "gates": [{"win_rate_above": "40%"}]}
    (margin,) = files.dry_run().margins
    assert margin.margin == pytest.approx(2.8 * 0.5 / 200**0.5, abs=0.001)
    shown = cli(files, "run", files.file, "--dry-run").stdout
    assert "margin of 10 points" in shown
    assert "about 50%" in shown
