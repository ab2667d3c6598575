"""The check on anchors: a floor, critical anchors, and a fall since the baseline."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle, islice
from math import floor, sqrt
from typing import NamedTuple

from pairwise.checks.anchors import (
    afresh,
    anchor_cases,
    earlier_score,
    first_answers,
    is_critical,
    score,
)
from pairwise.checks.check import (
    STOPPED_FIRST,
    Check,
    Context,
    Explanation,
    Fault,
    Finding,
    planned,
)
from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail
from pairwise.checks.interleaved_anchors import (
    MAX_SPOT_CALLS,
    MISSES_TO_PAUSE,
    SPOT_CALLS,
    InterleavedAnchors,
    pairs_per_anchor,
)
from pairwise.checks.questions import (
    STRIKES,
    Ask,
    Case,
    ask_each,
    ask_while_missing,
    evidence_of,
    least_change,
    misses,
)
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import AnchorScore, PlannedCheck, Stage, StageScore
from pairwise.records.judging.pairs import Question, Reply

MAX_PASSES = 3
"""How often a borderline set is asked in all."""

FALLS_BY_NOISE = 1 / 8
"""At most this share of an unchanged judge's misses are falls; docs/methods/drift.md derives it."""

_NOISE = 3  # standard errors

_NONE_APPROVED = Finding(
    "no_anchors",
    "The judge was approved with none of these known answers, so nothing can vouch for it: "
    "restore the earlier `anchors`, or run `pairwise judge approve`.",
)


class _FullCheck(NamedTuple):
    """Every anchor asked in both orders."""

    stage: Stage
    after_pairs: int
    cases: list[Case]
    passes: int
    """Replies per case that count toward accuracy. Later ones were asked only of misses."""

    def calls(self) -> list[tuple[Case, Reply]]:
        return [(case, reply) for case in self.cases for reply in case.replies[: self.passes]]


