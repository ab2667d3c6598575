"""One judge at work on a batch, and its checks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from pairwise.batch.attempt import Attempt
from pairwise.batch.judging.judge_caller import JudgeCaller, Request
from pairwise.batch.judging.replies import Replies
from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.plan.estimates import check_context, sample_outputs
from pairwise.calls.jobs.caller import JobCaller
from pairwise.calls.transport import Transport
from pairwise.checks.approval import regression_check
from pairwise.checks.cut_prompts import FEWEST_TOKENS, Cut
from pairwise.checks.model_names import model_name_warning
from pairwise.checks.monitor import Monitor
from pairwise.checks.questions import Ask
from pairwise.ranking.schedules.fixed import Pairing
from pairwise.records.base import digest
from pairwise.records.judging.calls import IN_JOB, Call, PairId
from pairwise.records.judging.checks import JudgeHealth, Stage
from pairwise.records.judging.jobs import Owner
from pairwise.records.judging.pairs import Failure, Grade, Question, Verdict
from pairwise.records.settings.judges import Criterion
from pairwise.records.versions.history import KeptBaseline

_REUSE_CHUNK = 500


class Judging:
    """Starts from the calls that earlier attempts stored, and repeats none that has a verdict."""

    def __init__(
        self,
        member: Member,
        transport: Transport,
        entries: Entries,
        paid_pairs: int,
        attempt: Attempt,
    ) -> None:
        self.member = member
        self._context = partial(
            check_context,
            member,
            attempt.inputs.anchors,
            attempt.tournament,
            paid_pairs,
            entries.longest_pair(),
            sample_outputs(entries, attempt.tournament.seed),
        )
        self._entries, self._attempt = entries, attempt
        self._keep = partial(attempt.store.calls.add, attempt.lease)
        self._jobs = attempt.jobs.callers.get(Owner("judge", member.name))
        self._caller = JudgeCaller(
            member, transport, attempt.controls, self._keep, self._void, self._jobs
        )
        self._final_health = attempt.store.batches.failed_check(attempt.lease.batch, member.name)
        self._closed = False
        self._load()
        self.accepted = set(self.replies.failures if attempt.accepts_failures else ())
        """The keys of failed questions that are not to be asked again."""

    def open(self) -> bool:
        """Check the judge before anything is spent on the tournament."""
        if self._final_health:  # An earlier driver ended before it could store the quarantine.
            return False
        if self.member.kept and self.member.changed:
            self._final_health = regression_check(
                self.member.unseen(self._attempt.inputs.anchors),
                self._caller.ask,
                min_accuracy=self._attempt.tournament.calibration.min_accuracy,
                baseline=self.member.kept.baseline,
            )
            return False
        if self._caller.recount(self._long_pairs()):
            self._load()  # No check may compare the judge with a verdict on a cut prompt.
        return self._check("opening", self._monitor.open)

    def judge(self, pairings: Iterable[Pairing]) -> bool:
        """Judge pairs in both orders, with checks among them. False if the judge drifted."""

        def requests() -> Iterator[Request]:
            for pairing in pairings:
                if self._entries.by_verifiers(pairing)[0] == "pending":
                    yield from self._entries.requests(self.member.name, pairing, "pair")

        done, total = self._reuse(requests())
        open_requests, meter = filter(self._is_open, requests()), self._attempt.controls.meter
        if self._jobs:
            meter.begin(f"Judging with {self.member.name}", total // 2, "pairs", done / 2)
            return self._judge_in_jobs(self._jobs, open_requests)
        while done < total:
            meter.begin(f"Judging with {self.member.name}", total // 2, "pairs", done / 2)
            for request, call in self._caller.stream(self._with_checks(open_requests)):
                self.replies.add(call)
                self._observe(request, call.reply)
                if request.key:
                    done += 1
                    meter.advance(0.5)
            if self._monitor.suspicious and not self._check("during", self._monitor.confirm):
                return False
        return True

    def judge_blind(self, pairings: Iterable[Pairing]) -> None:
        """Judge pairs that verifiers decided, without showing what they found."""
        blind = partial(self._entries.requests, self.member.name, purpose="blind")
        self._settle(
            "Sampling verified pairs", lambda: (r for pairing in pairings for r in blind(pairing))
        )

    def grade(self, criterion: Criterion, names: list[str]) -> None:
        """Grade every output, or every step, under a criterion."""
        version = self.member.packets.criterion_version(criterion)
        cases = partial(self._entries.criterion_requests, criterion, version, names)
        self._settle(f"Grading {criterion.name}", lambda: (request for *_, request in cases()))

    def close(self) -> bool:
        """Check that the judge is still the one that opened the batch."""
        self._closed = self._check("closing", self._monitor.close)
        return self._closed

    @property
    def health(self) -> JudgeHealth:
        health = self._final_health or self._monitor.report()
        return health.model_copy(update={"unfinished": not (self._closed or health.alarms)})

    @property
    def reported_models(self) -> tuple[str, ...]:
        return tuple(self._caller.reported_models)

    @property
    def failures(self) -> list[Failure]:
        return [*self._caller.check_failures, *self.replies.failures.values()]

    def warnings(self) -> Iterator[str]:
        before = self.member.kept.baseline.reported_models if self.member.kept else ()
        if renamed := model_name_warning(self.reported_models, before):
            yield renamed

    def new_baseline(self) -> KeptBaseline:
        """What this batch showed of the judge, for later batches to be held to."""
        known = {"version": self.member.version, "reported_models": self.reported_models}
        baseline = self._monitor.baseline().model_copy(update=known)
        return KeptBaseline(key=digest(self._attempt.lease.batch, known), baseline=baseline)

    def _judge_in_jobs(self, jobs: JobCaller, requests: Iterator[Request]) -> bool:
        """A job that fails its checks is stored all the same, and no other job follows it."""
        self._caller.check_in_jobs(self._monitor.for_jobs())
        calls, batch = self._attempt.store.calls, self._attempt.lease.batch
        checks = list(calls.checks(batch, purpose=IN_JOB, judge=self.member.name))
        sound = self._monitor.read_jobs(checks)
        jobs.transport.full |= not sound
        for request, call in self._caller.stream(requests):
            self.replies.add(call)
            self._observe(request, call.reply)
            self._attempt.controls.meter.advance(0.5)
        if not sound:
            return self._check("during", lambda _: False)
        return not self._monitor.suspicious or self._check("during", self._monitor.confirm)

    def _check(self, stage: Stage, check: Callable[[Ask], bool]) -> bool:
        passed = check(self._caller.ask)
        health = self._monitor.report()
        if not passed:
            self._attempt.store.batches.keep_failed_check(
                self._attempt.lease, self.member.name, health
            )
        accuracy = health.stages[-1].score.accuracy if health.stages else None
        if accuracy is not None:
            self._caller.metrics.set_accuracy(accuracy)
        found = {"judge": self.member.name, "passed": passed, "anchor_accuracy": accuracy}
        self._attempt.controls.meter.log("judge checked", stage=stage, **found)
        return passed

    def _load(self) -> None:
        name = self.member.name
        context = replace(self._context(), check_counts=self._caller.check_counts)
        self.replies, self._monitor, self._pair_calls = Replies(), Monitor(context), 0
        self._long: dict[str | None, tuple[PairId | None, int]] = {}
        """By key, the stored verdicts on prompts long enough to be cut, with their tokens."""
        for call in self._attempt.store.calls.of(self._attempt.lease.batch, judge=name):
            self.replies.add(call)
            self.member.billing.allow_for(call.overrun)
            if call.model and call.sent:
                self._caller.reported_models[call.model] = None
            paid = call.key and call.sent and not isinstance(call.reply, Failure)
            if paid and call.usage.input_tokens >= FEWEST_TOKENS:
                pair = call.pair if call.purpose == "pair" else None
                self._long[call.key] = pair, call.usage.input_tokens
            self._observe_reused(call)
            own = call.purpose == "pair" and call.sent  # No check ever reads the cache.
            if own and call.pair and isinstance(call.reply, Verdict):
                request = self._entries.requests(name, self._entries.pairing(call.pair), "pair")
                self._observe(request[call.swapped], call.reply)
                self._pair_calls += 1

    def _observe(self, request: Request, reply: Verdict | Grade | Failure) -> None:
        outage = isinstance(reply, Failure) and reply.kind == "unavailable"  # That is not drift.
        if isinstance(request.case, Question) and not isinstance(reply, Grade) and not outage:
            self._monitor.observe(request.case, reply)

    def _observe_reused(self, call: Call) -> None:
        if call.purpose == "pair" and not call.sent and isinstance(call.reply, Verdict):
            self._monitor.observe_reused(call.reply)

    def _long_pairs(self) -> Iterator[tuple[Request, int]]:
        for key, (pair, tokens) in self._long.items():
            if pair:
                orders = self._entries.requests(
                    self.member.name, self._entries.pairing(pair), "pair"
                )
                yield from ((request, tokens) for request in orders if request.key == key)

    def _void(self, cut: Cut) -> None:
        def why(call: Call) -> Failure | None:
            if not cut.covers(call.usage.input_tokens):
                return None
            self.replies.add(call.model_copy(update={"reply": cut.failure}))
            return cut.failure

        self._attempt.store.calls.void(self._attempt.lease, self.member.name, why)

    def _with_checks(self, requests: Iterator[Request]) -> Iterator[Request]:
        """Ends early, leaving the rest of `requests` unread, when a check becomes suspicious."""
        while not self._monitor.suspicious and (request := next(requests, None)):
            yield request
            self._pair_calls += 1
            yield from map(Request, self._monitor.interleave(self._pair_calls // 2))

    def _settle(self, stage: str, requests: Callable[[], Iterator[Request]]) -> None:
        if long := self._long:
            self._caller.recount((r, long[r.key][1]) for r in requests() if r.key in long)
        done, total = self._reuse(requests())
        if done < total:
            meter = self._attempt.controls.meter
            meter.begin(stage, total, "calls", done)
            for _, call in self._caller.stream(filter(self._is_open, requests())):
                self.replies.add(call)
                meter.advance()

    def _is_open(self, request: Request) -> bool:
        return request.key not in self.replies.marks and request.key not in self.accepted

    def _reuse(self, requests: Iterator[Request]) -> tuple[int, int]:
        """Take the verdicts that trusted batches paid for. Counts requests settled, and all."""
        # A verdict that a job has brought is paid for, so it must not give way to a copy.
        unread = self._jobs and self._jobs.transport.unread_jobs()
        cache, done, total = {} if unread else self.member.cache, 0, 0
        while chunk := list(islice(requests, _REUSE_CHUNK)):
            wanted = list(filter(self._is_open, chunk))
            known = [(cache[r.packet], r.packet, r.names) for r in wanted if r.packet in cache]
            copies = self._attempt.store.calls.reuse(self._attempt.lease, known)
            for call in copies:
                self.replies.add(call)
                self._observe_reused(call)
            done, total = done + len(chunk) - len(wanted) + len(copies), total + len(chunk)
        return done, total
