"""A question with the answer that is expected of it, and the replies that it has had."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil

from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Answer, Evidence
from pairwise.records.judging.pairs import MIRRORED, Question, Reply, Verdict, Winner

Ask = Callable[[Sequence[Question]], list[Reply]]
"""Replies in the order asked, never from a cache. An outage raises `StoppedError`."""

STRIKES = 3
"""Misses in a row that make a miss persistent, and no longer noise."""

_LEAST_CHANGE = Fraction(1, 20)


@dataclass(slots=True)
class Case:
    """One question in one check. Winners are as shown."""

    question: Question
    expected: Winner
    anchor: Anchor | None = None
    earlier: Answer | None = None
    """What the judge said in the baseline or, without one, earlier in this batch."""
    reason: str = ""
    """Why that answer is right, where no anchor says so."""
    replies: list[Reply] = field(default_factory=list)

    def hit(self, reply: Reply) -> bool:
        return isinstance(reply, Verdict) and reply.winner == self.expected

    @property
    def missed(self) -> bool:
        """The first reply was not the expected one."""
        return not self.hit(self.replies[0])

    @property
    def never_hit(self) -> bool:
        """Every reply so far, of the first `STRIKES`, was a miss."""
        return not any(map(self.hit, self.replies[:STRIKES]))

    def evidence(self) -> Evidence:
        """The first miss, for a person to read."""
        answer = answer_of(next(reply for reply in self.replies if not self.hit(reply)))
        swapped, earlier = self.question.swapped, self.earlier.winner if self.earlier else None
        return Evidence(
            subject=self.question.subject,
            swapped=swapped,
            expected=shown(self.expected, swapped),
            answered=answer.winner and shown(answer.winner, swapped),
            reasons=answer.reasons,
            earlier=shown(earlier, swapped) if earlier else None,
            earlier_reasons=self.earlier.reasons if self.earlier else (),
            anchor_reason=self.anchor.reason if self.anchor else self.reason,
            critical=self.anchor is not None and self.anchor.critical,
        )


def evidence_of(cases: Iterable[Case]) -> list[Evidence]:
    return [case.evidence() for case in cases]


def misses(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case.missed]


def ask_each(cases: Sequence[Case], ask: Ask) -> None:
    """Add one reply to each case."""
    if cases:
        for case, reply in zip(cases, ask([case.question for case in cases]), strict=True):
            case.replies.append(reply)


def ask_while_missing(cases: Sequence[Case], ask: Ask, *, fewest: int = 1) -> None:
    """Ask again until each case has a hit, or `STRIKES` misses.

    Under `fewest` persistent misses decide nothing, so it stops once that many are out of reach.
    """
    while len(cases := [case for case in cases if case.never_hit]) >= fewest:
        unsettled = [case for case in cases if len(case.replies) < STRIKES]
        if not unsettled:
            return
        # If these few hit, the others need not be asked.
        ask_each(unsettled[: len(cases) - fewest + 1], ask)


def least_change(calls: int) -> int:
    """How many of so many calls must change for good before a comparison quarantines."""
    return max(ceil(calls * _LEAST_CHANGE), 1)


def shown(winner: Winner, swapped: bool) -> Winner:
    """Translate between a pair's own terms and the order shown, either way."""
    return MIRRORED[winner] if swapped else winner


def winner_of(reply: Reply) -> Winner | None:
    return reply.winner if isinstance(reply, Verdict) else None


def answer_of(reply: Reply) -> Answer:
    if isinstance(reply, Verdict):
        return Answer(winner=reply.winner, confidence=reply.confidence, reasons=reply.reasons)
    return Answer(winner=None, reasons=(f"{reply.kind}: {reply.detail}",))
