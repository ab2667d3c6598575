"""A ranking's tables, and the outline of a ranking from votes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pairwise.records.results.pair_search import PairFilter
from pairwise.records.results.rankings import Ranking, Standing
from pairwise.report.outline import (
    Block,
    Cell,
    Outline,
    Paragraph,
    Row,
    Section,
    table_of,
    tables,
    warnings,
    win_tie_loss,
)
from pairwise.report.outlines import people
from pairwise.report.wording import count, percent, span

MOST_DUELS = 10
"""Head-to-head rows: every pair of five candidates. A larger field shows only its leader's."""
_HALF_WINS = (
    "In a win rate a tie scores half. A win in one order with a tie in the other is counted as a "
    "win, and scores three quarters."
)
_UNITS = {"length": "characters", "bold": "bold spans"}


def votes_outline(ranking: Ranking, by: str | None = None) -> Outline:
    """`by` is the column within whose values `ranking.by` ranks."""
    tasks = Paragraph(
        f"Task column: `{ranking.task_column}`. Intervals are clustered by it.", "quiet"
    )
    if ranking.task_column is None:
        tasks = Paragraph(
            "No task column was used, so each row counts as independent. If rows share tasks, "
            "the intervals are too narrow: name the column with --task-column.",
            "warn",
        )
    ending = [tasks]
    if ranking.people:
        sample = (
            "People's votes are taken to be a random sample of the rows. If rows were picked for "
            "a vote, say for being hard, the verdict and people's intervals do not hold."
        )
        ending.append(Paragraph(sample, "quiet"))
    first, *with_it = answer(ranking)
    return Outline(
        first,
        [*with_it, *warnings(caveat.text for caveat in ranking.warnings)],
        [
            people.section(ranking.people),
            Section(people.ranking_title(ranking), [*standings(ranking)]),
            *evidence(ranking),
            Section(people.titled(f"By {by}", ranking), [*breakdown(by or "", ranking.by)]),
        ],
        ending,
    )


def answer(ranking: Ranking) -> Iterator[Paragraph]:
    """The judge's answer and then people's, or people's alone where they refute it."""
    if not ranking.refuted:
        yield Paragraph(ranking.summary)
        # Where two candidates often tie, a share of wins alone would mislead.
        if len(ranking.ranking) == 2 and (first := ranking.ranking[0]).ties:
            yield Paragraph(
                f"{first.candidate} won {first.wins:,}, tied {first.ties:,} and lost "
                f"{first.losses:,}. A tie counts as half a win.",
                pairs=PairFilter(first.candidate),
            )
    if ranking.people:
        yield from people.verdict(ranking.people)


def standings(ranking: Ranking, incumbent: str | None = None) -> Iterator[Block]:
    if not ranking.ranking:
        return
    raw = {standing.candidate: standing for standing in ranking.raw or ()}
    rows = (_standing_row(s, ranking, raw.get(s.candidate), incumbent) for s in ranking.ranking)
    yield replace(table_of(rows), chart=("intervals", ranking))
    tasks = f" on {count(ranking.tasks, 'task')}" if ranking.task_column else ""
    note = f"{count(ranking.outcomes, 'comparison')}{tasks}. 100 points ahead means winning 64%."
    if len(ranking.ranking) > 2:
        note += " The possible ranks hold at 95% all at once, a stricter test than any one lead's."
    if ranking.reference:
        note += f" {ranking.reference} is fixed at 1000, and an interval is that of the gap to it."
    if ranking.control:
        note += f" Ratings are controlled for {ranking.control}; raw ones are not."
    yield Paragraph(note, "quiet")


def evidence(ranking: Ranking) -> Iterator[Section]:
    """Each waits for `--detail`, unless a warning or a control points to it."""
    misfit = any(caveat.kind in ("cycle", "misfit") for caveat in ranking.warnings)
    yield Section(
        people.titled("Head to head", ranking), [*_head_to_head(ranking)], detail=not misfit
    )
    biases = tables(
        {
            "if otherwise equal, an output with": _rounded(each.difference)
            + f" more {_UNITS.get(each.feature, each.feature.replace('_', ' '))}",
            ">wins": Cell(percent(each.rate), span(each.low, each.high)),
        }
        for each in ranking.biases
    )
    yield Section("Length and formatting", biases, detail=not ranking.control)


