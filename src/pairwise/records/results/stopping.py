"""How far a batch with `stop: when_decided` went through its tasks."""

from collections.abc import Iterable
from functools import cache

from pairwise.records.base import Record, Share, digest
from pairwise.records.judging.outcomes import Outcome


def place_of(task: str, order: str) -> str:
    """Tasks are judged in the order of their places."""
    return digest(order, task)


class Look(Record):
    """The first tasks in a random order, which are a random sample of them all."""

    tasks: int
    of_tasks: int
    """Like `tasks`, those that have a pair in the schedule."""
    risk_share: Share
    """This look's part of each interval's risk. With a half, a 95% interval is a 97.5% one."""
    last_place: str | None
    """The place of the last task. Null at the last look, which has every task."""


class Stopping(Record):
    """Where a batch stopped, and what that saved."""

    order: str
    """Seeds the order of the tasks."""
    overall: Look
    """The tasks that count for the ranking, and for gates without a tag."""
    by_tag: dict[str, Look] = {}
    """The tags that were judged further for their gates. Others stopped with `overall`."""
    saved_pairs: int = 0
    """Pairs of the schedule that were left out."""
    saved_calls: int = 0
    """The calls that those would have taken, without retries and further checks."""
    saved_cost: float | None = None
    """US dollars, at this batch's mean cost of such a call. Null without a price."""

    @property
    def early(self) -> bool:
        return self.overall.last_place is not None

    @property
    def notice(self) -> str:
        further = ", and more of its gated tags" * bool(self.by_tag)
        return (
            f"It stopped once decided, after {self.overall.tasks:,} of {self.overall.of_tasks:,} "
            f"tasks in a random order{further}. The intervals allow for that; the rates "
            "themselves tend to overstate a lead."
        )

    def look(self, tag: str | None = None) -> Look:
        return self.by_tag.get(tag or "", self.overall)

    def has(self, task: str, tag: str | None = None) -> bool:
        """Whether a task counts overall or, if it has `tag`, for that tag."""
        last = self.look(tag).last_place
        return last is None or place_of(task, self.order) <= last


def risk_share(stopping: Stopping | None, tag: str | None = None) -> float:
    return stopping.look(tag).risk_share if stopping else 1


def overall_sample(outcomes: Iterable[Outcome], stopping: Stopping | None) -> list[Outcome]:
    """Without the tasks that were judged only for a tag, which would weigh it too much."""
    if not (stopping and stopping.by_tag):
        return list(outcomes)
    has = cache(stopping.has)
    return [outcome for outcome in outcomes if has(outcome.task)]
