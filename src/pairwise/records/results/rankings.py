"""A ranking, with all that says how far to trust it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pairwise.records.base import Record, Share
from pairwise.records.settings.tournament import Control

if TYPE_CHECKING:
    import polars as pl


class Standing(Record):
    """One candidate's line in a ranking."""

    candidate: str
    rank: int
    """Equal ratings share a rank."""
    rating: float
    """`1000 + strength * 400 / ln 10`, where zero is the reference or the group's mean."""
    low: float | None
    """With `high`, a 95% interval. Null where there are too few tasks for one."""
    high: float | None
    best_rank: int
    """With `worst_rank`, the ranks that the data allow, at 95% for all candidates at once."""
    worst_rank: int
    wins: int
    ties: int
    losses: int
    tasks: int
    group: int
    """Ranks and ratings compare only within a group: 1, unless some candidates never met."""


class WinRate(Record):
    """A mean score, ties counting half, with an interval that is clustered by task."""

    rate: Share
    low: Share | None
    """Null, like `high`, where there are too few tasks for an interval."""
    high: Share | None
    confidence: Share
    outcomes: int
    tasks: int
    spread: float
    """The standard deviation of one task's score, for planning how many tasks to run."""


@dataclass(frozen=True, slots=True)
class HeadToHead:
    """The outcomes between two candidates, seen from the one that ranks higher.

    A dataclass, because 200 candidates have 19,900 of these and models are slow to build.
    """

    candidate: str
    opponent: str
    rate: Share
    """The mean score of `candidate`, as judged: no control or prior applies."""
    low: Share | None
    """With `high`, a 95% interval. Null where the two met on a single task."""
    high: Share | None
    wins: int
    ties: int
    losses: int
    tasks: int


class Leader(Record):
    """Who is first, and whether that is more than chance."""

    candidate: str
    rival: str
    """The runner-up or, if that one is beaten, whoever is not."""
    separated: bool
    """Whether the data put the leader above every other candidate."""
    more_tasks: int | None = None
    """How many more tasks give an 80% chance of separation, if the gap is as measured."""


class Bias(Record):
    """How often an output wins against an otherwise equal one for having more of a feature."""

    feature: str
    """`length`, or a kind of Markdown formatting."""
    difference: float
    """How much more: the typical difference within a pair, in characters or occurrences."""
    rate: Share
    """One half means no preference."""
    low: Share | None
    high: Share | None


class Caveat(Record):
    """A reason to read a ranking with care."""

    kind: Literal[
        "groups", "few_tasks", "cycle", "misfit", "control", "adaptive", "input", "reference"
    ]
    text: str


class Drop(Record):
    """A candidate that an adaptive schedule stopped judging."""

    candidate: str
    beaten_by: str
    round: int
    pairs: int
    """How many pairs the whole schedule had asked for by then."""


class AdaptiveResult(Record):
    """How an adaptive schedule ended."""

    winner: str | None
    contenders: tuple[str, ...]
    """Those never dropped, best first."""
    dropped: tuple[Drop, ...]
    stopped: Literal["settled", "out_of_tasks", "out_of_budget"]
    rounds: int
    pairs: int


PeopleVerdict = Literal["confirmed", "refuted", "undecided"]


class People(Record):
    """What labels on randomly drawn pairs say of a result. It may be looked at after each one."""

    verdict: PeopleVerdict
    summary: str
    """The verdict in a sentence or two."""
    claim: str
    """What people are asked to confirm, such as "v2 beats v1"."""
    labels: int
    """Pairs that were drawn at random and have a label. No others count here."""
    tasks: int
    """Those pairs' tasks. Labels on one task are one piece of evidence."""
    agreement: Share | None
    """How often a person gives the judge's answer on those pairs: A, B or a tie."""
    agreement_among_people: Share | None = None
    """How often two people give the same answer. Null until a pair has labels from two."""
    labelled_twice: int = 0
    """The pairs that `agreement_among_people` rests on."""
    more_labels: int | None = None
    """While undecided, how many more would likely settle it."""
    needs_more_tasks: bool = False
    """Fewer pairs than that are left to label."""
    skipped: int = 0
    """Random pairs without a label, although later ones have one. Skipping is not random."""
    other_labels: int = 0
    """Labelled pairs that do not count, since they were flagged or chosen."""
    ranking: tuple[Standing, ...]
    """As people would rank on every pair. Wins, ties, losses and tasks count the labels alone."""
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> "pl.DataFrame":
        """`ranking` as a polars frame."""
        return _frame(self.ranking)


class Ranking(Record):
    """Candidates on the Bradley-Terry scale."""

    summary: str
    """The answer in a sentence or two. Where people refute the judge, it is theirs."""
    ranking: tuple[Standing, ...]
    """Best first, group by group. With `control`, the controlled ranking."""
    leader: Leader | None
    """Null where there are no outcomes, or groups that never met."""
    control: Control | None = None
    reference: str | None = None
    """The candidate whose rating is 1000. Its group's intervals are those of the gap to it."""
    raw: tuple[Standing, ...] | None = None
    """With `control`, the ranking without it."""
    head_to_head: tuple[HeadToHead, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    """Candidates linked by a chain of outcomes, the largest group first."""
    biases: tuple[Bias, ...] = ()
    warnings: tuple[Caveat, ...] = ()
    adaptive: AdaptiveResult | None = None
    outcomes: int
    tasks: int
    task_column: str | None = None
    """The column that named the task. Null if each outcome counted as a task of its own."""
    prior: str
    by: dict[str, "Ranking"] = {}
    """A ranking for each value of a column, if `rank` was asked for them."""
    people: People | None = None
    """Null without random labels."""

    @property
    def refuted(self) -> bool:
        """People refute this ranking, so go by `people.ranking`."""
        return self.people is not None and self.people.verdict == "refuted"

    @property
    def table(self) -> "pl.DataFrame":
        """`ranking` as a polars frame."""
        return _frame(self.ranking)

    def to_polars(self) -> "pl.DataFrame":
        return self.table

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def _repr_html_(self) -> str:
        from pairwise.api.result_views import ranking_html

        return ranking_html(self)


def _frame(ranking: tuple[Standing, ...]) -> "pl.DataFrame":
    import polars as pl

    types = {"candidate": pl.String} | dict.fromkeys(("rating", "low", "high"), pl.Float64)
    schema = {field: types.get(field, pl.Int64) for field in Standing.model_fields}
    return pl.DataFrame([standing.model_dump() for standing in ranking], schema=schema)
