"""A batch from the point where its outputs and schedule are fixed."""

from dataclasses import dataclass, field

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.judge_run import Judging
from pairwise.batch.judging.replies import Replies
from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.plan.rounds import Rounds
from pairwise.records.judging.plans import Plan


@dataclass
class BatchState:
    attempt: Attempt
    members: list[Member]
    entries: Entries
    plan: Plan
    rounds: Rounds
    judgings: list[Judging] = field(default_factory=list)
    closed: bool = False
    """Every judge has been through its closing check, whatever that found."""
    budget_spent: str | None = None
    """Set where the budget ran out, but for what was kept back for the closing check."""
    resumed: bool = False
    """An earlier attempt came as far as judging."""

    @property
    def replies(self) -> dict[str, Replies]:
        return {judging.member.name: judging.replies for judging in self.judgings}
