"""The geometry of a page's charts. The template draws them."""

import math
from dataclasses import dataclass

from pairwise.records.results.history import History
from pairwise.records.results.rankings import HeadToHead, Ranking
from pairwise.report.wording import span

MOST_IN_HEAT_MAP = 60
MOST_WITH_NUMBERS = 14
SERIES = 4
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

    def at(value: float) -> str:
        return f"{7 + 86 * (value - least) / (most - least):.1f}%"

    bars = [
        Bar(
            at(s.rating),
            None if s.low is None else at(s.low),
            None if s.high is None else at(s.high),
        )
        for s in ranking.ranking
    ]
    return IntervalChart({tick: at(tick) for tick in _ticks(least, most)}, bars)


def _ticks(least: float, most: float) -> range:
    steps = (factor * 10**power for power in range(9) for factor in (1, 2, 5))
    step = next(step for step in steps if (most - least) / step <= 5)
    return range(math.ceil(least / step) * step, math.floor(most) + 1, step)


@dataclass(frozen=True)
class Dot:
    """Positions are percentages of the plot's width and height."""

    x: str
    y: str
    low: str | None
    high: str | None
    series: int
    label: str
    joined_to: "Dot | None"
    """The candidate's dot before this one, unless a mark lies between them."""


@dataclass(frozen=True)
class HistoryPlot:
    title: str
    levels: dict[str, str]
    even: str
    """The height at which a candidate equals the one that it is against."""
    names: dict[str, str]
    """Of the first and the last batch."""
    marks: dict[str, str]
    dots: list[Dot]
    legend: list[str]
    """The candidate of each series. Any others share the series after the last."""


def history_plot(history: History) -> HistoryPlot | None:
    """Of the batches that have the same measure as the newest. None if none has a score."""
    batches, measure = history.batches, history.batches[-1].measure
    scale, even, unit = (100, 50, "%") if measure == "win_rate" else (1, 1000, "")
    shown = [each.scores[:SERIES] if each.measure == measure else () for each in batches]
    values = [
        scale * v for own in shown for s in own for v in (s.low, s.value, s.high) if v is not None
    ]
    if not values:
        return None
    least, most = min(even - 5, *values), max(even + 5, *values)
    legend = list(dict.fromkeys(s.candidate for own in reversed(shown) for s in own))[:SERIES]

    def across(place: float) -> str:
        return f"{8 + 90 * (place + 0.5) / len(batches):.2f}%"

    def down(value: float) -> str:
        return f"{12 + 76 * (most - value) / (most - least):.2f}%"

    dots, newest = [], dict[tuple[str, int], Dot]()
    for place, (batch, scores) in enumerate(zip(batches, shown, strict=True)):
        for slot, score in enumerate(sorted(scores, key=lambda each: each.candidate)):
            name, value = score.candidate, scale * score.value
            newest[name, batch.segment] = dot = Dot(
                across(place + 0.12 * (slot - (len(scores) - 1) / 2)),
                down(value),
                None if score.low is None else down(scale * score.low),
                None if score.high is None else down(scale * score.high),
                series=legend.index(name) if name in legend else SERIES,
                label=f"{batch.short_name}: {name} {value:.0f}{unit}",
                joined_to=newest.get((name, batch.segment)),
            )
            dots.append(dot)
    against = ", then ".join(dict.fromkeys(b.against for b in batches if b.measure == measure))
    return HistoryPlot(
        f"{'Win rate' if measure == 'win_rate' else 'Rating'} against {against}",
        {f"{tick}{unit}": down(tick) for tick in _ticks(least, most)},
        down(even),
        {across(place): batches[place].short_name for place in (0, len(batches) - 1)},
        {across(n - 0.5): ", ".join(b.changes) for n, b in enumerate(batches) if b.changes},
        dots,
        legend,
    )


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
