"""Real pairs judged again. This needs no labels, and sees changes that easy anchors miss."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail, combined
from pairwise.checks.questions import (
    LEAST_CHANGE,
    STRIKES,
    Ask,
    Finding,
    Trial,
    answer_of,
    ask_each,
    ask_while_missing,
    winner_of,
)
from pairwise.records.judging.checks import Answer, SampledPair
from pairwise.records.judging.pairs import Pair, Question, Reply, Verdict

MAX_PAIRS = 80

SHIFTS_BY_NOISE = {1: 1 / 2, 2: 1 / 12}
"""By the number of earlier answers: at most this share of an unchanged judge's disagreements
are shifts. docs/methods/drift.md derives both."""

_BORDERLINE = 0.25  # a p-value; two shifts without any noise reach it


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

    def trial(self) -> Trial:
        first = self.earlier[0]
        assert first.winner is not None
        return Trial(self.question, first.winner, earlier=first)


class Sample:
    """Real pairs with what the judge said of them."""

    def __init__(self, since: str = "the start of this batch") -> None:
        self._since = since
        self._pairs: dict[Pair, dict[bool, Entry]] = {}
        self._size = 0

    @classmethod
    def kept(cls, pairs: Iterable[SampledPair]) -> Self:
        """The sample of a baseline."""
        sample = cls(since="the baseline")
        for kept in pairs:
            for swapped, answers in (False, kept.straight), (True, kept.swapped):
                if answers and answers[0].winner is not None:
                    sample._add(kept.pair, swapped, kept.subject, list(answers))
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
        asked: list[tuple[Entry, Trial]] = []
        while more := [(entry, entry.trial()) for entry in entries[len(asked) : calls]]:
            ask_each([trial for _, trial in more], ask)
            ask_while_missing([trial for entry, trial in more if not entry.split], ask)
            for entry, trial in more:
                entry.today.append(trial.replies[0])
            asked += more
            shifted = [trial for entry, trial in asked if _shifted(entry, trial)]
            if len(shifted) < 2 or len(shifted) / len(asked) < LEAST_CHANGE:
                break
            chance = _chance_of_noise(asked)
            if chance <= FALSE_ALARM:
                message = (
                    f"{len(shifted)} of {len(asked)} verdicts on real pairs have changed since "
                    f"{self._since}, {STRIKES} times running, more than the judge's noise explains."
                )
                return [Finding("sample", message, shifted)]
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


def _shifted(entry: Entry, trial: Trial) -> bool:
    """The judge was of one mind then, and is of another now."""
    return not entry.split and trial.missed and len(set(map(winner_of, trial.replies))) == 1


def _chance_of_noise(asked: list[tuple[Entry, Trial]]) -> float:
    chances = []
    for answers, by_noise in SHIFTS_BY_NOISE.items():
        group = [(entry, trial) for entry, trial in asked if len(entry.earlier) == answers]
        if disagreements := sum(entry.split or trial.missed for entry, trial in group):
            shifts = sum(_shifted(entry, trial) for entry, trial in group)
            chances.append(binomial_tail(shifts, disagreements, by_noise))
    return combined(*chances) if len(chances) == 2 else chances[0]
