"""How candidates do against one opponent on each tag."""

from typing import Literal

from pairwise.records.base import Record, Share

TagVerdict = Literal["worse", "better", "no_clear_difference", "too_few_to_tell"]
"""`too_few_to_tell`: the candidate could lose every task, and that might still be chance."""


class TagResult(Record):
    """One candidate against another, on the tasks of one tag."""

    candidate: str
    tag: str
    against: str
    verdict: TagVerdict
    win_rate: Share | None
    """The mean over tasks, as judged, with a tie counting half. Null if the two met on none."""
    low: Share
    """With `high`, an interval that holds at 95% for all tags and candidates at once."""
    high: Share
    wins: int
    """Like `ties` and `losses`, a number of tasks. A task's trials are averaged."""
    ties: int
    losses: int

    @property
    def tasks(self) -> int:
        return self.wins + self.ties + self.losses

    def mirrored(self) -> "TagResult":
        """From the other candidate's side."""
        opposite: dict[TagVerdict, TagVerdict] = {"worse": "better", "better": "worse"}
        return TagResult(
            candidate=self.against,
            tag=self.tag,
            against=self.candidate,
            verdict=opposite.get(self.verdict, self.verdict),
            win_rate=None if self.win_rate is None else 1 - self.win_rate,
            low=1 - self.high,
            high=1 - self.low,
            wins=self.losses,
            ties=self.ties,
            losses=self.wins,
        )


class TagComparison(Record):
    """Every other candidate against the incumbent or, without one, against the leader."""

    against: str
    tags: int
    tests: int
    """How many comparisons share the 5% risk. Those with too few tasks need no share."""
    min_tasks: int
    """With fewer tasks than this, a tag is `too_few_to_tell`."""
    small_tags: int
    """How many tags are `too_few_to_tell` for some candidate."""
    results: tuple[TagResult, ...]
    """In the order of the verdicts above, the clearest first. A batch keeps the first 1,000."""
