"""What a batch would do and cost."""

from collections.abc import Iterable, Iterator

from pairwise.records.judging.plans import Margin, Plan, PlanItem
from pairwise.report.outline import Block, Outline, Paragraph, Table, paragraphs, tables, warnings
from pairwise.report.wording import count, dollars, estimated

_SCHEDULES = {
    "round_robin": "a round robin",
    "incumbent": "each against the incumbent",
    "sparse": "a sparse schedule",
    "adaptive": "an adaptive schedule",
}


def dry_run_outline(plan: Plan) -> Outline:
    most = "at most " if plan.schedule == "adaptive" or plan.looks[1:] else ""
    calls = count(plan.calls, "judge call")
    note = (
        "Tokens are estimates, and a model that reasons first writes several times as many. "
        "A borderline check asks again, and a failed call is retried."
    )
    if plan.cost is None:
        note += " For a cost, give the judge a `price: {input: ..., output: ...}`."
    return Outline(
        Paragraph(f"The batch would make {most}{calls}, {estimated(plan.cost)}."),
        [
            *paragraphs(_scope(plan, most)),
            *planned_calls(plan.items),
            Paragraph(note, "quiet"),
            *_early_stops(plan),
        ],
        ending=warnings(plan.warnings),
    )


def planned_calls(items: Iterable[PlanItem]) -> list[Table]:
    return tables(
        {
            "by": item.by,
            "for": item.what,
            ">calls": f"{item.calls:,}",
            ">tokens in": f"{item.input_tokens:,}",
            ">tokens out": f"{item.output_tokens:,}",
            ">cost": "?" if item.cost is None else dollars(item.cost),
        }
        for item in items
    )


def _early_stops(plan: Plan) -> Iterator[Block]:
    if not plan.early_stops:
        return
    thresholds = {margin.threshold for margin in plan.margins}

    def rate(margin: float) -> str:
        if len(thresholds) == 1 and min(thresholds) + margin < 1:
            return f"{min(thresholds) + margin:.0%}"
        return f"{100 * margin:.0f} points from its gate"

    how = "It stops when decided" if plan.looks else "With `stop: when_decided` it could stop early"
    yield Paragraph(f"{how}. That typically takes:")
    yield from tables(
        {
            "if the true win rate is": rate(each.margin),
            ">tasks": f"{each.tasks:,}",
            ">calls": f"{each.calls:,}",
            **{
                ">live" if delivery == "live" else ">by provider job": dollars(cost)
                for delivery, cost in each.cost_by_delivery.items()
            },
        }
        for each in plan.early_stops
    )


def _scope(plan: Plan, most: str) -> Iterator[str]:
    yield (
        f"{count(plan.candidates, 'candidate')} on {count(plan.tasks, 'task')}, "
        f"{_SCHEDULES[plan.schedule]}: {most}{count(plan.pairs, 'pair')}."
    )
    if plan.decided_by_verifier:
        yield f"Verifiers decide {count(plan.decided_by_verifier, 'pair')} without a judge."
    if plan.identical:
        yield f"Identical outputs make {count(plan.identical, 'pair')} a tie without a judge."
    if plan.reused_calls:
        yield f"{count(plan.reused_calls, 'verdict')} of trusted batches will be reused."
    if costs := plan.cost_by_delivery:
        yield (
            f"Live, it costs about {dollars(costs['live'])}. By provider job (`delivery: batch`, "
            f"at OpenAI and Anthropic) it costs about {dollars(costs['batch'])}, and takes up to "
            "a day."
        )
    yield from map(_margin_line, plan.margins)


def _margin_line(margin: Margin) -> str:
    goal = (
        f"a win rate above {100 * margin.threshold:g}% at {100 * margin.confidence:g}% confidence"
    )
    meet = f"Two candidates meet on {count(margin.tasks, 'task')}"
    meet += f" tagged {margin.tag}" if margin.tag else ""
    needed = margin.threshold + margin.margin
    if margin.margin >= 0.5 or needed >= 1:
        return f"{meet}, too few to count on showing {goal}."
    return (
        f"{meet}, which detects a margin of {100 * margin.margin:.0f} points: to show {goal} four "
        f"times in five, the true rate must be about {needed:.0%}."
    )
