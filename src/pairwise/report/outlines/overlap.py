"""An overlap run: a new judge version on the pairs that the old one judged."""

from collections.abc import Iterator

from pairwise.records.versions.overlaps import Overlap, OverlapPlan
from pairwise.report.outline import Block, Cell, Outline, Paragraph, Section, paragraphs, tables
from pairwise.report.outlines.dry_run import planned_calls
from pairwise.report.outlines.judge_checks import checked_alone
from pairwise.report.outlines.versions import ending
from pairwise.report.wording import count, decimal, estimated, percent

_MOST_REVERSED = 5


def overlap_plan_outline(plan: OverlapPlan) -> Outline:
    calls, pairs = count(plan.calls, "call"), count(plan.pairs, "pair")
    new = f"{plan.judge}@{plan.after}"
    what = f"{new} would judge {pairs} that {plan.before} judged in {plan.batch}."
    return Outline(
        Paragraph(f"The overlap run would make {calls}, {estimated(plan.cost)}."),
        [Paragraph(what), *planned_calls(plan.items)],
    )


def overlap_outline(overlap: Overlap) -> Outline:
    new = f"{overlap.judge}@{overlap.after}"
    answer = Paragraph(f"{new} gave no usable verdicts, so there is nothing to compare.", "bad")
    if overlap.agreement is not None:
        answer = Paragraph(
            f"{new} agrees with {overlap.before} on {percent(overlap.agreement)} of "
            f"{count(overlap.pairs, 'pair')} (kappa {decimal(overlap.kappa)}), "
            f"and reverses {overlap.reversals:,}."
        )
    title = "Reversed" if overlap.reversals <= _MOST_REVERSED else "Among those reversed"
    pairs = (f"{p.task}: {p.left} and {p.right}" for p in overlap.examples[:_MOST_REVERSED])
    return Outline(
        answer,
        [*_evidence(overlap, new)],
        [Section(title, paragraphs(pairs))],
        ending(overlap.warnings, overlap.spend),
    )


def _evidence(overlap: Overlap, judge: str) -> Iterator[Block]:
    if overlap.failed:
        yield Paragraph(f"Left out for lack of a usable reply: {count(overlap.failed, 'pair')}.")
    yield from checked_alone(judge, overlap.health)
    yield from tables(
        {
            "candidate": each.candidate,
            ">before": f"{each.before:.0f}",
            ">after": f"{each.after:.0f}",
            ">shift": f"{round(each.shift):+}",
            ">rank": f"{each.rank_before} -> {each.rank_after}",
            ">win rate shift (95%)": Cell(
                f"{each.win_rate_shift:+.0%}",
                "" if each.low is None else f"{each.low:+.0%} to {each.high:+.0%}",
            ),
        }
        for each in overlap.shifts or ()
    )
