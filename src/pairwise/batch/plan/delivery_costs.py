"""What a plan would cost with its models called live, and by provider job."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pairwise.batch.judging.version_state import Member
from pairwise.calls.billing import Billing
from pairwise.records.judging.plans import PlanItem
from pairwise.records.settings.models import Model
from pairwise.records.settings.tournament import Tournament

Choice = Literal["live", "batch"]
_CHOICES: tuple[Choice, ...] = "live", "batch"


def cost_by_delivery(
    tournament: Tournament,
    members: Sequence[Member],
    fixed: Sequence[PlanItem],
    items_of: Callable[[Member], Iterable[PlanItem]],
) -> dict[Choice, float]:
    """`fixed` are the outputs and criteria."""
    candidates = {c.name: c for c in tournament.candidates if isinstance(c, Model)}

    def costs(delivery: Choice) -> Iterator[float | None]:
        def delivered(model: Model) -> Model:
            own = "live" if model.provider == "local" else delivery
            return model.model_copy(update={"delivery": own})

        for member in members:
            judge = member.judge.model_copy(update={"delivery": delivered(member.judge).delivery})
            yield from (
                i.cost for i in items_of(replace(member, judge=judge, billing=Billing(judge)))
            )
        for item in fixed:
            model = candidates.get(item.by) if item.kind == "outputs" else members[0].judge
            if model and item.calls:
                tokens = item.input_tokens // item.calls, item.output_tokens // item.calls
                yield (
                    Billing.as_delivered(delivered(model)).likely_cost(*tokens) or 0
                ) * item.calls

    return {delivery: sum(filter(None, costs(delivery))) for delivery in _CHOICES}
