"""A dry run in the terminal."""

from pairwise.cli.terminal.layout import add_row, count, dollars, new_table, paragraph, show_table
from pairwise.records.judging.plans import Margin, Plan

SCHEDULES = {
    "round_robin": "a round robin",
    "incumbent": "each against the incumbent",
    "sparse": "a sparse schedule",
    "adaptive": "an adaptive schedule",
}


def show_plan(plan: Plan) -> None:
    most = "at most " if plan.schedule == "adaptive" else ""
    cost = "at an unknown price" if plan.cost is None else f"for about {dollars(plan.cost)}"
    if plan.cost == 0:
        cost = "at no charge"
    paragraph(f"The batch would make {most}{count(plan.calls, 'judge call')}, {cost}.", "bold")
    paragraph(
        f"{count(plan.candidates, 'candidate')} on {count(plan.tasks, 'task')}, "
        f"{SCHEDULES[plan.schedule]}: {most}{count(plan.pairs, 'pair')}."
    )
    if plan.decided_by_verifier:
        paragraph(f"Verifiers decide {count(plan.decided_by_verifier, 'pair')} without a judge.")
    if plan.reused_calls:
        paragraph(f"{count(plan.reused_calls, 'verdict')} of trusted batches will be reused.")
    for margin in plan.margins:
        paragraph(_margin_line(margin))

    table = new_table("by", "for", ">calls", ">tokens in", ">tokens out", ">cost")
    for item in plan.items:
        numbers = (f"{n:,}" for n in (item.calls, item.input_tokens, item.output_tokens))
        add_row(
            table, item.by, item.what, *numbers, "?" if item.cost is None else dollars(item.cost)
        )
    show_table(table)
    notes = (
        "Tokens are estimates, and a model that reasons first writes several times as many. "
        "A borderline check asks again, and a failed call is retried."
    )
    if plan.cost is None:
        notes += " For a cost, give the judge a `price: {input: ..., output: ...}`."
    paragraph(notes, "dim")
    for warning in plan.warnings:
        paragraph(f"warning: {warning}", "yellow")


def _margin_line(margin: Margin) -> str:
    goal = (
        f"a win rate above {100 * margin.threshold:g}% at {100 * margin.confidence:g}% confidence"
    )
    meet = f"Two candidates meet on {count(margin.tasks, 'task')}"
    needed = margin.threshold + margin.margin
    if margin.margin >= 0.5 or needed >= 1:
        return f"{meet}, too few to count on showing {goal}."
    return (
        f"{meet}, which detects a margin of {100 * margin.margin:.0f} points: to show {goal} four "
        f"times in five, the true rate must be about {needed:.0%}."
    )
