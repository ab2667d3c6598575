"""A judge at work outside any batch: for an approval, an overlap run or a golden set."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

from pairwise.batch.judging.judge_caller import JudgeCaller, Request
from pairwise.batch.judging.version_state import Member
from pairwise.batch.results.coverage import MIN_COVERAGE
from pairwise.calls.budget import BudgetSpentError
from pairwise.calls.controls import Controls
from pairwise.calls.transport import Transport, Transports, start_transports
from pairwise.checks.cut_prompts import Cut
from pairwise.errors import StoppedError
from pairwise.records.base import digest
from pairwise.records.judging.calls import Call
from pairwise.records.judging.pairs import Failure, Grade, Verdict
from pairwise.records.results.batch import Spend
from pairwise.records.settings.models import Usage
from pairwise.store.store import Store

GO_ON = "What was paid for is stored: run the same command again to go on from there."
_DATED_KEY_DAYS = 30


class StandaloneRun:
    """One piece of work by one judge. Its calls are stored under `key`, and feed no cache."""

    def __init__(
        self,
        key: str,
        member: Member,
        transport: Transport,
        runner: "Runner",
        paid: Sequence[Call],
    ) -> None:
        self.key, self.member, self._runner = key, member, runner
        self._latest = {call.key: call for call in paid if call.key}
        for call in paid:
            member.billing.allow_for(call.overrun)
        self.caller = JudgeCaller(member, transport, runner.controls, self._keep, self._void)

    def answers(self, stage: str, requests: Sequence[Request]) -> list[Verdict | Grade | Failure]:
        """Replies in the order asked. What an interrupted run paid for is not asked again."""
        paid = self._answered()
        self.caller.recount((r, paid[r.key].usage.input_tokens) for r in requests if r.key in paid)
        replies = {key: call.reply for key, call in self._answered().items()}
        left = [request for request in requests if request.key not in replies]
        meter = self._runner.controls.meter
        meter.begin(stage, len(requests), "calls", len(requests) - len(left))
        for request, call in self.caller.stream(left):
            replies[request.key] = call.reply
            meter.advance()
        answers = [replies[request.key] for request in requests]
        self._refuse_outage(answers)
        return answers

    def _answered(self) -> dict[str | None, Call]:
        return {key: c for key, c in self._latest.items() if not isinstance(c.reply, Failure)}

    def _keep(self, calls: list[Call]) -> None:
        self._runner.keep(self.key, calls)
        self._latest.update((call.key, call) for call in calls if call.key)

    def _void(self, cut: Cut) -> None:
        """A question's last call is the one that counts, so a failure is added after each."""
        unpaid = {"reply": cut.failure, "sent": False, "usage": Usage(), "cost": None}
        covered = (c for c in self._answered().values() if cut.covers(c.usage.input_tokens))
        self._keep([call.model_copy(update=unpaid) for call in covered])

    def _refuse_outage(self, answers: Sequence[Verdict | Grade | Failure]) -> None:
        """Calls that never reached the model say nothing of it, so they must not be scored."""
        failures = (answer for answer in answers if isinstance(answer, Failure))
        lost = [failure for failure in failures if failure.kind in ("unavailable", "rejected")]
        if len(lost) > (1 - MIN_COVERAGE) * len(answers):
            raise StoppedError(
                f'The server of judge "{self.member.name}" failed or refused {len(lost):,} of '
                f"{len(answers):,} calls: {lost[0].detail}"
            )


class Runner:
    """Makes the runs of one command, which share its transports and its budget."""

    def __init__(self, store: Store, controls: Controls, transports: Transports) -> None:
        self.store, self.controls, self._transports = store, controls, transports
        self.spend = Spend()

    @contextmanager
    def of(
        self, member: Member, *work: object, finished: Sequence[str] = ()
    ) -> Iterator[StandaloneRun]:
        """The same `work` is one run until its result is stored, and its key in `finished`."""
        judge = member.name, member.version
        key = next(k for n in count() if (k := digest(*judge, *work, n)) not in finished)
        # Stores of the first release have the day in the key.
        days = (datetime.now(UTC).date() - timedelta(back) for back in range(_DATED_KEY_DAYS))
        dated = (digest(*judge, str(day), *work, len(finished)) for day in days)
        paid = [call for each in (*dated, key) for call in self.store.judges.calls(each)]
        self.store.judges.add_version(member.as_version())
        self.controls.meter.begin(f"Starting {member.name}")
        with self._transports.for_model(member.judge) as transport:
            yield StandaloneRun(key, member, transport, self, paid)

    def keep(self, key: str, calls: list[Call]) -> None:
        self.store.judges.add_calls(key, calls)
        sent, so_far = [call for call in calls if call.sent], self.spend
        self.spend = Spend(
            calls=so_far.calls + len(sent),
            input_tokens=so_far.input_tokens + sum(call.usage.input_tokens for call in sent),
            output_tokens=so_far.output_tokens + sum(call.usage.output_tokens for call in sent),
            cost=so_far.cost + sum(call.cost or 0 for call in sent),
            unpriced_calls=so_far.unpriced_calls + sum(call.cost is None for call in sent),
        )


@contextmanager
def start_runner(store: Store, controls: Controls, after_stop: str) -> Iterator[Runner]:
    """`after_stop` tells the user where things stand if the work ends early."""
    controls.meter.begin("Starting workers")
    try:
        with start_transports() as transports:
            yield Runner(store, controls, transports)
    except BudgetSpentError:
        raise StoppedError(f"The tournament's `budget` is spent.\n{after_stop}") from None
    except StoppedError as error:
        raise StoppedError(f"{error}\n{after_stop}") from None
