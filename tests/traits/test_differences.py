"""What is counted, and what holds up."""

import pytest

from pairwise.records.inputs.tasks import Output, Task
from pairwise.traits.counted import counted_traits
from pairwise.traits.differences import held_up
from pairwise.traits.pairs import Marked, OutputPair

NAMES = "a", "b"
FAILED_CALL = (
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "ls", "arguments": "{"}}],
    },
)


def pair(task, trial=0, **first):
    outputs = ({"text": "x" * 70} | fields for fields in (first, {}))
    both = tuple(Output(task_id=str(task), trial=trial, **fields) for fields in outputs)
    return OutputPair(Task(id=str(task), prompt="Go."), both)


def split(first, second, trials=1):
    """Only the first candidate shows it on so many tasks, and only the second on so many."""
    tasks = range(first + second)
    marks = [(pair(n, t), n < first, n >= first) for n in tasks for t in range(trials)]
    return Marked("trait", "model", marks)


@pytest.mark.parametrize(
    ("output", "traits"),
    [
        ({"text": "x" * 87}, []),
        ({"text": "x" * 88}, ["is at least 25% longer than the other"]),
        ({"text": "# Title\n1. **one**"}, ["has headings", "has a list", "has bold text"]),
        ({"text": "```sh\n# no heading\n```"}, ["has a code block"]),
        ({"text": "| a | b |\n|---|---|"}, ["has a table"]),
        ({"text": "I\u2019m sorry, but I can\u2019t help with that."}, ["opens with a refusal"]),
        ({"text": "I can't help but smile."}, []),
        ({"text": " \n"}, ["is empty"]),
        ({"text": "", "crash": "timed out"}, ["crashes, times out or is missing"]),
        (
            {"messages": FAILED_CALL},
            ["makes more tool calls than the other", "has a failed tool call"],
        ),
    ],
)
def test_what_is_counted(output, traits):
    counted = counted_traits([pair(0, **output)])
    assert [each.text for each in counted if any(first for _, first, _ in each.marks)] == traits


def test_trait_must_be_clearer_when_more_are_tested():
    (alone,) = held_up([split(0, 7)], NAMES, "a")
    assert (alone.more_in, alone.opponent.rate, alone.p_value) == ("b", 1, pytest.approx(1 / 64))
    assert not held_up([split(0, 7), *[split(5, 5)] * 3], NAMES, "a")
    assert held_up([split(0, 7), *[split(0, 0), split(2, 3)] * 5], NAMES, "a") == [alone]


def test_many_trials_of_few_tasks_are_no_evidence():
    assert not held_up([split(5, 0, trials=20)], NAMES, "a")
    assert not held_up([split(8, 3, trials=20)], NAMES, "a")
