"""One request to a model: how it ended, and what the store keeps of it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from pydantic import Field

from pairwise.records.base import Record
from pairwise.records.judging.pairs import Failure, Grade, Verdict
from pairwise.records.settings.models import Usage

Remedy = Literal["none", "retry", "wait", "slow_down", "stop"]
"""What can help after a failure: nothing, another try, many unbilled tries, a pause for all calls,
or only a person."""

IN_JOB = "inside provider jobs"
"""The `purpose` of the checks that provider jobs carry."""
REQUESTS_PER_JOB_CHECK = 20


class Exchange(Record):
    """What came back for one request, before anyone has read the answer."""

    answer: str | dict[str, float] | Failure
    """The answer's text, or an embedded model's odds for each option."""
    raw: str = ""
    """Whatever text came with a failure."""
    reasoning: str = ""
    """What the server sent apart from the answer. It is stored, and never read as one."""
    turned_away: bool = False
    """The server answered with an error, so `raw` is not the model's text."""
    bad_key: bool = False
    """The server refused the key, so a new token may help."""
    may_be_general: bool = False
    """The failure may be this prompt's, or one that every call will meet."""
    remedy: Remedy = "none"
    wait: float | None = None
    """Seconds that the server asked us to wait."""
    usage: Usage | None = None
    """None where the server did not say, or may have billed a call that we never saw end."""
    sent: bool = True
    """False where none of the prompt left this machine, so that nobody can bill it."""
    unread_bytes: int = 0
    """How much had come of a response that was too large to read."""
    model: str | None = None
    """The model that the server says answered."""
    fingerprint: str | None = None
    seconds: float = 0

    @property
    def reported_tokens(self) -> int:
        """Of the prompt, or 0. A bill has our own estimate where the server reported nothing."""
        return self.usage.input_tokens if self.usage else 0

    @property
    def whole_reply(self) -> str:
        """All that the model wrote, for the store."""
        text = self.answer if isinstance(self.answer, str) else self.raw
        return f"<reasoning>\n{self.reasoning}\n</reasoning>\n{text}" if self.reasoning else text

    @classmethod
    def lost(cls, detail: str, raw: str = "") -> "Exchange":
        """No answer came, and another try may get one."""
        return cls(answer=Failure(kind="unavailable", detail=detail), raw=raw, remedy="retry")

    @classmethod
    def stopped(cls, detail: str) -> "Exchange":
        """Nothing can be done until a person has put something right."""
        return cls(answer=Failure(kind="rejected", detail=detail), remedy="stop", usage=Usage())


def is_unanswered(result: object) -> bool:
    """Whether a worker's result says nothing but that the server or the network failed."""
    answer = result.answer if isinstance(result, Exchange) else None
    return isinstance(answer, Failure) and answer.kind == "unavailable"


def is_too_long(answer: object) -> bool:
    return isinstance(answer, Failure) and answer.kind == "too_long"


class PairId(NamedTuple):
    """Which two outputs meet. Among verdicts, `left` is `Pair.a`."""

    task: str
    trial: int
    left: str
    right: str


class QuestionNames(TypedDict):
    """The fields of a `Call` that can differ between two batches that show a judge the same."""

    subject: str
    pair: PairId | None
    swapped: bool
    key: str | None


class Call(Record):
    """One attempt to get a judge's reply. Failed attempts are kept too."""

    judge: str
    purpose: str
    """ "pair", "blind" (a pair that verifiers decided), "criterion", or the name of a check."""
    subject: str = ""
    pair: PairId | None = None
    swapped: bool = False
    key: str | None = None
    """The same for every attempt at one question. None for checks, which are always asked anew."""
    packet: str | None = None
    """A digest of what the judge saw, by which a later batch finds this verdict."""
    reply: Verdict | Grade | Failure
    raw: str = ""
    cut: bool = False
    """Whether the judge saw an output with its middle cut out."""
    usage: Usage = Usage()
    cost: float | None = None
    overrun: float | None = None
    """US dollars by which the cost passed the worst case that the settings allow."""
    seconds: float = 0
    model: str | None = None
    fingerprint: str | None = None
    sent: bool = True
    """False where no request was made: a reused verdict, a packet over the judge's limit, or
    no connection."""
    reused_from: str | None = None
    """The batch that paid for this verdict."""
    job: str | None = Field(default=None, exclude_if=lambda job: job is None)
    """The provider job that made the call."""

    def reused(self, batch: str, differences: Mapping[str, object]) -> "Call":
        """As a later batch has it, for nothing. `batch` paid for it."""
        return self.model_copy(update={**UNPAID, "reused_from": batch, **differences})


UNPAID = {"usage": Usage.model_construct(), "seconds": 0.0, "sent": False} | dict.fromkeys(
    ("cost", "overrun", "fingerprint", "job")
)
"""The fields of a reused `Call` that tell of no request."""
