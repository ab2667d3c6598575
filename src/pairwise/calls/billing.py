"""What a call to a model may cost before it is sent, and what it did cost."""

from typing import NamedTuple

from pydantic_core import to_json

from pairwise.calls.budget import Charge
from pairwise.providers.prices import BYTES_PER_TOKEN, Tariff
from pairwise.providers.usage import tier_in
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Model, Usage

_REQUEST_TOKENS = 1000
"""More than a chat template and a reply schema add to a prompt."""


class Bill(NamedTuple):
    """What to record of a call, and its charge to the budget."""

    usage: Usage
    cost: float | None
    charge: Charge
    overrun: float | None = None
    """For `allow_for` after a resume. None where the reservation covered the call."""


FREE = Bill(Usage(), 0, Charge())


class Billing:
    """For one model. A `size` is that of a prompt, in bytes."""

    def __init__(self, model: Model, *, in_jobs: bool = False) -> None:
        self.model, self._tariff = model, Tariff(model)
        self._cap = self._reply_tokens = model.max_output_tokens
        self._added_tokens = _REQUEST_TOKENS + len(to_json(model.extra_body))
        self._asked_tier = "flex" if model.delivery == "flex" else tier_in(model.extra_body)
        # A server may serve a call on another tier than the one asked for, but not a job.
        self._unnamed_tier = self._dearer(None, self._asked_tier)
        if in_jobs:
            self._asked_tier = self._unnamed_tier = "batch"
        self._dearest_tier = self._unnamed_tier
        self._allowance = 0.0
        plain = self._tariff.cost(Usage(input_tokens=1))
        written = self._tariff.cost(Usage(input_tokens=1, cache_write_tokens=1))
        self.priced = plain is not None
        self._writes_cost_more = (written or 0) > (plain or 0)

    @classmethod
    def as_delivered(cls, model: Model) -> "Billing":
        """For the bulk of a model's calls. With provider jobs, some others are still live."""
        return cls(model, in_jobs=model.delivery == "batch")

    def likely_cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """On the tier that is asked for, with nothing read from a cache."""
        return self._tariff.cost(
            Usage(input_tokens=input_tokens, output_tokens=output_tokens, tier=self._asked_tier)
        )

    def cost_of(self, usage: Usage) -> float | None:
        if self._unnamed_tier and not usage.tier:
            usage = usage.model_copy(update={"tier": self._unnamed_tier})
        return self._tariff.cost(usage)

    def full_price(self, usage: Usage) -> float | None:
        """On the default tier."""
        return self._tariff.cost(usage.model_copy(update={"tier": None}))

    def worst_cost(self, size: int) -> float:
        """No token is shorter than a byte, and all of a prompt may be written to a cache."""
        tokens = size + self._added_tokens
        usage = Usage(
            input_tokens=tokens,
            output_tokens=self._cap,
            cache_write_tokens=tokens if self._writes_cost_more else 0,
            tier=self._dearest_tier,
        )
        return (self._tariff.cost(usage) or 0) + self._allowance

    def allow_for(self, overrun: float | None) -> None:
        """An earlier call cost so much more than was reserved, so later ones reserve more."""
        self._allowance = max(self._allowance, 2 * (overrun or 0))

    def likely_tokens(self, size: int) -> int:
        """In and out, taking the reply to be as long as the last one."""
        return size // BYTES_PER_TOKEN + self._reply_tokens

    def bill(self, size: int, exchange: Exchange, reserved: Charge) -> Bill:
        usage, answer = exchange.usage, exchange.answer
        if not exchange.sent:
            return Bill(Usage(), self._tariff.cost(Usage()), Charge())
        if usage is None and isinstance(answer, Failure) and answer.kind == "unavailable":
            # A call that timed out or broke off may have been billed in full, or not at all.
            return Bill(Usage(), None, reserved)
        usage = usage or self._estimate(size, exchange)
        self._reply_tokens = usage.output_tokens or self._reply_tokens
        self._dearest_tier = self._dearer(self._dearest_tier, usage.tier)
        cost = self.cost_of(usage)
        over = (cost or 0) - reserved.cost
        overrun = over + self._allowance if over > 0 else None
        return Bill(usage, cost, Charge(reserved.calls, cost or 0), overrun)

    def _estimate(self, size: int, exchange: Exchange) -> Usage:
        """For a server that reports no counts."""
        answer = exchange.answer
        text = max(answer if isinstance(answer, str) else "", exchange.raw, key=len)
        tokens = (exchange.unread_bytes or len(text.encode())) // BYTES_PER_TOKEN
        if tokens <= 2 * self._cap:  # Only a reply far past the cap shows that it was ignored.
            reached_cap = isinstance(answer, Failure) and answer.kind == "cut_off"
            tokens = self._cap if reached_cap else min(tokens, self._cap)
        return Usage(input_tokens=size // BYTES_PER_TOKEN, output_tokens=tokens)

    def _dearer(self, tier: str | None, other: str | None) -> str | None:
        return max(tier, other, key=self._tariff.factor)
