"""A ranking in the terminal: the answer first, then the evidence."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from rich.table import Table

from pairwise.cli.terminal.console import out
from pairwise.cli.terminal.layout import (
    add_row,
    count,
    new_table,
    paragraph,
    percent_range,
    show_table,
)
from pairwise.records.results.rankings import Bias, HeadToHead, Ranking, Standing, WinRate

MOST_DUELS = 10
"""Head-to-head lines: every pair of five candidates. A larger field shows only its leader's."""
FEATURE_UNITS = {
    "length": "characters",
    "headers": "headers",
    "list_items": "list items",
    "bold": "bold spans",
}


def show_ranking(ranking: Ranking, *, beside: Sequence[str] = ()) -> None:
    """`beside` are lines that belong with the headline, such as the judge's health."""
    paragraph(ranking.summary, "bold")
    for line in beside:
        paragraph(line, "yellow" * line.startswith("warning:"))
    for warning in ranking.warnings:
        paragraph(f"warning: {warning.text}", "yellow")
    if not ranking.ranking:
        return
    raw = {standing.candidate: standing for standing in ranking.raw or ()}
    for group, members in groupby(ranking.ranking, key=lambda standing: standing.group):
        out.print()
        if len(ranking.groups) > 1:
            paragraph(f"Group {group}, on a scale of its own", "bold")
        out.print(_standings(list(members), raw))
    paragraph(_caption(ranking), "dim")
    if len(ranking.ranking) > 2 or ranking.control or ranking.adaptive:
        _show_head_to_head(ranking)
    if ranking.biases:
        out.print()
        paragraph("Bias: how often an otherwise equal output wins (50% is no preference)", "bold")
        out.print(_biases(ranking.biases))


def show_breakdown(label: str, rankings: Mapping[str, Ranking]) -> None:
    """One line for each ranking of a part, such as a tag or a rubric dimension."""
    if not rankings:
        return
    table = new_table(label, ">tasks", "first", "second", ">gap", "separated")
    for value, ranking in rankings.items():
        if ranking.leader is None:
            add_row(table, value, f"{ranking.tasks:,}", "", "", "", "never met")
            continue
        first, second = ranking.ranking[:2]
        separated = "too few tasks" if first.low is None else "no"
        add_row(
            table,
            value,
            f"{ranking.tasks:,}",
            first.candidate,
            second.candidate,
            f"{first.rating - second.rating:.0f}",
            "yes" if ranking.leader.separated else separated,
        )
    show_table(table)
    caution = (
        f"Each of these {len(rankings)} rankings has its own 5% risk, so a leader is more often "
        "separated by chance in one of them. Confirm a surprise on fresh tasks. "
    )
    paragraph(f"{caution if len(rankings) > 1 else ''}--json has the full rankings.", "dim")


def describe_position(bias: WinRate) -> str:
    interval = "" if bias.low is None else f" (95% interval {percent_range(bias.low, bias.high)})"
    return f"The output shown first wins {bias.rate:.0%} of verdicts{interval}."


def _standings(standings: Sequence[Standing], raw: Mapping[str, Standing]) -> Table:
    # Between two candidates, the summary has said all that a range of ranks would.
    ranges = [">ranks"] if len(standings) > 2 else []
    beside = [">raw (#)"] if raw else []
    table = new_table(
        ">#", "candidate", ">rating", ">95% interval", *ranges, *beside, ">win-tie-loss"
    )
    for s in standings:
        cells = [str(s.rank), s.candidate, f"{s.rating:.0f}"]
        cells.append("none" if s.low is None else f"{s.low:.0f} to {s.high:.0f}")
        if ranges:
            cells.append("-".join(map(str, sorted({s.best_rank, s.worst_rank}))))
        if raw:
            cells.append(f"{raw[s.candidate].rating:.0f} ({raw[s.candidate].rank})")
        add_row(table, *cells, f"{s.wins}-{s.ties}-{s.losses}")
    return table


def _caption(ranking: Ranking) -> str:
    caption = f"{count(ranking.outcomes, 'comparison')}"
    if ranking.task_column is not None:
        caption += f" on {count(ranking.tasks, 'task')}"
    caption += f". Prior: {ranking.prior}."
    if len(ranking.ranking) > 2:
        caption += " Ranks hold at 95% for all at once, which is stricter than any one comparison."
    if ranking.control:
        caption += f" Ratings are controlled for {ranking.control}; raw ones are not."
    return caption


def _show_head_to_head(ranking: Ranking) -> None:
    duels: Sequence[HeadToHead] = ranking.head_to_head
    if len(duels) > MOST_DUELS:
        leaders = [duel for duel in duels if duel.candidate == ranking.ranking[0].candidate]
        duels = leaders[:MOST_DUELS] if len(leaders) >= 3 else duels[:MOST_DUELS]
    table = new_table("head to head", "against", ">wins", ">95% interval", ">win-tie-loss")
    for duel in duels:
        add_row(
            table,
            duel.candidate,
            duel.opponent,
            f"{duel.rate:.1%}",
            percent_range(duel.low, duel.high),
            f"{duel.wins}-{duel.ties}-{duel.losses}",
        )
    show_table(table)
    if len(duels) < len(ranking.head_to_head):
        paragraph(f"--json has all {len(ranking.head_to_head):,} head-to-head records.", "dim")


def _biases(biases: Sequence[Bias]) -> Table:
    table = new_table("if it has", ">wins", ">95% interval")
    for bias in biases:
        amount = f"{bias.difference:,.{0 if bias.difference >= 10 else 1}f}"
        more = f"{amount} more {FEATURE_UNITS.get(bias.feature, bias.feature)}"
        add_row(table, more, f"{bias.rate:.0%}", percent_range(bias.low, bias.high))
    return table
