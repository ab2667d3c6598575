"""Take tasks in a random order, and look at the results at a few sizes that are fixed beforehand.

The looks share each interval's risk, so an interval holds at all of them at once, and therefore
wherever a batch stops and for whatever reason. docs/methods/stopping.md has the method.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from pairwise.records.results.stopping import Look, Stopping, place_of

ALL_TASKS = ""
"""Stands for every task, where a tag would stand for its own."""

FIRST_LOOK, GROWTH = 30, 1.5
FIRST_JOB_LOOK, JOB_GROWTH, MOST_JOB_ROUNDS = 100, 3, 4
"""A round of provider jobs can take a day."""
LAST_LOOK_SHARE = 0.5
"""So that a batch which never stops has intervals nearly as narrow as if it could not."""


def look_sizes(tasks: int, *, in_jobs: bool) -> tuple[int, ...]:
    """The tasks judged by each look. None comes so late that stopping there would save little."""
    size: float = FIRST_LOOK
    growth: float = GROWTH
    if in_jobs:
        size = max(min(FIRST_JOB_LOOK, tasks / JOB_GROWTH), FIRST_LOOK)
        growth = max(JOB_GROWTH, (tasks / size) ** (1 / (MOST_JOB_ROUNDS - 1)))
    sizes = []
    while size * GROWTH <= tasks:
        sizes.append(round(size))
        size *= growth
    return (*sizes, tasks)


def risk_shares(looks: int) -> list[float]:
    if looks == 1:
        return [1]
    return [(1 - LAST_LOOK_SHARE) / (looks - 1)] * (looks - 1) + [LAST_LOOK_SHARE]


class Looks:
    """All tasks go from look to look together. Once they stop, a tag's tasks can go on alone."""

    def __init__(
        self,
        tags: Mapping[str, Sequence[str]],
        sizes: Sequence[int],
        order: str,
        reached: Mapping[str, int],
    ) -> None:
        """`tags` are by task. `reached` is what `play` last gave to `keep`."""
        self._order, self._last = order, len(sizes) - 1
        self._shares = risk_shares(len(sizes))
        ordered = sorted((place_of(task, order), task) for task in tags)
        self._ends = [ordered[:size][-1][0] for size in sizes[:-1]]
        self._groups: dict[str, list[tuple[str, str]]] = defaultdict(list, {ALL_TASKS: ordered})
        for place, task in ordered:
            for tag in set(tags[task]):
                self._groups[tag].append((place, task))
        self._reached = {ALL_TASKS: 0, **reached}
        self.finished = self._reached[ALL_TASKS] == self._last
        """No task will be added."""

    @property
    def tasks(self) -> set[str]:
        """Those that have been reached."""
        return self._tasks(self._reached)

    @property
    def stopping(self) -> Stopping:
        looks = {
            group: Look(
                tasks=self._count(group, look),
                of_tasks=len(self._groups[group]),
                risk_share=self._shares[look],
                last_place=self._ends[look] if look < self._last else None,
            )
            for group, look in self._reached.items()
        }
        return Stopping(order=self._order, overall=looks.pop(ALL_TASKS), by_tag=looks)

    def play(
        self,
        judge: Callable[[set[str]], bool],
        undecided: Callable[[Stopping], Collection[str]],
        is_free: Callable[[set[str]], bool] = lambda tasks: False,
        keep: Callable[[dict[str, int]], None] = lambda reached: None,
    ) -> bool:
        """Have tasks judged until no group is `undecided`, or `judge` returns False.

        Tasks that are `is_free` to judge are never left out. `keep` hears of each step before it
        is taken, so that a resume goes on from there and uses all that was paid for.
        """
        judged: set[str] = set()
        while judge((tasks := self.tasks) - judged):
            judged, overall = tasks, self._reached[ALL_TASKS]
            wanted = () if self.finished else undecided(self.stopping)
            groups = {g for g in wanted if self._reached.get(g, overall) < self._last}
            if not self.finished and is_free(self._tasks({ALL_TASKS: overall + 1}) - judged):
                groups.add(ALL_TASKS)
            if not groups:
                self.finished = True
                return True
            self._advance(groups)
            keep(self._reached)
        return False

    def _advance(self, groups: Collection[str]) -> None:
        before = self._reached
        after = before | {group: before.get(group, before[ALL_TASKS]) + 1 for group in groups}
        overall = after[ALL_TASKS]
        self._reached = {ALL_TASKS: overall} | {g: n for g, n in after.items() if n > overall}
        self.finished = overall == self._last

    def _tasks(self, reached: Mapping[str, int]) -> set[str]:
        return {
            task
            for group, look in reached.items()
            for _, task in self._groups[group][: self._count(group, look)]
        }

    def _count(self, group: str, look: int) -> int:
        own = self._groups[group]
        if look == self._last:
            return len(own)
        return bisect_right(own, self._ends[look], key=lambda placed: placed[0])
