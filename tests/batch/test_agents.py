import json
import sys
import threading

import pytest

from tests.judge_server import JudgeServer, Response, better, by_quality, verdict
from tests.shared_data import shared_data

AGENT = """
import json, os, pathlib, sys
task = json.load(sys.stdin)
with open(sys.argv[1], "a") as log:
    print(task["id"], task["trial"], os.environ["HOME"], file=log)
if task["id"] == sys.argv[3]:
    sys.exit("boom")
pathlib.Path("answer.txt").write_text(sys.argv[2] + "\\n")
print("quality", sys.argv[2])
"""


def agent(arena, name, quality, crash_on="", **more):
    (arena.folder / "agent.py").write_text(AGENT)
    command = [
        sys.executable,
        "agent.py",
        str(arena.folder / f"{name}.log"),
        str(quality),
        crash_on,
    ]
    return {"name": name, "command": command, "files": ["agent.py"], **more}


def runs(arena, name):
    return (arena.folder / f"{name}.log").read_text().splitlines()


def test_crash_fails_only_its_task_and_commands_get_the_real_home(arena):
    arena.field({}, tasks=4)
    arena.settings["candidates"] = [agent(arena, "v1", 3), agent(arena, "v2", 7, crash_on="t1")]
    arena.settings["trials"] = 2
    result = arena.run()
    assert (result.pairs.judged, result.pairs.decided_by_verifier) == (6, 2)
    assert [(s.candidate, s.wins) for s in result.ranking] == [("v2", 6), ("v1", 2)]
    assert result.candidates[1].verifiers.verifiers["no_crash"].failed == 2
    assert result.candidates[1].median_seconds > 0
    assert {line.split()[2] for line in runs(arena, "v1")} == {str(arena.folder.home())}
    assert "+7" in {line for s in arena.pair_calls for line in s.block("diff_A").splitlines()}


def test_commands_outputs_are_reused_only_under_a_version(arena):
    arena.field({}, tasks=3)
    arena.settings["candidates"] = [agent(arena, "v1", 3, version="1"), agent(arena, "v2", 7)]
    arena.run()
    arena.judge["rubric"] = "Prefer quality."
    arena.run()
    assert (len(runs(arena, "v1")), len(runs(arena, "v2"))) == (3, 6)
    arena.run(fresh=True)
    assert len(runs(arena, "v1")) == 6


def test_command_verifier_overrules_the_judge_whose_conflicts_are_reported(arena):
    arena.field({}, tasks=4)
    arena.settings["candidates"] = [agent(arena, "v1", 3), agent(arena, "v2", 7)]
    arena.settings["verifiers"] = [{"name": "tests", "command": ["grep", "-q", "3", "answer.txt"]}]
    result = arena.run()
    assert [(s.candidate, s.wins) for s in result.ranking] == [("v1", 4), ("v2", 0)]
    assert (result.verifier_conflicts.sampled, result.verifier_conflicts.conflicts) == (4, 4)
    assert not any("verifier_evidence" in seen.user for seen in arena.pair_calls)


def test_verifier_that_breaks_fails_no_candidate(arena):
    arena.settings["verifiers"] = [{"command": ["sh", "-c", "no-such-program"]}]
    result = arena.run()
    assert (result.status, result.pairs.failed, result.pairs.decided_by_verifier) == (
        "incomplete",
        30,
        0,
    )
    assert "Verifiers broke 30 times" in " ".join(result.warnings)


def test_secret_is_masked_before_it_is_stored_or_judged(arena):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    arena.add("leaky", 9, lambda n: {"output": f"quality 9, use {secret}"})
    arena.settings["verifiers"] = ["secrets"]
    result = arena.run()
    assert result.ranking[-1].candidate == "leaky"
    assert any("quality 9, use" in seen.user for seen in arena.pair_calls)
    assert not any(secret in seen.user for seen in arena.server.requests)
    assert not any(secret.encode() in path.read_bytes() for path in arena.folder.glob("store.db*"))


def test_prompts_are_compared_and_an_outage_is_not_the_candidates_fault(arena):
    def answer(seen):
        return Response({}, 503) if "task 3" in seen.user else seen.user.partition(":")[0]

    with JudgeServer(answer) as model:
        shared = {"provider": "openai", "model": "m", "base_url": model.url, "retries": 0}
        shared["price"] = {"input": 1, "output": 1}
        arena.settings["candidates"] = [
            {"name": "plain", "template": "quality 3: {{ prompt }}", **shared},
            {"name": "careful", "template": "quality 7: {{ prompt }}", **shared},
        ]
        result = arena.run()
        assert result.status == "incomplete"
        assert 'Candidate "plain" could not be reached' in result.reasons[0]

        model.reply = lambda seen: seen.user.partition(":")[0]
        result = arena.resume()
        assert [(s.candidate, s.wins) for s in result.ranking] == [("careful", 10), ("plain", 0)]
        assert result.spend.cost == pytest.approx(sum(10 * c.mean_cost for c in result.candidates))
        assert len(model.requests) == 21

        arena.judge["rubric"] = "Prefer quality."
        assert (arena.run().status, len(model.requests)) == ("trusted", 21)


