"""An overlap run in the terminal."""

from pairwise.cli.terminal.console import say
from pairwise.cli.terminal.layout import add_row, count, dollars, new_table, paragraph, show_table
from pairwise.cli.views.checks import show_health
from pairwise.cli.views.judges import show_ending
from pairwise.records.versions.overlaps import Overlap, OverlapPlan, RatingShift

_MOST_SHOWN = 5


def show_overlap_plan(plan: OverlapPlan) -> None:
    cost = "at an unknown price" if plan.cost is None else f"for about {dollars(plan.cost)}"
    paragraph(f"The overlap run would make {count(plan.calls, 'call')}, {cost}.", "bold")
    paragraph(
        f"{plan.judge}@{plan.after} would judge {count(plan.pairs, 'pair')} that {plan.before} "
        f"judged in {plan.batch}."
    )
    for item in plan.items:
        tokens = item.input_tokens + item.output_tokens
        paragraph(f"  {item.what}: {count(item.calls, 'call')}, about {tokens:,} tokens")


def show_overlap(overlap: Overlap) -> None:
    new = f"{overlap.judge}@{overlap.after}"
    if overlap.agreement is None:
        paragraph(f"{new} gave no usable verdicts, so there is nothing to compare.", "bold red")
    else:
        kappa = "undefined" if overlap.kappa is None else f"{overlap.kappa:.2f}"
        paragraph(
            f"{new} agrees with {overlap.before} on {overlap.agreement:.1%} of "
            f"{count(overlap.pairs, 'pair')} (kappa {kappa}), and reverses {overlap.reversals:,}.",
            "bold",
        )
    if overlap.failed:
        paragraph(f"Left out for lack of a usable reply: {count(overlap.failed, 'pair')}.")
    show_health(new, overlap.health)
    if overlap.shifts:
        headers = ">before", ">after", ">shift", ">rank", ">win rate shift (95%)"
        table = new_table("candidate", *headers)
        for each in overlap.shifts:
            ratings = f"{each.before:.0f}", f"{each.after:.0f}", f"{round(each.shift):+}"
            rank = f"{each.rank_before} -> {each.rank_after}"
            add_row(table, each.candidate, *ratings, rank, _win_rate(each))
        show_table(table)
    if overlap.examples:
        say("\nReversed:" if overlap.reversals <= _MOST_SHOWN else "\nAmong those reversed:")
    for pair in overlap.examples[:_MOST_SHOWN]:
        paragraph(f"  {pair.task}: {pair.left} and {pair.right}")
    show_ending(overlap.warnings, overlap.spend)


def _win_rate(shift: RatingShift) -> str:
    change = f"{shift.win_rate_shift:+.0%}"
    if shift.low is None or shift.high is None:
        return change
    return f"{change} ({shift.low:+.0%} to {shift.high:+.0%})"
