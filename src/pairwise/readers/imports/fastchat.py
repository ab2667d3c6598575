"""MT-Bench's and Arena-Hard's questions and answers. The second grew out of the first."""

from typing import Any

from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered, Shape, shaped
from pairwise.readers.inputs.conversations import by_turn, text_of

_ERRORS = ("$ERROR$", "ERROR")
"""What stands for an answer when an API or a local model fails."""


class _Choice(Shape):
    turns: list[Any]


class _Answer(Shape):
    choices: list[_Choice] = []  # noqa: RUF012
    messages: list[dict[str, Any]] = []  # noqa: RUF012

    def trials(self) -> list[list[Any]]:
        said = [message for message in self.messages if message.get("role") == "assistant"]
        return [choice.turns for choice in self.choices] or [said]


def gather(gathered: Gathered) -> None:
    gathered.read_task_files("the benchmark's question.jsonl")
    for source in gathered.files("outputs"):
        are_references = source.path.absolute().parent.name == "reference_answer"
        for row in read_rows(source.path):
            task = row.label("uid") or row.label("question_id") or ""
            trials = [_text(turns) for turns in shaped(_Answer, row.values, row.place).trials()]
            if are_references:
                _set_reference(gathered, task, trials[0], source.shown)
                continue
            run = gathered.run(row.label("model") or row.label("model_id"), source)
            for trial, text in enumerate(trials):
                if text is None:
                    run.errors[task, trial] = "the answer is null, or marked as an error"
                else:
                    run.add(row.place, task_id=task, trial=trial, text=text)


def _text(turns: list[Any]) -> str | None:
    contents = [turn.get("content") if isinstance(turn, dict) else turn for turn in turns]
    texts = [text_of(content) for content in contents]
    if not texts or None in contents or any(text in _ERRORS for text in texts):
        return None
    return texts[0] if len(texts) == 1 else by_turn(texts)


def _set_reference(gathered: Gathered, task: str, text: str | None, shown: str) -> None:
    if text and task in gathered.tasks:
        gathered.tasks[task] = gathered.tasks[task].model_copy(update={"reference": text})
        gathered.tally(f"{shown} gives the reference of {{}}, and is no candidate", "task", task)
    else:
        gathered.tally(f"{shown}: left out {{}} with an error or no task", "reference", task)
