"""Only a model's answer is imported as one, and only a grader's verdict as a check."""

import pytest

from pairwise.readers.inputs.tournament import load_inputs
from tests.readers.imports.samples import (
    TOOLS,
    inspect_log,
    inspect_sample,
    promptfoo_row,
    zstandard_archive,
)
from tests.readers.imports.test_tools import imported
from tests.readers.projects import refusal

OUTAGE = {"pass": False, "reason": "Rate limit", "metadata": {"graderError": True}}
UNMARKED = {"pass": False, "reason": "API error: 429", "assertion": {"type": "llm-rubric"}}
WRONG = {"pass": False, "reason": "API error in the output", "assertion": {"type": "javascript"}}


def promptfoo(folder, *rows):
    other = promptfoo_row("other", 0, "Fine")
    return imported(folder, {"out.json": [{"results": {"version": 3, "results": [*rows, other]}}]})


def inspect(folder, *samples):
    other = inspect_log("other", [inspect_sample(0, "Fine")])
    return imported(folder, {"m.json": [inspect_log("m", samples)], "other.json": [other]})


def outputs(result, name="m"):
    return load_inputs(result.tournament).outputs[name]


@pytest.mark.parametrize(
    ("parts", "checks"),
    [
        ([OUTAGE], {}),
        ([UNMARKED, {"pass": True}], {}),
        ([{"pass": False, "componentResults": [OUTAGE]}], {}),
        ([WRONG], {"assertions": False}),
        ([OUTAGE, WRONG], {"assertions": False}),
    ],
)
def test_a_graders_outage_is_no_failed_check(tmp_path, parts, checks):
    grading = {"pass": False, "componentResults": parts}
    result = promptfoo(tmp_path, promptfoo_row("m", 0, "A", success=False, gradingResult=grading))
    assert outputs(result)[0].checks == checks
    assert ("m: no check for 1 row whose grader failed" in " ".join(result.notes)) == (not checks)


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ("Thinking: Hm.\n\nYes.", "Yes."),
        (
            "Thinking: Hm.\n\nOr?\nSignature: Ab1=\n\nRedacted Thinking: Cd\n\nYes.\n\nSo.",
            "Yes.\n\nSo.",
        ),
        ("<think>Hm.\n\nOr?</think>\nYes.", "Yes."),
        ("Hm.\n</think>\n\nYes.", "Yes."),
        ("<thinking>Hm, never closed", ""),
    ],
)
def test_reasoning_before_an_answer_is_left_out_with_a_note(tmp_path, output, answer):
    result = promptfoo(tmp_path, promptfoo_row("m", 0, output))
    assert outputs(result)[0].text == answer
    assert "m: left out the reasoning before 1 answer" in " ".join(result.notes)


@pytest.mark.parametrize("output", ["Thinking: Hm.\n\nYes.", "<thinking>Hm.</thinking>Yes."])
def test_reasoning_that_the_prompt_asks_for_is_part_of_the_answer(tmp_path, output):
    prompt = {"raw": "Start with Thinking: or <thinking>.", "label": "Translate {{word}}"}
    result = promptfoo(tmp_path, promptfoo_row("m", 0, output, prompt=prompt))
    assert outputs(result)[0].text == output


def test_thinking_without_a_marked_end_is_not_guessed_at(tmp_path):
    text = "Thinking: Hm.\n\nOr?\n\nYes."
    raw = {"output": text, "raw": {"choices": [{"message": {"content": "Yes."}}]}}
    result = promptfoo(
        tmp_path, promptfoo_row("m", 0, "", response=raw), promptfoo_row("m", 1, text)
    )
    assert [output.text for output in outputs(result)] == ["Yes."]
    assert "`showThinking: false`. Left out 1 output" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("variables", "prompts", "tasks"),
    [
        ({"key": "[REDACTED]"}, ["One", "Two", "Three"], 3),
        ({"key": "[REDACTED]"}, ["Use [REDACTED]"] * 3, 3),
        ({}, ["One", "Two", "One"], 2),
        ({"key": "[REDACTED]"}, ["One"] * 3, 1),
    ],
)
def test_tests_with_hidden_variables_stay_apart_and_repeats_together(
    tmp_path, variables, prompts, tasks
):
    rows = [
        promptfoo_row(model, number, f"{number}", vars=variables, prompt={"raw": prompt})
        for number, prompt in enumerate(prompts)
        for model in ("m", "n")
    ]
    result = imported(tmp_path, {"out.jsonl": rows})
    assert result.tasks == tasks
    assert len(outputs(result)) == 3
    assert outputs(result) == outputs(result, "n")


@pytest.mark.parametrize(
    "row",
    [
        promptfoo_row("m", 0, "[output stripped]"),
        promptfoo_row("m", 0, "A", prompt={"raw": "[prompt stripped]"}),
    ],
)
def test_stripped_results_are_refused(tmp_path, row):
    assert "without PROMPTFOO_STRIP_" in refusal(promptfoo, tmp_path, row)


def test_partial_credit_is_no_fail_and_yes_and_no_are_scores(tmp_path):
    scores = {"C": True, "Yes": True, 1: True, "I": False, "N": False, "no": False}
    scores |= {"P": None, 0.5: None}
    samples = [inspect_sample(n, "A", scores={"qa": {"value": v}}) for n, v in enumerate(scores)]
    result = inspect(tmp_path, *samples)
    assert [output.checks.get("qa") for output in outputs(result)] == [*scores.values()]
    assert "no check for 2 outputs with partial credit" in " ".join(result.notes)


def test_a_providers_refusal_is_no_answer_but_a_cut_answer_is_one(tmp_path):
    reasons = "stop", "max_tokens", "model_length", "content_filter"
    samples = [inspect_sample(n, reason) for n, reason in enumerate(reasons)]
    for sample, reason in zip(samples, reasons, strict=True):
        sample["output"]["choices"][0]["stop_reason"] = reason
    result = inspect(tmp_path, *samples)
    assert [output.text for output in outputs(result)] == ["stop", "max_tokens"]
    assert result.candidates[0].errors == 2


def test_half_an_emoji_in_an_archive_is_replaced_and_noted(tmp_path):
    log = inspect_log("m", [inspect_sample(1, "Hi \ud83d")])
    zstandard_archive(tmp_path / "theirs" / "m.eval", log)
    result = imported(tmp_path, TOOLS["inspect"])
    assert outputs(result)[0].text == "Hi \ufffd"
    assert "m.eval: half of a character" in " ".join(result.notes)


def test_a_trial_without_a_reward_is_not_failed(tmp_path):
    files = TOOLS["tau-bench"]
    result = imported(tmp_path, files | {"one.json": [files["one.json"][0] | {"reward": None}]})
    assert outputs(result, "one")[0].checks == {}
