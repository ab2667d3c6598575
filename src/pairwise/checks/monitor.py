"""Run every check of one judge, from the opening of a batch to its close.

docs/methods/drift.md gives the method, and how often it is wrong.
"""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pairwise.checks.check import Check, Context, Finding, JobQuestions
from pairwise.checks.light_check import LightCheck
from pairwise.checks.questions import Ask
from pairwise.checks.registry import CHECKS
from pairwise.records.judging.calls import Call
from pairwise.records.judging.checks import (
    Alarm,
    Baseline,
    CheckPlan,
    CheckResult,
    CheckStatus,
    JudgeHealth,
    Stage,
)
from pairwise.records.judging.pairs import Question, Reply, Verdict


class Monitor:
    """Call `open`, then `interleave` and `observe` as pairs flow, then `close`.

    `open`, `confirm` and `close` return whether the batch may go on. A resumed batch builds a
    new monitor, lets it observe the stored verdicts, and opens again.
    """

    def __init__(self, context: Context, checks: Sequence[type[Check]] = CHECKS) -> None:
        self._context = context
        self._all = self._checks = [check(context) for check in checks]
        self._light = LightCheck(context) if context.full_check else None
        if self._light and self._light.applies:
            self._checks = [self._light, *(c for c in self._all if not c.skipped_when_light)]
        else:
            self._light = None
        self._verdicts = 0
        self._pairs_at_last_pass: int | None = None

    def plan(self) -> CheckPlan:
        """What the checks will cost, calling no judge."""
        lines = [line for check in self._checks for line in check.plan() if line.calls]
        pauses = sum(check.most_pauses() for check in self._all)
        return CheckPlan(
            checks=tuple(sorted(lines, key=lambda line: get_args(Stage).index(line.stage))),
            worst_case=sum(check.most_calls(pauses) for check in {*self._all, *self._checks}),
        )

    def open(self, ask: Ask, *, stop_at_alarm: bool = True) -> bool:
        """The checks that come before anything is spent on the tournament."""
        self._context.pairs_sent = self._verdicts // 2
        if self._verdicts:  # The full checks also ask again what was judged before the stop.
            self._light, self._checks = None, self._all
        self._look_lightly("opening", ask)
        return self._run("opening", ask, stop_at_alarm=stop_at_alarm)

    def interleave(self, pairs_sent: int) -> list[Question]:
        """Questions to send among the pairs now. `pairs_sent` includes those before a resume."""
        self._context.pairs_sent = max(self._context.pairs_sent, pairs_sent)
        return [question for check in self._checks for question in check.interleave()]

    def observe(self, question: Question, reply: Reply) -> None:
        """Take the reply to a real pair that was paid for, or to an interleaved question."""
        self._verdicts += question.purpose == "pair" and isinstance(reply, Verdict)
        for check in self._all:
            check.observe(question, reply)

    def observe_reused(self, verdict: Verdict) -> None:
        """Take a verdict from the cache."""
        for check in self._all:
            check.observe_reused(verdict)

    @property
    def suspicious(self) -> bool:
        """Send no more pairs until `confirm` has passed."""
        return any(check.suspicious for check in self._checks)

    def confirm(self, ask: Ask) -> bool:
        """Follow up on a suspicion, with every check in full unless a quick look clears it."""
        if all(check.clears(ask) for check in self._checks if check.suspicious):
            return not self._context.alarms
        return self._run("during", ask)

    def for_jobs(self) -> JobQuestions:
        """What to ask inside provider jobs."""
        asked = [check.for_jobs() for check in self._checks]
        return JobQuestions(
            {key: question for each in asked for key, question in each.by_key.items()},
            [key for each in asked for key in each.send],
            sum(each.least for each in asked),
        )

    def read_jobs(self, calls: Sequence[Call]) -> bool:
        """Whether the batch may go on, given the replies to those questions."""
        for check in self._checks:
            for finding in check.read_jobs(calls):
                self._alarm(finding, "during")
        return not self._context.alarms

    def close(self, ask: Ask) -> bool:
        """The checks that come after the last pair."""
        if self._context.alarms:
            return False
        self._context.pairs_sent = max(self._context.pairs_sent, self._verdicts // 2)
        if self._look_lightly("closing", ask):
            return self._run("during", ask)  # As after a pause: every check, with no quick look.
        return self._run("closing", ask)

    def report(self) -> JudgeHealth:
        """What the checks have found so far."""
        context, warnings = self._context, []
        fields: dict[str, Any] = {}
        for check in self._checks:
            fields |= check.report()
            warnings += [*check.warnings, *fields.pop("warnings", ())]
        return JudgeHealth(
            checks=tuple(filter(None, map(self._result, self._checks))),
            alarms=tuple(context.alarms),
            waived=tuple(context.waivers),
            warnings=tuple(warnings),
            min_accuracy=context.settings.min_accuracy,
            had_baseline=context.baseline is not None,
            pairs_at_last_pass=self._pairs_at_last_pass,
            **fields,
        )

    def baseline(self) -> Baseline:
        """What this batch showed, to compare later batches with."""
        fields = {key: value for check in self._checks for key, value in check.baseline().items()}
        return Baseline.model_validate(fields)

    def _look_lightly(self, stage: Stage, ask: Ask) -> bool:
        """Run the light check, if this batch has one. True if that turns it into the full one."""
        if self._light is None or self._light.has_no_doubt(stage, ask):
            return False
        self._light, self._checks, self._context.doubted = None, self._all, True
        return True

    def _run(self, stage: Stage, ask: Ask, *, stop_at_alarm: bool = True) -> bool:
        context = self._context
        for index, check in enumerate(self._checks):
            for finding in check.run(stage, ask):
                skipped = self._checks[index + 1 :] if stop_at_alarm else ()
                self._alarm(finding, stage, skipped)
            if context.alarms and stop_at_alarm:
                break
        if not context.alarms:
            self._pairs_at_last_pass = context.pairs_sent
        return not context.alarms

    def _alarm(self, finding: Finding, stage: Stage, skipped: Sequence[Check] = ()) -> None:
        alarm = Alarm(
            check=finding.fault,
            stage=stage,
            after_pairs=self._context.pairs_sent,
            message=finding.message,
            evidence=tuple(finding.evidence),
            scope=finding.scope,
            not_run=(*finding.not_run, *_faults_due(skipped, stage)),
        )
        self._context.alarms.append(alarm)

    def _result(self, check: Check) -> CheckResult | None:
        told = check.explain()
        fired = {alarm.check for alarm in self._context.alarms}
        failed = [fault for fault in check.faults if fault.name in fired]
        waived = [fault for fault in check.faults if self._context.waived(fault.name)]
        status: CheckStatus
        if failed or waived:
            status = "failed" if failed else "waived"
            evidence = " and ".join(fault.summary for fault in failed or waived)
            evidence += f"; {told.evidence}" if told and told.tested else ""
        elif told:
            status, evidence = "passed" if told.tested else "not_tested", told.evidence
        else:
            return None
        return CheckResult(name=check.name, claim=check.claim, status=status, evidence=evidence)


def _faults_due(checks: Sequence[Check], stage: Stage) -> Iterator[str]:
    """What these checks would still have looked for."""
    for check in checks:
        stages = {line.stage for line in check.plan() if line.calls}
        if "closing" in stages or (stages and stage == "opening"):
            yield from (fault.name for fault in check.faults)
