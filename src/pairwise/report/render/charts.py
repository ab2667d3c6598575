"""The geometry of a page's two charts. The template draws them."""

import math
from dataclasses import dataclass

from pairwise.records.results.rankings import HeadToHead, Ranking
from pairwise.report.wording import span

MOST_IN_HEAT_MAP = 60
MOST_WITH_NUMBERS = 14
SHADES = 4
"""On each side of an even match."""


@dataclass(frozen=True)
class Bar:
    """Positions are percentages of the chart's width."""

    rating: str
    low: str | None
    high: str | None


@dataclass(frozen=True)
class IntervalChart:
    ticks: dict[int, str]
    bars: list[Bar]


def interval_chart(ranking: Ranking) -> IntervalChart:
    values = [v for s in ranking.ranking for v in (s.low, s.rating, s.high) if v is not None]
    least, most = min(values, default=1000) - 5, max(values, default=1000) + 5
    steps = (factor * 10**power for power in range(9) for factor in (1, 2, 5))
    step = next(step for step in steps if (most - least) / step <= 5)

    def at(value: float) -> str:
        return f"{7 + 86 * (value - least) / (most - least):.1f}%"

    ticks = range(math.ceil(least / step) * step, math.floor(most) + 1, step)
    bars = [
        Bar(
            at(s.rating),
            None if s.low is None else at(s.low),
            None if s.high is None else at(s.high),
        )
        for s in ranking.ranking
    ]
    return IntervalChart({tick: at(tick) for tick in ticks}, bars)


@dataclass(frozen=True)
class Square:
    """How a row's candidate fared against a column's."""

    rate: float
    shade: int
    """From 0, where it lost every pair, to `2 * SHADES`."""
    separated: bool
    label: str


@dataclass(frozen=True)
class HeatMap:
    rows: dict[str, list[Square | None]]
    left_out: int

    @property
    def dense(self) -> bool:
        return len(self.rows) > MOST_WITH_NUMBERS


def heat_map(ranking: Ranking) -> HeatMap:
    names = [standing.candidate for standing in ranking.ranking[:MOST_IN_HEAT_MAP]]
    shown, squares = set(names), {}
    for duel in ranking.head_to_head:
        if duel.candidate in shown and duel.opponent in shown:
            for view in duel, _mirrored(duel):
                # No interval holds after an adaptive schedule, which stops on what it sees.
                squares[view.candidate, view.opponent] = _square(view, not ranking.adaptive)
    rows = {name: [squares.get((name, other)) for other in names] for name in names}
    return HeatMap(rows, len(ranking.ranking) - len(names))


def _mirrored(duel: HeadToHead) -> HeadToHead:
    low, high = (None if bound is None else 1 - bound for bound in (duel.high, duel.low))
    record = duel.losses, duel.ties, duel.wins, duel.tasks
    return HeadToHead(duel.opponent, duel.candidate, 1 - duel.rate, low, high, *record)


def _square(duel: HeadToHead, tested: bool) -> Square:
    apart = duel.low is not None and duel.high is not None and not duel.low <= 0.5 <= duel.high
    label = (
        f"{duel.candidate} against {duel.opponent}: {duel.rate:.0%} "
        f"(95% interval {span(duel.low, duel.high)}), {duel.wins}-{duel.ties}-{duel.losses}"
    )
    return Square(duel.rate, round(2 * SHADES * duel.rate), tested and apart, label)
