"""Two candidates' outputs side by side, and which of them show a trait."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pairwise.judges.packets import cut_middle
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.pairs import Side
from pairwise.store.store import Store
from pairwise.verifiers.judge_view import side_of


@dataclass(frozen=True)
class OutputPair:
    task: Task
    outputs: tuple[Output, Output]
    score: float | None = None
    """Of the first output. None where the pair has no outcome that may be published."""

    @property
    def answered(self) -> bool:
        return not any(output.crash for output in self.outputs)

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        """Without names, and without what the verifiers found."""
        return side_of(self.outputs[0], ()), side_of(self.outputs[1], ())

    def texts(self, most: int, *, swapped: bool = False) -> tuple[str, str, str]:
        """The task and both outputs, each cut to `most` characters."""
        a, b = (cut_middle(side.readable, most) for side in self.sides[:: -1 if swapped else 1])
        return cut_middle(self.task.prompt, most), a, b


class Marked(NamedTuple):
    """A trait, measured."""

    text: str
    source: Literal["counted", "model"]
    marks: Sequence[tuple[OutputPair, bool, bool]]
    """Whether the first output of each pair shows it, and whether the second does."""


def read_pairs(
    store: Store, batch: str, names: tuple[str, str], *, with_scores: bool
) -> list[OutputPair]:
    """Every trial that both have an output for, with the tasks in a seeded random order.

    The schedule is not consulted: an adaptive one tells which candidates lead.
    """
    inputs = store.batches.inputs(batch)
    tasks = {task.id: task for task in inputs.tasks}
    outputs: dict[str, dict[tuple[str, int], Output]] = {name: {} for name in names}
    for stored in store.outputs.of(batch):
        if stored.candidate in outputs:
            outputs[stored.candidate][stored.output.task_id, stored.output.trial] = stored.output
    stopping = store.batches.result(batch).stopping
    scores = {
        (each.task, each.trial): each.score if each.left == names[0] else 1 - each.score
        for each in (store.outcomes.each(batch) if with_scores else ())
        if each.score is not None and {each.left, each.right} == outputs.keys()
        if stopping is None or stopping.has(each.task)
    }
    first, second = outputs.values()
    shared = sorted(
        first.keys() & second.keys(),
        key=lambda unit: (digest("explain", inputs.tournament.seed, unit[0]), unit[1]),
    )
    return [OutputPair(tasks[u[0]], (first[u], second[u]), scores.get(u)) for u in shared]