class AnchorAccuracy(Check):
    """Asks every anchor at the opening and the close, and a few among the pairs."""

    name = "anchors"
    claim = "unchanged"
    skipped_when_light = True
    faults = (
        Fault("floor", "got too many known answers wrong", "anchors"),
        Fault("critical", "missed a known answer that it must never miss", "anchors"),
        Fault("fall", "misses known answers that it used to get right", "anchors", approvable=True),
        Fault(
            "no_anchors",
            "has no approved known answers to be tested on",
            "made_pairs",
            remedy="Restore the approved `anchors`, and judge again.",
            needs_new_settings=True,
            approvable=True,
        ),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        baseline = context.baseline
        cases = anchor_cases(context.anchors, baseline)
        approved = bool(baseline and baseline.approved and not context.waived("no_anchors"))
        self._counted = [case for case in cases if case.earlier or not approved]
        self._uncounted = [case for case in cases if approved and not case.earlier]
        self._lost = bool(approved and baseline and baseline.anchors and not self._counted)
        self._interval = pairs_per_anchor(context.pairs)
        self._closes_in_full = context.pairs >= 2 * len(self._counted)
        """Only when that adds at most a quarter to the pairs' calls."""
        self._interleaved = InterleavedAnchors([])
        self._interleaved_sent = 0
        self._done: list[_FullCheck] = []
        context.known_anchors = [case.anchor for case in self._counted[::2] if case.anchor]
        context.asked_live["anchors"] = self._counted

    def plan(self) -> Iterator[PlannedCheck]:
        asked = [case.question for case in self._counted]
        yield planned("anchors", "opening", asked + [case.question for case in self._uncounted])
        yield planned("anchors", "during", list(islice(cycle(asked), self._among_pairs())))
        yield planned("anchors", "closing", asked if self._closes_in_full else asked[:SPOT_CALLS])

    def most_calls(self, pauses: int) -> int:
        full, once = STRIKES * len(self._counted), len(self._uncounted) + self._among_pairs()
        return once + full + (pauses + 1) * (MAX_SPOT_CALLS + full if full else 0)

    def most_pauses(self) -> int:
        return self._among_pairs() // MISSES_TO_PAUSE

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        if stage == "opening":
            return [_NONE_APPROVED] if self._lost else self._open(ask)
        if stage == "closing" and not self._closes_in_full and self.clears(ask):
            return []
        return self._check(stage, list(map(afresh, self._counted)), ask)

    def interleave(self) -> list[Question]:
        due = self.context.pairs_sent // self._interval - self._interleaved_sent
        self._interleaved_sent += due
        return self._interleaved.take(due) if due else []

    def observe(self, question: Question, reply: Reply) -> None:
        self._interleaved.observe(question, reply)

    @property
    def suspicious(self) -> bool:
        return self._interleaved.suspicious

    def clears(self, ask: Ask) -> bool:
        return self._interleaved.spot_check(ask)

    def explain(self) -> Explanation:
        if not self._counted:
            return Explanation(
                "add `anchors` to test your own policies, and to notice a change during a run",
                tested=False,
            )
        if (now := score(self._calls())) is None:
            return STOPPED_FIRST
        before = earlier_score(self._counted)
        earlier = f"{before.accuracy:.0%} before" if before else "no earlier run to compare with"
        return Explanation(f"{now.correct:,} of {now.calls:,} known answers right ({earlier})")

    def report(self) -> Mapping[str, object]:
        calls = self._calls()
        now, before = score(calls), earlier_score(self._counted) if self._done else None
        answered = [case for case in self._uncounted if case.replies]
        uncounted = tuple(dict.fromkeys(case.question.subject for case in self._uncounted))
        latest = self._done[-1].cases if self._done else []
        return {
            "anchors": now,
            "baseline_anchors": before,
            "stages": [
                StageScore(stage=check.stage, after_pairs=check.after_pairs, score=scored)
                for check in self._done
                if (scored := score(check.calls()))
            ],
            "categories": _scores_by(lambda anchor: anchor.category, calls),
            "slices": _scores_by(lambda anchor: anchor.slice, calls),
            "missed": evidence_of(misses([*latest, *answered])),
            "uncounted": uncounted,
            "uncounted_score": score([(case, case.replies[0]) for case in answered]),
            "warnings": [*_uncounted_warning(uncounted), *_confidence_warning(now, before)],
        }

    def baseline(self) -> Mapping[str, object]:
        return {"anchors": first_answers([*self._counted, *self._uncounted])}

    def _among_pairs(self) -> int:
        interleaves = self._counted and not self.context.in_jobs
        return self.context.pairs // self._interval if interleaves else 0

    def _calls(self) -> list[tuple[Case, Reply]]:
        """Pooled over the full checks; after an alarm, the last of them alone."""
        checks = self._done[-1:] if self.context.alarms else self._done
        return [call for check in checks for call in check.calls()]

    def _open(self, ask: Ask) -> list[Finding]:
        context, cases = self.context, self._counted
        findings = self._check("opening", cases, ask)
        ask_each(self._uncounted, ask)
        orders = zip(cases[::2], cases[1::2], strict=True)
        context.known_anchors = [a.anchor for a, b in orders if a.anchor and not misses([a, b])]
        right = [case for case in cases if not case.missed]
        random.Random(context.seed).shuffle(right)
        self._interleaved = InterleavedAnchors(right)
        self._interleaved_sent = context.pairs_sent // self._interval
        return findings

    def _check(self, stage: Stage, cases: list[Case], ask: Ask) -> list[Finding]:
        """Ask every case, and again wherever one answer cannot tell noise from drift."""
        if not cases:
            return []
        least = self._floor()
        passes = _ask_until_clear(cases, ask, least)
        if _correct(cases) / (passes * len(cases)) < least:
            findings = [self._under_floor(cases, passes * len(cases), least)]
        else:
            ask_while_missing(list(filter(is_critical, cases)), ask)
            findings = [*self._critical_misses(cases), *self._fall(cases, ask)]
        self._done.append(_FullCheck(stage, self.context.pairs_sent, cases, passes))
        return findings

    def _floor(self) -> float:
        """The setting or, after a release, the accuracy released less what noise can take off."""
        floors = [self.context.settings.min_accuracy]
        for seen in filter(None, (waiver.score for waiver in self.context.waived("floor"))):
            variance = max(seen.accuracy * (1 - seen.accuracy), 1 / seen.calls) / seen.calls
            floors.append(floor(100 * (seen.accuracy - _NOISE * sqrt(2 * variance))) / 100)
        return max(min(floors), 0)

    def _under_floor(self, cases: list[Case], calls: int, least: float) -> Finding:
        correct, usual = _correct(cases), least == self.context.settings.min_accuracy
        message = (
            f"The judge got {correct / calls:.1%} of the known answers right ({correct} of {calls} "
            f"calls), and {'it needs' if usual else 'the release covers no less than'} "
            f"{100 * least:g}%."
        )
        missed = evidence_of(case for case in cases if not all(map(case.hit, case.replies)))
        not_run = ["critical"] * any(map(is_critical, cases)) + ["fall"]
        return Finding("floor", message, missed, not_run=not_run)

    def _critical_misses(self, cases: list[Case]) -> Iterator[Finding]:
        waived = {id for waiver in self.context.waived("critical") for id, _ in waiver.missed}
        critical = (c for c in cases if is_critical(c) and c.question.subject not in waived)
        if missed := [case for case in critical if case.never_hit]:
            ids = list(dict.fromkeys(case.question.subject for case in missed))
            which = (
                "A critical known answer was" if len(ids) == 1 else "Critical known answers were"
            )
            message = f"{which} missed {STRIKES} times: {', '.join(ids)}."
            yield Finding("critical", message, evidence_of(missed))

    def _fall(self, cases: list[Case], ask: Ask) -> Iterator[Finding]:
        # A miss that a reviewer has seen is no news.
        seen = {call for waiver in self.context.waivers for call in waiver.missed}
        shared = [
            case
            for case in cases
            if case.earlier and (case.question.subject, case.question.swapped) not in seen
        ]
        were_right, fewest = list(filter(_was_right, shared)), least_change(len(shared))
        ask_while_missing(were_right, ask, fewest=fewest)
        if len(fell := [case for case in were_right if case.never_hit]) < fewest:
            return
        missed = sum(case.missed or not _was_right(case) for case in shared)
        if binomial_tail(len(fell), missed, FALLS_BY_NOISE) <= FALSE_ALARM:
            earlier = "in an earlier run" if self.context.baseline else "at the start"
            message = (
                f"{len(fell)} of {len(shared)} known answers that were right {earlier} are now "
                f"missed {STRIKES} times running, more than the judge's noise explains."
            )
            yield Finding("fall", message, evidence_of(fell))


def _ask_until_clear(cases: list[Case], ask: Ask, least: float) -> int:
    """Ask all cases again while their accuracy is just under the floor. Counts the passes."""
    for passes in range(1, MAX_PASSES + 1):
        ask_each(cases, ask)
        calls = passes * len(cases)
        margin = _NOISE * sqrt(least * (1 - least) / calls)
        borderline = least - margin <= _correct(cases) / calls < least
        repeats_itself = passes > 1 and all(len(set(map(c.hit, c.replies))) == 1 for c in cases)
        if not borderline or repeats_itself:
            break
    return passes


def _correct(cases: list[Case]) -> int:
    return sum(case.hit(reply) for case in cases for reply in case.replies)


def _was_right(case: Case) -> bool:
    return case.earlier is not None and case.earlier.winner == case.expected


def _scores_by(
    group_of: Callable[[Anchor], str | None], calls: list[tuple[Case, Reply]]
) -> dict[str, AnchorScore]:
    groups = defaultdict(list)
    for case, reply in calls:
        if case.anchor and (group := group_of(case.anchor)):
            groups[group].append((case, reply))
    return {group: scored for group in sorted(groups) if (scored := score(groups[group]))}


def _uncounted_warning(ids: Sequence[str]) -> Iterator[str]:
    if ids:
        listed = ", ".join(ids[:5]) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")
        yield (
            f"Anchors added or edited since the approval count toward no check ({listed}). "
            "`pairwise judge approve` brings them in."
        )


def _confidence_warning(today: AnchorScore | None, baseline: AnchorScore | None) -> Iterator[str]:
    now, before = (each.mean_confidence if each else None for each in (today, baseline))
    if now is not None and before is not None and abs(now - before) >= 0.1:
        yield f"Mean confidence on known answers is {now:.2f}, against {before:.2f} before."
