"""The manual's command for each folder of public data gives the counts in its SOURCE.md."""

import json
import re

import pytest

from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.tournament import load_inputs
from tests.manual import Manual
from tests.shared_data import shared_data


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("imports"), {"$DATA": shared_data(".")}
    with Manual("docs/guides/import-export.md", folder, replace=data) as manual:
        manual.follow()
    return manual


def inputs(followed, name):
    return load_inputs(followed.folder / name / "tournament.yaml")


def passed(followed, name, check):
    return [
        (sum(o.checks[check] for o in outputs if check in o.checks), len(outputs))
        for outputs in inputs(followed, name).outputs.values()
    ]


def test_every_folder_has_a_command(followed):
    folders = {path.parent.name for path in shared_data(".").glob("*/SOURCE.md")}
    assert {re.search(r"\$DATA/(\w+)", command)[1] for command, _ in followed.ran} == folders


def test_alpaca_eval_has_every_output_at_its_published_length(followed):
    found = inputs(followed, "alpaca")
    lengths = [sum(len(o.text) for o in each) // 805 for each in found.outputs.values()]
    assert len(found.tasks) == 805
    assert sorted(lengths) == [396, 431, 796, 1058, 1096, 2049, 2155]


def test_arena_hard_answers_are_joined_on_their_ids(followed):
    found = inputs(followed, "arena")
    assert [len(outputs) for outputs in found.outputs.values()] == [500] * 3
    assert not any(o.text.startswith('{"answer"') for o in found.outputs["gpt-4-0314"])


def test_inspect_logs_have_their_headers_accuracies(followed):
    shown = re.findall(r"(?:match|includes) (\d+/\d+)", followed.output("inspect_ai"))
    assert shown == ["8/10", "1/1", "2/3", "0/1", "3/4"]


def test_llmbar_gives_anchors_and_each_judges_counts(followed):
    assert len(read_anchors("llmbar/pairs.jsonl", followed.folder)) == 419
    said = " ".join(followed.output("llmbar").split())
    assert "GPTInst 92, GPTOut 47, Manual 46, Neighbor 134, Natural 100" in said
    assert "GPT-4-Vanilla: right as listed 347, swapped 361, in both orders 339" in said
    assert "swapped 300, in both orders 235, without a verdict 8" in said


def test_mt_bench_keeps_both_turns_of_each_question(followed):
    lines = (followed.folder / "mt-bench/tasks.jsonl").read_text().splitlines()
    assert [len(json.loads(line)["messages"]) for line in lines] == [2] * 80


def test_promptfoo_has_its_successes(followed):
    counts = passed(followed, "promptfoo", "assertions")
    assert tuple(map(sum, zip(*counts, strict=True))) == (8 + 8 + 10, 8 + 16 + 10)


def test_swe_bench_runs_have_their_resolved_counts(followed):
    counts = passed(followed, "swe", "resolved")
    assert counts == [(resolved, 300) for resolved in (54, 70, 80, 115, 54, 57)]


def test_tau_bench_has_its_rewards(followed):
    assert sum(rewarded for rewarded, _ in passed(followed, "tau", "reward")) == 84


def test_llmfao_is_ranked_whole(followed):
    assert "8,931" in followed.output("llmfao")
