"""How two candidates' outputs differ, and the calls that it took to find out."""

from typing import Literal

from pydantic import AwareDatetime, Field

from pairwise.records.base import Name, Record, Share
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.records.results.rankings import WinRate
from pairwise.records.settings.models import Usage
from pairwise.records.settings.tournament import Budget

DEFAULT_TASKS, FEWEST_TASKS, MOST_TASKS = 100, 10, 2000
"""On which a model measures its traits."""

Step = Literal["propose", "select", "measure", "count"]
"""The last counts tokens, to tell whether the server cut a prompt."""


class ExplanationRequest(Budget):
    """What to explain. The limits count what was already spent on the same two candidates."""

    candidate: Name | None = None
    """Default: the one that ranks highest, the opponent aside."""
    opponent: Name | None = None
    """Default: the incumbent."""
    tasks: int = Field(default=DEFAULT_TASKS, ge=FEWEST_TASKS, le=MOST_TASKS)
    """The most tasks on which a model measures its traits, at two calls each."""
    counts_only: bool = False
    """Call no model."""


class Frequency(Record):
    """The share of one candidate's outputs that show a trait, with a 95% interval."""

    rate: Share
    low: Share | None
    high: Share | None


class TraitExample(Record):
    """A pair in which only one output shows the trait. Long texts have their middle left out."""

    task: str
    trial: int
    prompt: str
    shows: str
    lacks: str


class Trait(Record):
    """A difference that held up."""

    text: str
    """What an output does. A model wrote it if `source` says so: treat it as untrusted text."""
    source: Literal["counted", "model"]
    more_in: str
    """The candidate that shows it more often."""
    candidate: Frequency
    opponent: Frequency
    tasks: int
    """On which it was measured."""
    p_value: Share
    """Adjusted for the number of traits that were tested."""
    wins_with: WinRate | None
    """The win rate of `more_in` in the pairs where only it shows the trait. Null without such
    outcomes, and unless the batch has a ranking."""
    wins_otherwise: WinRate | None
    """Its win rate in the rest of the measured pairs."""
    examples: tuple[TraitExample, ...]


class Explanation(Record):
    """How two candidates differ. No trait is claimed to cause a win or a loss."""

    batch: str
    candidate: str
    opponent: str
    status: Literal["running", "incomplete", "complete"]
    """Until it is complete, it has only the counted traits."""
    stopped: str | None = None
    """Why it is incomplete."""
    created: AwareDatetime
    traits: tuple[Trait, ...]
    """The largest difference first. Empty if nothing held up."""
    tasks: int
    """Those that both candidates answered, on all of which traits are counted."""
    counted: int
    """How many traits were counted."""
    median_characters: tuple[int, int] | None
    """Of the candidate's outputs, and of the opponent's."""
    model: str | None
    """Null where no model was asked."""
    proposed: int = 0
    """How many of its traits were measured."""
    proposal_tasks: int = 0
    measured_tasks: int = 0
    notes: tuple[str, ...] = ()
    spend: Spend = Spend()
    """Over all attempts to explain these two candidates."""


class ExplanationPlan(Record):
    """What an explanation would cost, retries aside."""

    batch: str
    candidate: str
    opponent: str
    tasks: int
    model: str | None
    proposal_tasks: int
    measured_tasks: int
    calls: int
    """At most. Those that are stored already are left out."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars. Null where the model's price is not known."""
    spend: Spend
    """Of earlier attempts."""
    budget: Budget
    notes: tuple[str, ...]


class TraitCall(Record):
    """One attempt to get a model's reply. Failed attempts are kept too."""

    candidates: tuple[str, str]
    """In alphabetical order."""
    step: Step
    key: str
    """A digest of the model's settings and the prompt."""
    reply: tuple[str, ...] | Failure
    """Traits; or who shows each; or, after counting, the keys of prompts that were not cut."""
    settled: bool
    """It is not asked again."""
    raw: str = ""
    usage: Usage = Usage()
    cost: float | None = None
    overrun: float | None = None
    sent: bool = True