def _rounded(amount: float) -> str:
    return f"{amount:,.{int(amount < 100)}f}".removesuffix(".0")


def rating(s: Standing) -> Cell:
    return Cell(f"{s.rating:.0f}", _bounds(s))


def _bounds(s: Standing) -> str:
    if s.low is None:
        return ""
    return "reference" if s.low == s.high else f"{s.low:.0f} to {s.high:.0f}"


def _standing_row(s: Standing, among: Ranking, raw: Standing | None, incumbent: str | None) -> Row:
    ranks = "-".join(map(str, sorted({s.best_rank, s.worst_rank})))
    return {
        ">group": str(s.group) if len(among.groups) > 1 else "",
        ">#": str(s.rank),
        "candidate": Cell(s.candidate, "incumbent" if s.candidate == incumbent else ""),
        ">rating": rating(s).text,
        ">95% interval": rating(s).note or "none",
        ">possible ranks": ranks if len(among.ranking) > 2 else "",
        ">raw rating": Cell(f"{raw.rating:.0f}", f"rank {raw.rank}") if raw else "",
        ">win-tie-loss": win_tie_loss(s.wins, s.ties, s.losses, PairFilter(s.candidate)),
    }


def _head_to_head(ranking: Ranking) -> Iterator[Block]:
    duels = every = list(ranking.head_to_head)
    if len(every) > MOST_DUELS:
        leaders = [duel for duel in every if duel.candidate == ranking.ranking[0].candidate]
        duels = (leaders if len(leaders) >= 3 else every)[:MOST_DUELS]
    for table in tables(
        {
            "candidate": duel.candidate,
            "against": duel.opponent,
            ">wins": percent(duel.rate),
            ">95% interval": span(duel.low, duel.high),
            ">win-tie-loss": win_tie_loss(
                duel.wins, duel.ties, duel.losses, PairFilter(duel.candidate, duel.opponent)
            ),
        }
        for duel in duels
    ):
        yield replace(table, chart=("heat map", ranking))
        rest = f" --json has all {len(every):,} records." * (len(duels) < len(every))
        yield Paragraph(
            f"These are as judged. {_HALF_WINS} The ratings add {ranking.prior}.{rest}", "quiet"
        )


def breakdown(label: str, rankings: Mapping[str, Ranking]) -> Iterator[Block]:
    """One row for each ranking of a part, such as a tag."""
    # A label such as "first" or ">x" is the user's, and must not be taken for another header.
    header = f" {label}" if label in ("first", "second") or label.startswith(">") else label
    yield from tables(
        {header: Cell(value, pairs=PairFilter(tag=value) if label == "tag" else None)}
        | {**_part_row(part)}
        for value, part in rankings.items()
    )
    if len(rankings) > 1:
        caution = (
            "Each row has its own 5% risk of a false leader. Confirm a surprise on fresh tasks."
        )
        yield Paragraph(caution, "quiet")


def _part_row(part: Ranking) -> Row:
    if part.leader is None:
        return {">tasks": f"{part.tasks:,}", "clear lead": "never met"}
    first, second = part.ranking[:2]
    undecided = Cell("too few tasks" if first.low is None else "no", tone="quiet")
    if part.refuted:
        undecided = Cell("refuted by people", tone="bad")
    return {
        ">tasks": f"{part.tasks:,}",
        "first": first.candidate,
        "second": Cell(second.candidate, "level" if second.rank == first.rank else ""),
        # On so few tasks the gap is the prior's, and only looks like a measurement.
        ">gap": Cell("none", tone="quiet")
        if first.low is None
        else f"{first.rating - second.rating:.0f}",
        "clear lead": "yes" if part.leader.separated else undecided,
    }
