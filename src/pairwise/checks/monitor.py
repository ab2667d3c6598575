"""Every check of one judge, from the opening of a batch to its close.

docs/methods/drift.md gives the method, and how often it is wrong.
"""

import random
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pairwise.checks.anchors import afresh, anchor_trials, check_anchors, first_answers
from pairwise.checks.findings import Findings
from pairwise.checks.habits import habits_of
from pairwise.checks.interleaved_anchors import Sentinels
from pairwise.checks.probes import CheckCounts, Probes
from pairwise.checks.questions import Ask, Finding, ask_each
from pairwise.checks.repeated_pairs import MAX_PAIRS, Sample
from pairwise.checks.sizes import Sizes, plan_checks
from pairwise.checks.waivers import NOTHING_WAIVED, Waived
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline, CheckPlan, JudgeHealth, PlannedCheck, Stage
from pairwise.records.judging.pairs import Pair, Question, Reply, Verdict, Winner

_NO_ANCHORS = Finding(
    "no_anchors",
    "None of the anchors is in the approved baseline, so nothing can vouch for the judge: "
    "restore them, or run `pairwise judge approve`.",
)


class Inherited(NamedTuple):
    """Verdicts that are kept from a quarantined batch."""

    batch: str
    verdicts: int
    latest: Sequence[tuple[Question, Verdict]]
    """The newest first: if the drift began earlier than it seemed to, these are the ones it hit."""

    @property
    def calls(self) -> int:
        return min(max(self.verdicts // 4, 20), MAX_PAIRS)


class Watch:
    """Call `open`, then `sentinels` and `observe` as pairs flow, then `close`.

    `open`, `confirm` and `close` return whether the batch may go on. A resumed batch builds a
    new Watch, lets it observe the stored verdicts, and opens again.
    """

    def __init__(
        self,
        anchors: Sequence[Anchor],
        *,
        min_accuracy: float,
        baseline: Baseline | None,
        pairs: int,
        seed: int,
        longest: Pair | None,
        max_output_chars: int,
        waived: Waived = NOTHING_WAIVED,
        inherited: Inherited | None = None,
    ) -> None:
        trials = anchor_trials(anchors, baseline)
        approved = baseline is not None and baseline.approved and "no_anchors" not in waived
        self._counted = [trial for trial in trials if trial.earlier or not approved]
        uncounted = [trial for trial in trials if approved and not trial.earlier]
        self._findings = Findings(min_accuracy, baseline, uncounted)
        self._waived, self._inherited = waived, inherited
        # A judge that is known to differ from the baseline is still held to its own first verdicts.
        self._kept = Sample.kept(baseline.sample if baseline and "sample" not in waived else ())
        self._earliest = Sample()
        self._sizes = Sizes(pairs, anchor_calls=len(self._counted), kept=len(self._kept))
        self._seed = seed
        self._longest = None if "padded" in waived else longest
        self._max_chars = max_output_chars
        self._sentinels = Sentinels([])
        self._sentinels_sent: int | None = None
        self._repeats_due = self._sizes.repeats_early and not waived.own_sample
        self._winners: Counter[Winner] = Counter()
        self._reused: Counter[Winner] = Counter()
        self._pairs_sent = 0
        self._before_resume: deque[tuple[Question, Verdict]] = deque(maxlen=2 * MAX_PAIRS)

    def planned_calls(self) -> CheckPlan:
        """What the checks will cost, calling no judge."""
        anchors = [trial.anchor for trial in self._counted[::2] if trial.anchor]
        probes = Probes(anchors, self._longest, self._max_chars)
        plan = plan_checks(self._sizes, self._counted, self._findings.uncounted, self._kept, probes)
        if self._inherited is None:
            return plan
        calls = self._inherited.calls
        check = PlannedCheck(name="kept verdicts", stage="opening", calls=calls, questions=())
        return plan.model_copy(update={"checks": (*plan.checks, check)})

    def open(self, ask: Ask, check_counts: CheckCounts | None = None) -> bool:
        """The checks that come before anything is spent on the tournament."""
        self._pairs_sent = self._winners.total() // 2
        if not self._counted and "no_anchors" not in self._waived:
            self._findings.add("opening", self._pairs_sent, [_NO_ANCHORS])
            return False
        self._check_anchors("opening", ask)
        ask_each(self._findings.uncounted, ask)
        self._check_sample("opening", ask)
        # No check may have followed the last verdicts, and a judge that drifted can recover.
        before_resume = reversed(self._before_resume)
        self._check_again(before_resume, "just before the batch stopped", self._sizes.sample, ask)
        if kept := self._inherited:
            self._check_again(kept.latest, f"batch {kept.batch}", kept.calls, ask)
        self._probe(ask, check_counts)
        right = [trial for trial in self._counted if not trial.missed]
        random.Random(self._seed).shuffle(right)
        self._sentinels = Sentinels(right)
        self._sentinels_sent = self._pairs_sent // self._sizes.sentinel_interval
        return self._passed()

    def sentinels(self, pairs_sent: int) -> list[Question]:
        """Checks to mix into the stream now. `pairs_sent` includes those before a resume."""
        if self._sentinels_sent is None:
            return []
        self._pairs_sent = max(self._pairs_sent, pairs_sent)
        due = self._pairs_sent // self._sizes.sentinel_interval - self._sentinels_sent
        self._sentinels_sent += due
        questions = self._sentinels.take(due) if due else []
        if self._repeats_due and self._earliest.has_all_pairs:
            # A second answer this early measures the judge's noise before it can have changed.
            self._repeats_due = False
            questions += [e.question for e in self._earliest.entries()[: self._sizes.sample]]
        return questions

    def observe(self, question: Question, reply: Reply) -> None:
        """Take the reply to a real pair, unless it came from a cache, or to one of `sentinels`."""
        if question.purpose == "sentinel":
            self._sentinels.observe(question, reply)
        elif question.purpose == "sample":
            self._earliest.add_repeat(question, reply)
        elif question.purpose == "pair" and isinstance(reply, Verdict):
            self._winners[reply.winner] += 1
            if self._sentinels_sent is None:
                self._before_resume.append((question, reply))
            if self._sizes.uses_earliest:
                self._earliest.offer(question, reply)

    def observe_reused(self, verdict: Verdict) -> None:
        """Take a verdict from the cache. It counts in the judge's figures, and toward no check."""
        self._reused[verdict.winner] += 1

    @property
    def suspicious(self) -> bool:
        """Sentinels are failing: send no more pairs until `confirm` has passed."""
        return self._sentinels.suspicious

    def confirm(self, ask: Ask) -> bool:
        """Follow up on failing sentinels, with a full check if a light one agrees with them."""
        if self._sentinels.spot_check(ask):
            return not self._findings.alarms
        self._check_anchors("during", ask)
        self._check_sample("during", ask)
        return self._passed()

    def close(self, ask: Ask) -> bool:
        """The checks that come after the last pair."""
        if self._findings.alarms:
            return False
        self._pairs_sent = max(self._pairs_sent, self._winners.total() // 2)
        if self._sizes.full_close or not self._sentinels.spot_check(ask):
            self._check_anchors("closing", ask)
        self._check_sample("closing", ask)
        return self._passed()

    def report(self) -> JudgeHealth:
        """What the checks have found so far."""
        health = self._findings.report(habits_of(self._winners + self._reused))
        return health.model_copy(update={"waived": self._waived.waivers})

    def baseline(self) -> Baseline:
        """What this batch showed, to compare later batches with."""
        if self._sizes.uses_earliest and len(self._earliest) > len(self._kept):
            sample = self._earliest.record(with_earlier=True)
        else:
            sample = self._kept.record(with_earlier=False)
        return Baseline(
            anchors=first_answers([*self._counted, *self._findings.uncounted]),
            sample=sample,
            habits=habits_of(self._winners + self._reused),
        )

    def _check_anchors(self, stage: Stage, ask: Ask) -> None:
        trials = self._counted if stage == "opening" else list(map(afresh, self._counted))
        earlier = "in the baseline" if self._findings.baseline else "at the opening"
        if trials:
            check = check_anchors(trials, ask, self._findings.min_accuracy, earlier, self._waived)
            self._findings.add_check(stage, self._pairs_sent, check)

    def _check_sample(self, stage: Stage, ask: Ask) -> None:
        for sample in self._kept, self._earliest:
            if not (self._findings.alarms or self._waived.own_sample):
                self._findings.add(stage, self._pairs_sent, sample.check(ask, self._sizes.sample))
        if stage == "opening" and self._earliest:
            # After a resume, a second answer may come from another judge than the first did.
            self._repeats_due = False

    def _check_again(
        self, verdicts: Iterable[tuple[Question, Verdict]], since: str, calls: int, ask: Ask
    ) -> None:
        sample = Sample(since)
        for question, verdict in verdicts:
            sample.offer(question, verdict)
        if not (self._findings.alarms or self._waived.own_sample):
            self._findings.add("opening", self._pairs_sent, sample.check(ask, calls))

    def _probe(self, ask: Ask, check_counts: CheckCounts | None) -> None:
        if self._findings.alarms:
            return
        orders = zip(self._counted[::2], self._counted[1::2], strict=True)
        right = [a.anchor for a, b in orders if a.anchor and not (a.missed or b.missed)]
        probes = Probes(right, self._longest, self._max_chars)
        self._findings.add("opening", self._pairs_sent, probes.check_window(ask, check_counts))
        if not self._findings.alarms:
            probes.check_length_bias(ask)
        self._findings.warnings += probes.warnings

    def _passed(self) -> bool:
        if not self._findings.alarms:
            self._findings.pairs_at_last_pass = self._pairs_sent
        return not self._findings.alarms
