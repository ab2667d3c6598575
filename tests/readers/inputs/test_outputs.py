import pytest

from tests.readers.projects import OUTPUTS, TASKS, load, refusal, write
from tests.shared_data import shared_data


def first_output(folder, v1=None, **cells):
    return load(folder, TASKS[:1], [OUTPUTS[0] | cells], v1).outputs["v1"][0]


def test_a_structured_output_is_json(tmp_path):
    assert first_output(tmp_path, output={"città": [1, None]}).text == '{"città": [1, null]}'


def test_a_spreadsheet_holds_all_that_jsonl_does(tmp_path):
    write(
        tmp_path / "v1.csv",
        "ID;Response;Tests OK;checks.lint;Latency ms;Cost;Messages\n"
        't1; a ;FAILED;yes;1500;$0,25;"[{""role"": ""user""}]"\n',
    )
    output = first_output(tmp_path, {"outputs": "v1.csv", "columns": {"checks": "Tests OK"}})
    assert (output.text, output.seconds, output.cost) == (" a ", 1.5, 0.25)
    assert output.checks == {"tests_ok": False, "lint": True}
    assert output.messages == ({"role": "user"},)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"checks": {"tests": "maybe"}}, 'the check `tests` is "maybe"'),
        ({"checks": {"tests": 0.5}}, "Write true or false"),
        ({"seconds": "1,234"}, "thousands or decimals"),
        ({"cost": -1}, "zero or more"),
        ({"trial": "first"}, "Number trials"),
        ({"messages": ["hi"]}, "list of plain JSON objects"),
        ({"task_id": None}, "names no task"),
    ],
)
def test_a_faulty_cell_is_refused_with_its_line(tmp_path, cells, words):
    message = refusal(first_output, tmp_path, **cells)
    assert "v1.jsonl, line 1" in message
    assert words in message


@pytest.mark.parametrize("rows", [OUTPUTS[:1], [OUTPUTS[0], {"task_id": "t2", "output": None}]])
def test_a_missing_or_null_output_needs_a_decision(tmp_path, rows):
    message = refusal(load, tmp_path, TASKS, rows)
    assert "no output for 1 of 2 tasks (t2)" in message
    assert '`missing: skip` on candidate "v1"' in message
    lost = load(tmp_path, TASKS, rows, {"missing": "lose"})
    assert [output.crash is None for output in lost.outputs["v1"]] == [True, False]
    skipped = load(tmp_path, TASKS, rows, {"missing": "skip"})
    assert [output.task_id for output in skipped.outputs["v1"]] == ["t1"]
    assert "(t2)" in lost.notes[0]
    assert "(t2)" in skipped.notes[0]


def test_a_blank_output_is_an_empty_answer_and_is_noted(tmp_path):
    inputs = load(tmp_path, TASKS, [OUTPUTS[0], {"task_id": "t2", "output": ""}])
    assert inputs.outputs["v1"][1].crash is None
    assert "1 empty output" in inputs.notes[0]


def test_a_file_that_answers_no_task_never_loses_them_all(tmp_path):
    assert "no output for any task" in refusal(load, tmp_path, TASKS, [], {"missing": "lose"})


def test_identical_repeats_are_noted_and_different_ones_need_a_decision(tmp_path):
    assert "1 identical repeat" in load(tmp_path, TASKS, [*OUTPUTS, OUTPUTS[0]]).notes[0]
    rows = [*OUTPUTS, {"task_id": "t1", "output": "again"}]
    assert "line 3 is a duplicate of line 1" in refusal(load, tmp_path, TASKS, rows)
    for kept, text in ("first", "1"), ("last", "again"):
        assert load(tmp_path, TASKS, rows, {"duplicates": kept}).outputs["v1"][0].text == text


def test_outputs_for_unknown_tasks_are_refused_unless_the_tasks_are_a_subset(tmp_path):
    assert "subset: true" in refusal(load, tmp_path, TASKS[:1])
    inputs = load(tmp_path, TASKS[:1], tasks={"path": "tasks.jsonl", "subset": True})
    assert len(inputs.outputs["v1"]) == 1
    assert "left out the outputs for 1 task" in inputs.notes[0]


def test_seven_matches_its_text_but_not_007(tmp_path):
    rows = [{"task_id": 7, "output": "x"}]
    assert load(tmp_path, [{"id": "7", "prompt": "Q"}], rows).outputs["v1"][0].task_id == "7"
    assert "leading zeros" in refusal(load, tmp_path, [{"id": "007", "prompt": "Q"}], rows)


def test_files_without_ids_join_on_the_prompt_in_any_order(tmp_path):
    rows = [{"instruction": "Two?\r\n", "output": "2"}, {"instruction": "One?", "output": "1"}]
    assert [output.text for output in load(tmp_path, TASKS, rows).outputs["v1"]] == ["1", "2"]


def test_ids_that_contradict_the_prompts_are_refused(tmp_path):
    rows = [OUTPUTS[0] | {"prompt": "Two?"}, OUTPUTS[1]]
    assert 'the id "t1" but the prompt of task "t2"' in refusal(load, tmp_path, TASKS, rows)


def test_trials_count_from_zero_and_a_gap_is_a_missing_output(tmp_path):
    rows = [row | {"trial": trial} for row in OUTPUTS for trial in (2, 1)]
    inputs = load(tmp_path, TASKS, rows)
    assert [output.trial for output in inputs.outputs["v1"]] == [0, 1, 0, 1]
    assert '"v1" has 2 trials a task and "v2" has 1' in inputs.notes[-1]
    assert "1 of 4 trials (t1 trial 2)" in refusal(load, tmp_path, TASKS, rows[1:])


def test_what_is_not_read_or_not_recorded_is_noted(tmp_path):
    rows = [OUTPUTS[0] | {"checks": {"tests": True}}, OUTPUTS[1] | {"check": {}, "latency": 3}]
    notes = "\n".join(load(tmp_path, TASKS, rows).notes)
    assert "did you mean `checks`?" in notes
    assert "`latency` has no unit" in notes
    assert "no result for the check `tests` in 1 output" in notes


def test_alpaca_eval_outputs_serve_as_tasks_without_leaking_an_answer(tmp_path):
    tasks, outputs = (
        str(shared_data(f"alpaca_eval/results/{model}/model_outputs.json.gz"))
        for model in ("alpaca-7b", "claude-2.1")
    )
    inputs = load(tmp_path, v1={"outputs": outputs}, tasks=tasks)
    assert sum(len(output.text) for output in inputs.outputs["v1"]) // 805 == 1096
    assert {task.reference for task in inputs.tasks} == {None}
    sampled = load(tmp_path, v1={"outputs": outputs}, tasks={"path": tasks, "sample": 20})
    assert len(sampled.tasks) == len(sampled.outputs["v1"]) == 20