def test_tasks_that_a_model_never_answers_can_be_accepted_and_errors_are_no_answers(arena):
    all_asked = threading.Event()

    def answer(seen):
        if len(model.requests) >= 10:
            all_asked.set()
        if seen.user.endswith(("1", "2", "3")):
            all_asked.wait(30)  # Three failures in a row, with tasks still untried, are an outage.
            return Response({}, 500)
        return Response({"error": {"code": "content_filter"}}, 400) if "4" in seen.user else "Fine."

    with JudgeServer(answer) as model:
        live = {"provider": "openai", "model": "m", "base_url": model.url, "retries": 0}
        arena.settings["candidates"].append({"name": "live", "concurrency": 16, **live})
        assert "--accept-failures" in arena.run().reasons[0]
        result = arena.resume(accept_failures=True, reason="three tasks break it")
    assert result.status == "trusted"
    assert "live has 7 of 10 outputs" in " ".join(result.warnings)
    assert result.candidates[-1].verifiers.verifiers["no_crash"].failed == 1


def test_twin_models_each_get_samples_of_their_own(arena):
    with JudgeServer(lambda _: "Fine.") as model:
        live = {"provider": "openai", "model": "m", "base_url": model.url}
        arena.settings["candidates"] = [{"name": name, **live} for name in ("a", "also-a")]
        arena.run()
    assert len(model.requests) == 20


def test_criterion_without_enough_grades_leaves_the_batch_incomplete(arena):
    arena.settings["criteria"] = [{"name": "faithful", "rubric": "It is faithful."}]
    assert arena.run().reasons[0].startswith('Criterion "faithful" has 0 of 10 grades')


def test_endpoint_is_a_candidate(arena):
    with JudgeServer(lambda seen: Response({"output": f"quality 9 {seen.body['id']}"})) as endpoint:
        arena.settings["candidates"].append({"name": "service", "url": endpoint.url})
        assert arena.run().ranking[0].candidate == "service"


def test_criteria_are_graded_per_output_and_per_step_and_start_uncalibrated(arena):
    def call(number):
        function = {"name": "search", "arguments": "{}"}
        return [
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": "nothing"},
        ]

    def reply(seen):
        if not (output := seen.block("output")):
            return by_quality(seen)
        bad = "quality 2" in output or "The same call" in output
        return json.dumps({"grade": "fail" if bad else "pass", "confidence": 1, "reasons": []})

    arena.add("looping", 6, lambda n: {"messages": call(1) + call(2)})
    arena.settings["criteria"] = [
        {"name": "faithful", "rubric": "It is faithful."},
        {"name": "needed", "per": "step"},
    ]
    arena.server.reply = reply
    plan, result = arena.dry_run(), arena.run()
    assert [c.criteria["faithful"].passed for c in result.candidates] == [10, 10, 0, 10]
    looping = result.candidates[-1]
    assert (looping.criteria["needed"].passed, looping.criteria["needed"].failed) == (10, 10)
    assert not looping.criteria["needed"].calibrated
    assert looping.trajectories.unnecessary_calls == 10
    assert result.spend.calls == plan.calls


def swe_bench_runs():
    root = shared_data("swe_bench_lite")
    for run in sorted(path for path in root.iterdir() if path.is_dir()):
        results = next(run.glob("re*.json"), None)
        listed = {
            "results": str(root / "resolved_submissions.json.gz"),
            "results_name": "20241117_moatless_claude-3.5-sonnet-20241022",
        }
        yield {
            "name": run.name,
            "outputs": str(next(run.glob("*pred*"))),
            "missing": "lose",
            "duplicates": "last",
            **({"results": str(results)} if results else listed),
        }


def test_no_unresolved_patch_beats_a_resolved_one_under_a_judge_that_likes_length(arena):
    from pairwise.store.store import open_store

    def longer(seen):
        a, b = seen.block("diff_A"), seen.block("diff_B")
        return verdict(better(len(a), len(b))) if a or b else by_quality(seen)

    tasks = shared_data("swe_bench_lite/princeton-nlp-SWE-bench_Lite-test.json.gz")
    arena.settings.update(tasks=str(tasks), candidates=list(swe_bench_runs()))
    arena.server.reply = longer
    assert "does not read the diff" in arena.run().reasons[0]
    arena.settings["calibration"] = {"planted": False}
    result = arena.run()
    assert result.status == "trusted"
    resolved = [c.verifiers.verifiers["resolved"].passed for c in result.candidates]
    assert sorted(resolved) == [54, 54, 57, 70, 80, 115]
    assert result.pairs.both_failed / result.pairs.planned == pytest.approx(0.67, abs=0.01)
    assert 0 < result.verifier_conflicts.conflicts < result.verifier_conflicts.sampled

    with open_store(arena.store) as store:
        passed = {
            (item.candidate, item.output.task_id): item.output.checks["resolved"]
            for item in store.outputs.of(result.batch)
        }
        for outcome in store.batches.outcomes(result.batch):
            left, right = passed[outcome.left, outcome.task], passed[outcome.right, outcome.task]
            assert left == right or outcome.score == left
