"""The one path to a judge, for anchors, real pairs and criteria alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pairwise.batch.judging.version_state import Member
from pairwise.calls import caller
from pairwise.calls.controls import Controls
from pairwise.calls.jobs.caller import JobCaller
from pairwise.calls.jobs.transport import JobChecks, check_key
from pairwise.calls.transport import Transport
from pairwise.checks.check import JobQuestions
from pairwise.checks.cut_prompts import FEWEST_TOKENS, Counted, Cut, CutCheck
from pairwise.errors import StoppedError
from pairwise.judges.packets import Packet, Packets
from pairwise.providers.faults import is_turned_away
from pairwise.providers.prices import size_of
from pairwise.records.judging.calls import (
    Call,
    Exchange,
    PairId,
    QuestionNames,
    is_too_long,
    is_unanswered,
)
from pairwise.records.judging.pairs import Failure, Grade, Pair, Question, Reply, Verdict
from pairwise.records.settings.judges import Criterion
from pairwise.records.settings.models import Prompt
from pairwise.workers.metrics import Metrics


class CriterionCase(NamedTuple):
    """A pass/fail question about one output, or one step of it."""

    criterion: Criterion
    subject: str
    task: str
    reference: str | None
    output: str


class Request(NamedTuple):
    """A question, and the names under which its call is stored."""

    case: Question | CriterionCase
    pair: PairId | None = None
    key: str | None = None
    packet: str | None = None

    @property
    def may_overflow(self) -> bool:
        """It is made to test the context window, so its failure says nothing of the server."""
        return isinstance(self.case, Question) and self.case.purpose == "padded"

    @property
    def task(self) -> str:
        return self.case.task if isinstance(self.case, CriterionCase) else self.case.pair.task

    @property
    def names(self) -> QuestionNames:
        swapped = isinstance(self.case, Question) and self.case.swapped
        return QuestionNames(
            subject=self.case.subject, pair=self.pair, swapped=swapped, key=self.key
        )

    def call(self, judge: str, reply: Verdict | Grade | Failure, **details: object) -> Call:
        purpose = self.case.purpose if isinstance(self.case, Question) else "criterion"
        asked = {"judge": judge, "purpose": purpose, "packet": self.packet, **self.names}
        return Call.model_validate({"reply": reply, **asked, **details})


class JudgeCaller:
    """Calls one judge. `keep` gets every attempt before anyone else sees its reply.

    When the server turns out to have cut a prompt, `void` must take back the verdicts that were
    kept on such prompts, and the work stops. With `jobs`, only the `ask` methods call live.
    """

    def __init__(
        self,
        member: Member,
        transport: Transport,
        controls: Controls,
        keep: Callable[[list[Call]], None],
        void: Callable[[Cut], None],
        jobs: JobCaller | None = None,
    ) -> None:
        self._member, self._controls, self._keep, self._void = member, controls, keep, void
        name, retries = f'Judge "{member.name}"', member.judge.retries
        self._caller = caller.Caller(
            transport, name, controls, retries, member.billing, counts_calls=True
        )
        self._jobs = jobs
        self.metrics = Metrics(controls.meter.batch, member.name)
        self.reported_models: dict[str, None] = {}
        """The names that the server gave for the model, in the order of first use."""
        self.check_failures: list[Failure] = []
        """The unusable replies to anchors and to pairs that were judged again."""
        self._cuts = CutCheck(self._prompt, self._count_tokens)
        self._may_cut = member.judge.provider != "local"  # That one refuses a long prompt openly.

    def stream(
        self, requests: Iterable[Request], *, live: bool = False
    ) -> Iterator[tuple[Request, Call]]:
        """Each request with its last call, in the order of arrival, unless it waits for a job."""
        through = self._caller if live else self._jobs or self._caller
        left, more = iter(requests), True

        def until_in_doubt() -> Iterator[Request]:
            nonlocal more
            while not self._cuts.due:
                if (request := next(left, None)) is None:
                    more = False
                    return
                yield request

        while more:
            yield from self._send(until_in_doubt(), through)
            if cut := self._cuts.check(last=not more):
                self._void(cut)
                raise StoppedError(f"{self._caller.name} cannot be used. {cut.message}")

    def check_counts(self, longest: Pair) -> Cut | bool:
        """What the server's token counts show of its window, before any pair is sent."""
        request = Request(Question(pair=longest, swapped=False, purpose="pair", subject="longest"))
        return isinstance(self._packet(request), Packet) and self._cuts.open(request)

    def recount(self, earlier: Iterable[tuple[Request, int]]) -> bool:
        """Take the token counts of an earlier attempt. True if verdicts were void for being cut."""
        if not self._may_cut:
            return False
        long = ((request, n) for request, n in earlier if n >= FEWEST_TOKENS)
        cuts = self._cuts.recount({Counted(n, size_of(self._prompt(r))): r for r, n in long})
        for cut in cuts:
            self._void(cut)
        return bool(cuts)

    def ask(self, questions: Sequence[Question]) -> list[Reply]:
        """For the checks: replies in the order asked. What says nothing of the judge stops it."""
        replies: list[Reply] = []
        for question, reply in zip(questions, self.ask_all(questions), strict=True):
            assert not isinstance(reply, Grade)
            if isinstance(reply, Failure) and reply.kind in ("unavailable", "rejected"):
                if Request(question).may_overflow:
                    # Servers refuse a prompt that is too long in many ways, a timeout among them.
                    reply = Failure(kind="too_long", detail=reply.detail)
                elif not (question.may_fail and reply.kind == "rejected"):
                    raise self._no_judge(reply)
            replies.append(reply)
        anchors = [r for q, r in zip(questions, replies, strict=True) if q.purpose == "anchor"]
        blocked = [r for r in anchors if isinstance(r, Failure) and is_turned_away(r)]
        if blocked and blocked == anchors:  # A firewall or guardrail, and no reply of the judge.
            raise self._no_judge(blocked[0])
        return replies

    def ask_all(self, cases: Sequence[Question | CriterionCase]) -> list[Verdict | Grade | Failure]:
        """Replies in the order asked, failures of every kind included."""
        requests, replies = [Request(case) for case in cases], {}
        self._controls.meter.begin(f"Checking {self._member.name}", len(cases), "calls")
        for request, call in self.stream(requests, live=True):
            replies[id(request)] = call.reply
            self._controls.meter.advance()
        return [replies[id(request)] for request in requests]

    def check_in_jobs(self, asked: JobQuestions) -> None:
        """Have each new job carry these questions, and store the replies of ended jobs."""
        assert self._jobs
        requests = {key: Request(question) for key, question in asked.by_key.items()}
        packets = {k: p for k, r in requests.items() if isinstance(p := self._packet(r), Packet)}
        prompts = [(key, packets[key].prompt) for key in asked.send if key in packets]
        self._jobs.transport.checks = JobChecks(prompts, asked.least)
        sent = (
            caller.Request((requests[key], packet), packet.prompt, check_key(job, key))
            for job in self._jobs.transport.unread_jobs()
            for key, packet in packets.items()
        )
        for replies in self._jobs.stream(sent, self._read, once=True):
            self._store(replies, list(map(self._call, replies)))

    def _send(
        self, requests: Iterable[Request], through: caller.Caller | JobCaller
    ) -> Iterator[tuple[Request, Call]]:
        unsendable: list[tuple[Request, Call]] = []
        for replies in through.stream(self._packed(requests, unsendable), self._read):
            calls = list(map(self._call, replies))
            self._store(replies, calls)
            yield from (
                (r.request.item[0], c) for r, c in zip(replies, calls, strict=True) if r.final
            )
        self._keep([call for _, call in unsendable])
        yield from unsendable

    def _count_tokens(self, prompts: Sequence[Prompt]) -> list[float]:
        """The server's count of each prompt, for the cut check. The calls are stored as any."""
        counts, lost = [0.0] * len(prompts), []
        requests = (caller.Request(index, prompt) for index, prompt in enumerate(prompts))

        def verdict(index: int, exchange: Exchange) -> Verdict | Failure:
            if isinstance(exchange.answer, Failure):
                return exchange.answer
            return self._member.packets.verdict(exchange.answer, Packet(prompts[index], cut=False))

        def read(index: int, exchange: Exchange) -> float | Verdict | Failure:
            """A reply with a count is not asked for again, whatever it says."""
            reply = verdict(index, exchange)
            counts[index] = math.inf if is_too_long(reply) else exchange.reported_tokens
            return counts[index] or reply

        stored = partial(Call, judge=self._member.name, purpose="padded", subject="token count")
        for replies in self._caller.stream(requests, read):
            said = [(r, verdict(r.request.item, r.result)) for r in replies]
            self._store(replies, [stored(reply=v, **_details(r)) for r, v in said])
            lost += [r.result.answer for r in replies if r.final and is_unanswered(r.result)]
        if lost and len(lost) == len(prompts):  # A long prompt alone may have timed out.
            raise self._no_judge(lost[0])
        return counts

    def _store(self, replies: Sequence[caller.Reply[Any, Any]], calls: list[Call]) -> None:
        self._keep(calls)
        self.metrics.count(calls, retries=sum(not reply.final for reply in replies))
        for reply in replies:
            self._controls.meter.failures += reply.final and isinstance(reply.answer, Failure)
            if reply.result.model:
                self.reported_models[reply.result.model] = None

    def _no_judge(self, failure: Failure) -> StoppedError:
        if failure.kind == "unavailable":
            return self._caller.outage(failure)
        return StoppedError(f"{self._caller.name} refuses the request: {failure.detail}")

    def _packed(
        self, requests: Iterable[Request], unsendable: list[tuple[Request, Call]]
    ) -> Iterator[caller.Request[tuple[Request, Packet]]]:
        for request in requests:
            packet = self._packet(request)
            if isinstance(packet, Failure):
                unsendable.append((request, request.call(self._member.name, packet, sent=False)))
            else:
                task = None if request.may_overflow else request.task
                yield caller.Request((request, packet), packet.prompt, request.key, task)

    def _packets(self, request: Request) -> Packets:
        plain = isinstance(request.case, Question) and request.case.default_rubric
        return self._member.default_packets if plain else self._member.packets

    def _packet(self, request: Request) -> Packet | Failure:
        case, packets = request.case, self._packets(request)
        if isinstance(case, Question):
            return packets.pair(case.shown)
        return packets.criterion(case.criterion, case.task, case.reference, case.output)

    def _prompt(self, sent: Request) -> Prompt:
        packet = self._packet(sent)
        assert isinstance(packet, Packet)
        return packet.prompt

    def _read(self, item: tuple[Request, Packet], exchange: Exchange) -> Verdict | Grade | Failure:
        (request, packet), packets = item, self._packets(item[0])
        if isinstance(exchange.answer, Failure):
            return exchange.answer
        read = packets.verdict if isinstance(request.case, Question) else packets.grade
        return read(exchange.answer, packet)

    def _call(self, reply: caller.Reply[tuple[Request, Packet], Any]) -> Call:
        """The call to store. The cut check and the list of failed checks learn of it here."""
        (request, packet), answer = reply.request.item, reply.answer
        if not request.may_overflow:
            if self._may_cut and not is_too_long(answer):
                seen = Counted(reply.result.reported_tokens, reply.request.size)
                self._cuts.observe(request, seen)
            if reply.final and request.key is None and isinstance(answer, Failure):
                self.check_failures.append(answer)
        return request.call(self._member.name, answer, cut=packet.cut, **_details(reply))


def _details(reply: caller.Reply[Any, Any]) -> dict[str, Any]:
    exchange, bill = reply.result, reply.bill
    return {
        "raw": exchange.whole_reply,
        "usage": bill.usage,
        "cost": bill.cost,
        "overrun": bill.overrun,
        "sent": exchange.sent,
        "seconds": round(exchange.seconds, 3),
        "model": exchange.model,
        "fingerprint": exchange.fingerprint,
        "job": reply.request.job,
    }
