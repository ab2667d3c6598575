"""All that a caller can say about a batch.

This is an allow-list, written out so that a new key of the tournament file does not reach callers
by itself. Nothing in it is a command, path, URL, template, pattern, schema or variable's name.
"""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, JsonValue, Tag

from pairwise.records.base import Name, Record
from pairwise.records.settings.gates import Gate
from pairwise.records.settings.tournament import MAX_CANDIDATES, Budget, Control, StopRule

MAX_OUTPUTS = 100_000
"""Tasks, times trials, summed over the candidates."""

_Amount = Annotated[float, Field(ge=0, le=1e9)]


class SubmittedTask(Record):
    id: Name
    prompt: str = Field(pattern=r"\S")
    reference: str | None = None
    """A known good answer, which the judge sees."""
    tags: tuple[Name, ...] = Field(default=(), max_length=20)


class SubmittedOutput(Record):
    """Needs at least one of `output`, `diff` and `messages`."""

    task_id: Name
    trial: int = Field(default=0, ge=0, lt=100)
    output: str | None = None
    diff: str | None = None
    """A unified diff."""
    messages: tuple[dict[str, JsonValue], ...] = Field(default=(), fail_fast=True)
    """The trajectory, as an OpenAI or Anthropic message list."""
    checks: dict[Name, bool] = Field(default={}, max_length=100)
    """Results of your own verifiers, such as `{"tests": false}`."""
    seconds: _Amount | None = None
    cost: _Amount | None = None
    """US dollars."""


class SubmittedCandidate(Record):
    name: Name
    outputs: tuple[SubmittedOutput, ...] = Field(min_length=1, fail_fast=True)
    missing: Literal["error", "lose", "skip"] = "error"
    """What a task without an output means."""
    family: Name | None = None
    """The model behind it, for the warning about a judge of the same family."""


class _Check(Record):
    name: Name | None = None


class BannedTerms(_Check):
    banned_terms: tuple[Name, ...] = Field(min_length=1, max_length=200)


class MaxChars(_Check):
    max_chars: int = Field(ge=1, le=10**9)


class MinCitations(_Check):
    min_citations: int = Field(ge=1, le=10**9)


class MaxDiffLines(_Check):
    max_diff_lines: int = Field(ge=0, le=10**9)


class Secrets(_Check):
    secrets: Literal[True]


_KINDS = "banned_terms", "max_chars", "min_citations", "max_diff_lines", "secrets"


def _kind(verifier: Any) -> str | None:
    keys = verifier if isinstance(verifier, dict) else getattr(verifier, "__dict__", {})
    return next((f"<{kind}>" for kind in _KINDS if kind in keys), None)


PlainVerifier = Annotated[
    Annotated[BannedTerms, Tag("<banned_terms>")]
    | Annotated[MaxChars, Tag("<max_chars>")]
    | Annotated[MinCitations, Tag("<min_citations>")]
    | Annotated[MaxDiffLines, Tag("<max_diff_lines>")]
    | Annotated[Secrets, Tag("<secrets>")],
    Discriminator(
        _kind,
        custom_error_type="verifier_kind",
        custom_error_message=f"A verifier here is one of {', '.join(_KINDS)}. Run any other "
        "yourself, and send its results as `checks`",
    ),
]


class Submission(Record):
    """A tournament with its data."""

    name: Name
    judge: Name
    """One of /api/v1/offers. It brings its anchors, criteria, verifiers and highest budget."""
    tasks: tuple[SubmittedTask, ...] = Field(min_length=1, fail_fast=True)
    candidates: tuple[SubmittedCandidate, ...] = Field(
        min_length=2, max_length=MAX_CANDIDATES, fail_fast=True
    )
    incumbent: Name | None = None
    schedule: Literal["auto", "round_robin", "incumbent", "sparse", "adaptive"] = "auto"
    stop: StopRule = "at_end"
    seed: int = Field(default=0, ge=0, lt=2**32)
    control: Control | None = None
    budget: Budget = Budget()
    """At most the judge's, which is the default."""
    verifiers: tuple[PlainVerifier, ...] = Field(default=(), max_length=20)
    """Besides those that come with the judge."""
    gates: tuple[Gate, ...] = Field(default=(), max_length=100)
    fresh: bool = False
    """Reuse no verdict of an earlier batch."""


class Resumption(Budget):
    """What to change. The limits count what is already spent."""

    exclude: tuple[Name, ...] = Field(default=(), max_length=MAX_CANDIDATES)
    """Candidates to leave out. This needs a `reason`, as does `accept_failures`."""
    accept_failures: bool = False
    to_end: bool | None = None
    """Judge every task in spite of `stop: when_decided`. Default: if it has stopped already."""
    reason: str | None = Field(default=None, max_length=10_000)


class QuarantineDecision(Record):
    """A decision on a quarantine. It is recorded under the name of the caller's token."""

    kind: Literal["release", "reject", "rejudge"]
    reason: str = Field(pattern=r"\S", max_length=10_000)
    number: int | None = Field(default=None, ge=1, le=10**6)
    """That of the quarantine that you read. It is a conflict if there has been another since."""
    resume: bool = False
    """Queue the batch again if a release leaves it incomplete."""
    judge: str | None = Field(default=None, max_length=200)
    """To judge again with another of the offered judges. That takes an operator."""
