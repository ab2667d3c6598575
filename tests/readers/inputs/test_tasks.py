import pytest

from pairwise.readers.inputs.tasks import read_tasks
from pairwise.records.inputs.tasks import TaskFile
from tests.readers.projects import TASKS, refusal, write
from tests.shared_data import shared_data


def tasks_of(folder, rows, **settings):
    write(folder / "t.jsonl", rows)
    return list(read_tasks(TaskFile(path="t.jsonl", **settings), folder).chosen.values())


@pytest.mark.parametrize(
    ("id", "prompt"),
    [("task_id", "instruction"), ("Question ID", "Question"), ("uid", "input"), ("id", "text")],
)
def test_usual_column_names_work_unaided(tmp_path, id, prompt):
    [task] = tasks_of(tmp_path, [{id: 7, prompt: "Q", "tags": "a, b"}])
    assert (task.id, task.prompt, task.tags) == ("7", "Q", ("a", "b"))


def test_two_readings_are_refused_until_columns_settle_them(tmp_path):
    rows = [{"instruction": "Translate", "input": "chat", "Key": "k"}]
    assert "columns: {prompt: instruction}" in refusal(tasks_of, tmp_path, rows)
    [task] = tasks_of(tmp_path, rows, columns={"prompt": ["instruction", "input"], "id": "key"})
    assert (task.id, task.prompt) == ("k", "Translate\n\nchat")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"id": 7, "prompt": "a"}, {"id": "7", "prompt": "b"}], "is a duplicate of line 1"),
        ([{"prompt": "a"}, {"prompt": "a "}], "the file has no ids"),
        ([*TASKS, {"prompt": "a"}], "line 3: the task has no id"),
        ([{"prompt": "a"}, *TASKS], "line 1: the task has no id"),
        ([{"id": 1, "prompt": " "}], "the prompt is empty"),
        ([{"id": 1, "query": "a"}], "no column for `prompt`; it has id, query"),
        ([{"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}], "an image"),
        ([], "has no tasks"),
    ],
)
def test_faulty_tasks_are_refused(tmp_path, rows, words):
    assert words in refusal(tasks_of, tmp_path, rows)


def test_a_mapped_column_that_is_not_there_is_refused(tmp_path):
    assert "no column `gold`" in refusal(tasks_of, tmp_path, TASKS, columns={"reference": "gold"})


def test_a_conversation_is_kept_as_turns_and_as_text_without_its_answer(tmp_path):
    said = [("user", "Hi"), ("assistant", "Hello"), ("user", "Sum?"), ("assistant", "42")]
    [task] = tasks_of(tmp_path, [{"messages": [{"role": r, "content": c} for r, c in said]}])
    assert [(turn.role, turn.content) for turn in task.turns] == said[:3]
    assert task.prompt == "User: Hi\n\nAssistant: Hello\n\nUser: Sum?"


def test_a_sample_does_not_depend_on_the_order_of_rows(tmp_path):
    rows = [{"id": n, "prompt": f"Q{n}"} for n in range(50)]
    drawn = tasks_of(tmp_path, rows, sample=5)
    assert len(drawn) == 5
    assert tasks_of(tmp_path, rows[::-1], sample=5) == drawn[::-1]


def test_mt_bench_loads_with_both_turns():
    tasks = read_tasks("question.jsonl", shared_data("mt_bench")).chosen
    assert [len(task.turns) for task in tasks.values()] == [2] * 80
    assert tasks["101"].reference.startswith("Turn 1: ")
