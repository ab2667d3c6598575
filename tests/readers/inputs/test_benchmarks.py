"""SWE-bench's and tau-bench's own files, as `tasks` and `outputs`."""

import json
from collections import Counter
from math import comb

import pytest

from tests.readers.projects import TASKS, load, refusal, write
from tests.shared_data import shared_data

RUNS = {
    "20240402_sweagent_gpt4": 54,
    "auto-code-rover-run-1": 54,
    "auto-code-rover-run-2": 57,
    "20240609_moatless_gpt4o": 70,
    "20240623_moatless_claude-3.5-sonnet": 80,
    "20241117_moatless_claude_3_5_sonnet_20241022": 115,
}
PATCHES = [{"instance_id": "t1", "model_patch": "+x"}, {"instance_id": "t2", "model_patch": None}]


def with_results(folder, results, **settings):
    write(folder / "results.json", json.dumps(results))
    return load(folder, TASKS, PATCHES, {"results": "results.json"} | settings)


def test_six_swe_bench_runs_show_their_published_counts(tmp_path):
    data = shared_data("swe_bench_lite")
    candidates = [
        {
            "name": run,
            "outputs": str(next((data / run).glob("*.jsonl*"))),
            "results": str(
                next((data / run).glob("*.json"), data / "resolved_submissions.json.gz")
            ),
            "missing": "lose",
        }
        for run in RUNS
    ]
    candidates[0]["duplicates"] = "last"
    candidates[-1]["results_name"] = "20241117_moatless_claude-3.5-sonnet-20241022"
    tasks = str(data / "princeton-nlp-SWE-bench_Lite-test.json.gz")
    inputs = load(tmp_path, tasks=tasks, candidates=candidates)
    for run, resolved in RUNS.items():
        results = Counter(output.checks["resolved"] for output in inputs.outputs[run])
        assert results == {True: resolved, False: 300 - resolved}


def test_swe_bench_answers_stay_out_of_tasks(tmp_path):
    answers = dict.fromkeys(["patch", "test_patch", "hints_text", "FAIL_TO_PASS"], "GOLD")
    tasks = [{"instance_id": id, "problem_statement": "Fix"} | answers for id in ("t1", "t2")]
    assert "GOLD" not in load(tmp_path, tasks, PATCHES).model_dump_json()


@pytest.mark.parametrize(
    "results",
    [
        {"resolved": ["t1"]},
        {"schema_version": 2, "resolved_instances": 1, "resolved_ids": ["t1"]},
        {"t1": {"resolved": True}, "t2": {"resolved": False}},
        {"t1": {"resolved_submissions": ["v1"]}, "t2": {"resolved_submissions": ["other"]}},
    ],
)
def test_each_form_of_results_becomes_a_check(tmp_path, results):
    outputs = with_results(tmp_path, results).outputs["v1"]
    assert [(o.diff, o.checks["resolved"]) for o in outputs] == [("+x", True), ("", False)]


@pytest.mark.parametrize(
    ("results", "words"),
    [
        ({"resolved": ["t2"]}, "has no patch (t2)"),
        ({"resolved": ["other"]}, "names none of the tasks"),
        ({"t1": {"resolved_submissions": ["v1-final"]}}, "such as v1-final"),
        ({"score": 1}, "not a SWE-bench results file"),
    ],
)
def test_results_of_another_run_are_refused(tmp_path, results, words):
    assert words in refusal(with_results, tmp_path, results)


def test_tau_bench_gives_its_published_pass_rates_without_its_answers(tmp_path):
    path = str(shared_data("tau_bench/gpt-4o-airline.json.gz"))
    inputs = load(tmp_path, v1={"outputs": path}, tasks=path)
    outputs = inputs.outputs["v1"]
    passes = Counter(output.task_id for output in outputs if output.checks["reward"])
    rates = [sum(comb(n, k) / comb(4, k) for n in passes.values()) / 50 for k in (1, 2, 3, 4)]
    assert rates == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert all(output.messages and output.text for output in outputs)
    assert inputs.tasks[0].prompt.startswith("You are mia_li_3668.")
    frozen = inputs.model_dump_json()
    assert "gt_data_hash" not in frozen
    assert '"kwargs"' not in frozen


def test_a_tau_bench_trial_that_broke_is_a_failed_trial(tmp_path):
    broke = {"task_id": 0, "trial": 0, "reward": 0.0, "info": {"error": "timeout"}, "traj": []}
    said = [{"role": "assistant", "content": "Done"}]
    ran = broke | {
        "trial": 1,
        "reward": 1.0,
        "info": {"task": {"instruction": "Fly"}},
        "traj": said,
    }
    outputs = load(tmp_path, [broke, ran], [broke, ran]).outputs["v1"]
    assert [output.checks["reward"] for output in outputs] == [False, True]
