"""The budget. A call's worst case is reserved before it is sent."""

from collections.abc import Callable
from typing import NamedTuple

from pairwise.errors import StoppedError
from pairwise.records.settings.tournament import Budget


class Charge(NamedTuple):
    """What counts against a budget."""

    calls: int = 0
    cost: float = 0


class BudgetSpentError(StoppedError):
    """The next call does not fit."""


class Ledger:
    """What is spent or reserved, over all attempts at a batch."""

    def __init__(
        self,
        budget: Budget,
        committed: tuple[int, float] = (0, 0),
        keep: Callable[[int, float], None] | None = None,
    ) -> None:
        self._budget = budget
        self._calls, self._cost = self._kept = committed
        self._keep = keep if budget.max_calls or budget.max_cost else None
        self.held = Charge()
        """Kept back for the closing check."""
        self.in_jobs = Charge()
        """Reserved for requests in provider jobs. The store has it with each request."""
        self.max_cost = budget.max_cost
        self.overrun: str | None = None
        """Set once a call has cost more than its worst case, after which `max_cost` is unsafe."""

    def reserve(self, worst: Charge) -> bool:
        if self._passed_by(worst):
            return False
        self._calls += worst.calls
        self._cost += worst.cost
        return True

    def settle(self, reserved: Charge, actual: Charge) -> None:
        self._calls += actual.calls - reserved.calls
        self._cost += actual.cost - reserved.cost
        if self.max_cost and actual.cost > reserved.cost and not self.overrun:
            self.overrun = (
                f"a call cost ${actual.cost:,.4f}, over the ${reserved.cost:,.4f} reserved for it. "
                "The server went past `max_output_tokens` (check `max_tokens_field`, and whether "
                "it counts reasoning), added to the prompt, or used a dearer service tier. "
                "If you go on, later calls reserve more."
            )

    def reserve_in_job(self, worst: Charge) -> bool:
        if fits := not self._passed_by(worst):
            self.in_jobs = Charge(self.in_jobs.calls + worst.calls, self.in_jobs.cost + worst.cost)
        return fits

    def settle_from_job(self, held: Charge, worst: Charge, actual: Charge) -> None:
        self.in_jobs = Charge(self.in_jobs.calls - held.calls, self.in_jobs.cost - held.cost)
        self._calls += worst.calls
        self._cost += worst.cost
        self.settle(worst, actual)

    def commit(self) -> None:
        """Store the totals, so that calls which a crash loses still count after a resume."""
        if self._keep and self._kept != (totals := Charge(self._calls, self._cost)):
            self._keep(*totals)
            self._kept = totals

    def refusal(self, worst: Charge) -> BudgetSpentError:
        """Why `worst` could not be reserved."""
        limit = self._passed_by(worst)
        flag = "--max-calls" if "calls" in limit else "--max-cost"
        return BudgetSpentError(f"The budget of {limit} is spent. Resume with a higher {flag}.")

    def _passed_by(self, charge: Charge) -> str:
        calls, cost = self._budget.max_calls, self._budget.max_cost
        aside = Charge(self.held.calls + self.in_jobs.calls, self.held.cost + self.in_jobs.cost)
        if calls and charge.calls and self._calls + aside.calls + charge.calls > calls:
            return f"{calls:,} calls"
        if cost and charge.cost and self._cost + aside.cost + charge.cost > cost:
            return f"${cost:g}"
        return ""
