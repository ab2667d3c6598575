"""The check on real pairs judged again. It sees changes that easy anchors miss."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from pairwise.checks.check import Check, Context, Explanation, Fault, Finding, planned
from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail, combined
from pairwise.checks.questions import (
    STRIKES,
    Ask,
    Case,
    answer_of,
    ask_each,
    ask_while_missing,
    evidence_of,
    least_change,
    winner_of,
)
from pairwise.records.judging.checks import Answer, PlannedCheck, SampledPair, Stage
from pairwise.records.judging.pairs import Pair, Question, Reply, Verdict

MAX_PAIRS = 80

SHIFTS_BY_NOISE = {1: 1 / 2, 2: 1 / 12}
"""By the number of earlier answers: at most this share of an unchanged judge's disagreements
are shifts. docs/methods/drift.md derives both."""

_BORDERLINE = 0.25  # a p-value; two shifts without any noise reach it
_LEAST_REACHED = 100  # pairs, so that a large batch never opens with the check of a tiny one


def _calls_for(pairs: int) -> int:
    return min(max(pairs // 5, 6), MAX_PAIRS)


class RepeatedPairs(Check):
    """Asks the baseline's pairs again or, where it has too few, the batch's own earliest."""

    name = "repeated pairs"
    claim = "unchanged"
    skipped_when_light = True
    faults = (Fault("sample", "changed its verdicts on real pairs", "real_pairs", approvable=True),)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        baseline, waived = context.baseline, context.waived("sample")
        # A judge that is known to differ from the baseline is still held to its own first verdicts.
        self._kept = Sample.kept(baseline.sample if baseline and not waived else ())
        self._earliest = Sample()
        self._before_resume: deque[tuple[Question, Verdict]] = deque(maxlen=2 * MAX_PAIRS)
        self._opened = False
        self._off = any(waiver.after_pairs for waiver in waived)
        """The judge is known to have changed in this batch, so comparing says nothing new."""
        self._calls = _calls_for(context.pairs)
        """In the first look at a sample."""
        self._uses_earliest = len(self._kept) < self._calls
        # In a smaller batch, second answers would come too late to be of the same judge.
        large = context.pairs >= 10 * MAX_PAIRS and not context.may_stop_early
        self._repeats_due = self._uses_earliest and large and not self._off

    def plan(self) -> Iterator[PlannedCheck]:
        kept = [entry.question for entry in self._kept.entries()[: self._calls]]
        own = min(self._calls, self._most_earliest())
        yield planned("baseline's pairs", "opening", kept[: self._calls_now()])
        yield planned("kept verdicts", "opening", self._inherited_calls())
        yield planned("earliest pairs", "during", own if self._repeats_due else 0)
        yield planned("baseline's pairs", "closing", kept)
        yield planned("earliest pairs", "closing", own)

    def most_calls(self, pauses: int) -> int:
        full = STRIKES * (len(self._kept) + self._most_earliest())
        return (self._calls if self._repeats_due else 0) + (pauses + 2) * full

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        size = self._calls_now()
        samples = [
            (self._kept, MAX_PAIRS if self.context.doubted else size),
            (self._earliest, size),
        ]
        if stage == "opening":
            self._opened = True
            # After a resume, a second answer may come from another judge than the first did.
            self._repeats_due &= not self._earliest
            # No check may have followed the last verdicts, and a judge that drifted can recover.
            last = Sample.of(reversed(self._before_resume), "just before the batch stopped")
            samples.append((last, size))
            if kept := self.context.inherited:
                samples.append(
                    (Sample.of(kept.latest, f"batch {kept.batch}"), self._inherited_calls())
                )
        checked = () if self._off else (sample.check(ask, calls) for sample, calls in samples)
        return next(filter(None, checked), [])

    def interleave(self) -> list[Question]:
        if not (self._repeats_due and self._opened and self._earliest.has_all_pairs):
            return []
        # A second answer this early measures the judge's noise before it can have changed.
        self._repeats_due = False
        return [entry.question for entry in self._earliest.entries()[: self._calls]]

    def observe(self, question: Question, reply: Reply) -> None:
        if question.purpose == "sample":
            self._earliest.add_repeat(question, reply)
        elif question.purpose == "pair" and isinstance(reply, Verdict):
            if not self._opened:
                self._before_resume.append((question, reply))
            if self._uses_earliest:
                self._earliest.offer(question, reply)

    def explain(self) -> Explanation | None:
        if not (same := self._kept.repeated or self._earliest.repeated):
            return None
        when = "in an earlier run" if self._kept.repeated else "at the start of this run"
        return Explanation(f"{sum(same):,} of {len(same):,} verdicts the same as {when}")

    def baseline(self) -> Mapping[str, object]:
        own = self._uses_earliest and len(self._earliest) > len(self._kept)
        return {"sample": (self._earliest if own else self._kept).record(with_earlier=own)}

    def _calls_now(self) -> int:
        """A batch that may stop early is checked as one of the size that it has reached."""
        if not self.context.may_stop_early:
            return self._calls
        return min(_calls_for(max(self.context.pairs_sent, _LEAST_REACHED)), self._calls)

    def _most_earliest(self) -> int:
        return 2 * min(MAX_PAIRS, self.context.pairs) if self._uses_earliest else 0

    def _inherited_calls(self) -> int:
        kept = self.context.inherited
        return min(max(kept.verdicts // 4, 20), MAX_PAIRS) if kept else 0


@dataclass(slots=True)
class Entry:
    """One order of a sampled pair."""

    question: Question
    earlier: list[Answer]
    """One or two independent answers, the first of them usable."""
    today: list[Reply] = field(default_factory=list)
    """The first reply of each check since."""

    @property
    def split(self) -> bool:
        return self.earlier[0].winner != self.earlier[-1].winner

    def case(self) -> Case:
        first = self.earlier[0]
        assert first.winner is not None
        return Case(self.question, first.winner, earlier=first)


class Sample:
    """Real pairs with what the judge said of them."""

    def __init__(self, since: str = "the start of this batch") -> None:
        self._since = since
        self._pairs: dict[Pair, dict[bool, Entry]] = {}
        self._size = 0
        self.repeated: list[bool] = []
        """For each call of its checks, whether the judge first gave its earlier verdict."""

    @classmethod
    def kept(cls, pairs: Iterable[SampledPair]) -> Self:
        """The sample of a baseline."""
        sample = cls(since="an earlier run")
        for kept in pairs:
            for swapped, answers in (False, kept.straight), (True, kept.swapped):
                if answers and answers[0].winner is not None:
                    sample._add(kept.pair, swapped, kept.subject, list(answers))
        return sample

    @classmethod
    def of(cls, verdicts: Iterable[tuple[Question, Verdict]], since: str) -> Self:
        """The first pairs among these verdicts."""
        sample = cls(since)
        for question, verdict in verdicts:
            sample.offer(question, verdict)
        return sample

    def __len__(self) -> int:
        return self._size

    @property
    def has_all_pairs(self) -> bool:
        return len(self._pairs) >= MAX_PAIRS

    def offer(self, question: Question, verdict: Verdict) -> None:
        """Keep a tournament's verdict, if its pair is among the first offered."""
        if self._size == 2 * MAX_PAIRS:
            return
        if not self.has_all_pairs or question.pair in self._pairs:
            self._add(question.pair, question.swapped, question.subject, [answer_of(verdict)])

    def _add(self, pair: Pair, swapped: bool, subject: str, answers: list[Answer]) -> None:
        orders = self._pairs.setdefault(pair, {})
        if swapped not in orders:
            question = Question(pair=pair, swapped=swapped, purpose="sample", subject=subject)
            orders[swapped] = Entry(question, answers)
            self._size += 1

    def add_repeat(self, question: Question, reply: Reply) -> None:
        """Record a second answer, given while the judge was still the same."""
        entry = self._pairs[question.pair][question.swapped]
        entry.earlier[1:] = [answer_of(reply)]

    def entries(self) -> list[Entry]:
        """One order of every pair, then the other: two orders of a pair tell much the same."""
        leading: list[Entry] = []
        trailing: list[Entry] = []
        for index, orders in enumerate(self._pairs.values()):
            first, *other = (orders[o] for o in (index % 2 == 1, index % 2 == 0) if o in orders)
            leading.append(first)
            trailing += other
        return sorted(leading + trailing, key=lambda entry: -len(entry.earlier))

    def check(self, ask: Ask, calls: int) -> list[Finding]:
        """Judge `calls` entries again, and twice as many while the result is borderline."""
        entries = self.entries()
        asked: list[tuple[Entry, Case]] = []
        while more := [(entry, entry.case()) for entry in entries[len(asked) : calls]]:
            ask_each([case for _, case in more], ask)
            for entry, case in more:
                entry.today.append(case.replies[0])
                self.repeated.append(not case.missed)
            asked += more
            fewest = max(least_change(len(asked)), 2)
            ask_while_missing([c for entry, c in asked if not entry.split], ask, fewest=fewest)
            shifted = [case for entry, case in asked if _shifted(entry, case)]
            if len(shifted) < fewest:
                break
            chance = _chance_of_noise(asked)
            if chance <= FALSE_ALARM:
                message = (
                    f"{len(shifted)} of {len(asked)} verdicts on real pairs have changed since "
                    f"{self._since}, {STRIKES} times running, more than the judge's noise explains."
                )
                return [Finding("sample", message, evidence_of(shifted))]
            if chance > _BORDERLINE:
                break
            calls *= 2
        return []

    def record(self, *, with_earlier: bool) -> tuple[SampledPair, ...]:
        """For a baseline: today's answers, after the earlier ones if those are today's too."""

        def answers(entry: Entry | None) -> tuple[Answer, ...]:
            if entry is None:
                return ()
            earlier = entry.earlier if with_earlier else []
            return (*earlier, *map(answer_of, entry.today))[:2]

        pairs = (
            SampledPair(
                subject=next(iter(orders.values())).question.subject,
                pair=pair,
                straight=answers(orders.get(False)),
                swapped=answers(orders.get(True)),
            )
            for pair, orders in self._pairs.items()
        )
        return tuple(kept for kept in pairs if kept.straight or kept.swapped)


def _shifted(entry: Entry, case: Case) -> bool:
    """The judge was of one mind then, and is of another now."""
    return not entry.split and case.missed and len(set(map(winner_of, case.replies))) == 1


def _chance_of_noise(asked: list[tuple[Entry, Case]]) -> float:
    chances = []
    for answers, by_noise in SHIFTS_BY_NOISE.items():
        group = [(entry, case) for entry, case in asked if len(entry.earlier) == answers]
        if disagreements := sum(entry.split or case.missed for entry, case in group):
            shifts = sum(_shifted(entry, case) for entry, case in group)
            chances.append(binomial_tail(shifts, disagreements, by_noise))
    return combined(*chances) if len(chances) == 2 else chances[0]
