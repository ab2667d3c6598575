"""The check inside provider jobs: questions that the judge got right live, asked again in each.

A vendor may serve jobs from other machines than live calls, so no live call can clear a job. It
stands or falls by its own replies. docs/methods/drift.md gives the rule.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pairwise.checks.anchors import is_critical
from pairwise.checks.check import Check, Context, Explanation, Fault, Finding, JobQuestions, planned
from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail
from pairwise.checks.planted.swapped_parts import FIRST_CALLS
from pairwise.checks.questions import STRIKES, Case, evidence_of, misses
from pairwise.ranking.schedules.looks import look_sizes
from pairwise.records.base import digest
from pairwise.records.judging.calls import IN_JOB, REQUESTS_PER_JOB_CHECK, Call
from pairwise.records.judging.checks import PlannedCheck
from pairwise.records.judging.pairs import Failure, Grade

ANCHORS = "anchors"
"""Their group in `Context.asked_live`. Planted pairs are under their part."""

_LEAST_ANCHOR_CALLS = 24
_PLANTED_REPEATS = 2
_LEAST_NOISE = 0.05
"""The share of misses that is allowed for even where the judge missed nothing live."""
_USUAL_JOB = 50_000


class JobAnswers(Check):
    """Sends anchors and planted pairs inside each provider job."""

    name = "provider jobs"
    claim = "unchanged"
    faults = (
        Fault(
            "job_anchors",
            "gets more known answers wrong inside a provider job than live",
            "anchors",
            remedy="Set `delivery: live`, and judge again.",
            needs_new_settings=True,
            in_job=True,
        ),
        Fault(
            "job_planted",
            "misses planted mistakes inside a provider job that it caught live",
            "made_pairs",
            remedy="Set `delivery: live`, and judge again.",
            needs_new_settings=True,
            in_job=True,
        ),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._right = self._calls = 0

    def plan(self) -> Iterator[PlannedCheck]:
        context = self.context
        if not (context.in_jobs and context.pairs):
            return
        jobs = math.ceil(2 * context.pairs / _USUAL_JOB)
        if context.may_stop_early:
            jobs += len(look_sizes(context.pairs, in_jobs=True)) - 1
        critical = 2 * sum(anchor.critical for anchor in context.anchors)
        others = 2 * len(context.anchors) - critical
        parts = len(context.outputs.parts) * (
            context.settings.planted and context.outputs.tasks_differ
        )
        always = STRIKES * critical + _PLANTED_REPEATS * FIRST_CALLS * parts
        due = max(2 * context.pairs // jobs // REQUESTS_PER_JOB_CHECK - always, _LEAST_ANCHOR_CALLS)
        yield planned(IN_JOB, "during", jobs * (always + min(due, others)))

    def for_jobs(self) -> JobQuestions:
        groups = self.context.asked_live
        anchors = groups.get(ANCHORS, [])
        planted = [c for group, cases in groups.items() if group != ANCHORS for c in cases]
        orders = list(zip(anchors[::2], anchors[1::2], strict=True))
        random.Random(self.context.seed).shuffle(orders)
        repeats = [(case, n) for case in filter(is_critical, anchors) for n in range(STRIKES)]
        repeats += [(case, n) for case in planted for n in range(_PLANTED_REPEATS)]
        others = [(case, 0) for case in chain(*orders) if not is_critical(case)]
        questions, send = {}, []
        for case, number in *repeats, *others:
            key = digest(case.question.subject, case.question.swapped, number)
            questions[key] = case.question.model_copy(update={"purpose": IN_JOB})
            send += [key] * bool(_right_live(case))
        always = sum(bool(_right_live(case)) for case, _ in repeats)
        return JobQuestions(questions, send, always + _LEAST_ANCHOR_CALLS)

    def read_jobs(self, calls: Iterable[Call]) -> list[Finding]:
        by_job = defaultdict(list)
        for call in calls:
            by_job[call.job or ""].append(call)
        self.warnings, self._right, self._calls = [], 0, 0
        findings = []
        for number, (job, own) in enumerate(by_job.items(), start=1):
            # The risks of all jobs add up to under twice that of the first.
            found = self._read_job(job, own, FALSE_ALARM / number**2)
            waived = {(waiver.check, waiver.scope) for waiver in self.context.waivers}
            findings += [each for each in found if (each.fault, each.scope) not in waived]
        return findings

    def explain(self) -> Explanation | None:
        if not self._calls:
            return None
        return Explanation(f"{self._right:,} of {self._calls:,} right inside provider jobs")

    def _read_job(self, job: str, calls: Sequence[Call], risk: float) -> Iterator[Finding]:
        replies = defaultdict(list)
        for call in calls:
            lost = isinstance(call.reply, Failure) and call.reply.kind in (
                "unavailable",
                "rejected",
            )
            if not (lost or isinstance(call.reply, Grade)):  # An outage is not drift.
                replies[call.subject, call.swapped].append(call.reply)
        if 2 * sum(map(len, replies.values())) < len(calls):
            self.warnings.append(
                f"Provider job {job} gave no reply to most of the known answers in it, so only "
                "the live checks cover its verdicts."
            )
        for group, live in self.context.asked_live.items():
            asked = [
                replace(case, replies=[reply])
                for case in live
                for reply in replies[case.question.subject, case.question.swapped]
            ]
            missed = misses(asked)
            # An unchanged judge misses what it once got right no more often than it misses at all.
            known = [right for right in map(_right_live, live) if right is not None]
            noise = min(known.count(False) / max(len(known), 1) + _LEAST_NOISE, 0.95)
            too_many = binomial_tail(len(missed), len(asked), noise) <= risk
            score = f"{len(missed)} of {len(asked)}"
            if group == ANCHORS:
                self._right += len(asked) - len(missed)
                self._calls += len(asked)
                yield from _critical_misses(job, missed) or _anchor_misses(
                    job, missed, score, too_many
                )
            elif too_many and 3 * len(missed) >= len(asked):
                message = (
                    f"Inside provider job {job}, the judge missed a mistake planted in the {group} "
                    f"in {score} calls. It caught the same mistakes live."
                )
                evidence = [case.evidence().with_texts(case.question.pair) for case in missed]
                yield Finding("job_planted", message, evidence, scope=job)


def _right_live(case: Case) -> bool | None:
    """At the opening or, where a light check left it out, in the baseline."""
    if case.replies:
        return not case.missed
    return case.earlier.winner == case.expected if case.earlier else None


def _critical_misses(job: str, missed: list[Case]) -> list[Finding]:
    counts = Counter((c.question.subject, c.question.swapped) for c in filter(is_critical, missed))
    ids = ", ".join(dict.fromkeys(f'"{id}"' for (id, _), n in counts.items() if n >= STRIKES))
    message = (
        f"Inside provider job {job}, the judge missed a critical known answer {STRIKES} times "
        f"running, which it got right live: {ids}."
    )
    return [Finding("job_anchors", message, evidence_of(missed), scope=job)] if ids else []


def _anchor_misses(job: str, missed: list[Case], score: str, too_many: bool) -> list[Finding]:
    message = (
        f"Inside provider job {job}, the judge missed {score} known answers that it got right "
        "live, more than its noise explains."
    )
    return [Finding("job_anchors", message, evidence_of(missed), scope=job)] if too_many else []
