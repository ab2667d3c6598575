"""The one path to a judge, for anchors, real pairs and criteria alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pairwise.batch.judging.version_state import Member
from pairwise.calls.budget import Charge
from pairwise.calls.controls import Controls
from pairwise.calls.dispatch import Dispatcher, Job
from pairwise.calls.pacing import Pacer
from pairwise.checks.cut_prompts import FEWEST_TOKENS, Counted, Cut, CutCheck
from pairwise.errors import StoppedError
from pairwise.judges.packets import Packet
from pairwise.providers.faults import UNREADABLE, is_turned_away
from pairwise.providers.prices import size_of
from pairwise.records.judging.calls import Call, Exchange, PairId, Remedy
from pairwise.records.judging.pairs import Failure, Grade, Pair, Question, Reply, Side, Verdict
from pairwise.records.settings.judges import Criterion
from pairwise.records.settings.models import Prompt
from pairwise.workers.metrics import Metrics

if TYPE_CHECKING:
    from pairwise.workers.pool import Pool

_COUNTING = Question(
    pair=Pair(task="", a=Side(text=""), b=Side(text="")),
    swapped=False,
    purpose="padded",
    subject="token count",
)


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
    prompt: Prompt | None = None
    """Sent in place of the case's packet, only for the server to count its tokens."""

    @property
    def task(self) -> str | None:
        if isinstance(self.case, CriterionCase):
            return self.case.task
        return None if self.case.purpose == "padded" else self.case.pair.task

    def call(self, judge: str, reply: Verdict | Grade | Failure, **details: object) -> Call:
        case = self.case
        asked: dict[str, object] = {"purpose": "criterion"}
        if isinstance(case, Question):
            asked = {"purpose": case.purpose, "swapped": case.swapped}
        names = {"subject": case.subject, "pair": self.pair, "key": self.key, "packet": self.packet}
        return Call.model_validate({"judge": judge, "reply": reply, **asked, **names, **details})


class Caller:
    """Calls one judge. `keep` gets every attempt before anyone else sees its reply.

    When the server turns out to have cut a prompt, `void` must take back the verdicts that were
    kept on such prompts, and the work stops.
    """

    def __init__(
        self,
        member: Member,
        pool: "Pool",
        controls: Controls,
        keep: Callable[[list[Call]], None],
        void: Callable[[Cut], None],
    ) -> None:
        self._member, self._controls, self._keep, self._void = member, controls, keep, void
        self._owner = f'Judge "{member.name}"'
        self._dispatcher: Dispatcher[tuple[Request, Packet]] = Dispatcher(
            pool, self._owner, member.judge.retries, controls, Pacer.of(member.judge)
        )
        self.metrics = Metrics(controls.meter.batch, member.name)
        self.reported_models: dict[str, None] = {}
        """The names that the server gave for the model, in the order of first use."""
        self.check_failures: list[Failure] = []
        """The unusable replies to anchors and to pairs that were judged again."""
        self._cuts = CutCheck(self._prompt, self._count_tokens)
        self._counts: dict[int, float] = {}
        """What the server reported for each request of `_count_tokens`."""
        self._may_cut = member.judge.provider != "local"  # That one refuses a long prompt openly.

    def stream(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Call]]:
        """Each request with its last call, in the order of arrival."""
        left, more = iter(requests), True

        def until_in_doubt() -> Iterator[Request]:
            nonlocal more
            while not self._cuts.due:
                if (request := next(left, None)) is None:
                    more = False
                    return
                yield request

        while more:
            yield from self._send(until_in_doubt())
            if cut := self._cuts.check(last=not more):
                self._void(cut)
                raise StoppedError(f"{self._owner} cannot be used. {cut.message}")

    def check_counts(self, longest: Pair) -> Cut | bool:
        """What the server's token counts show of its window, before any pair is sent."""
        request = Request(_COUNTING.model_copy(update={"pair": longest}))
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

    def _send(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Call]]:
        unsendable: list[tuple[Request, Call]] = []
        for attempts in self._dispatcher.stream(self._jobs(requests, unsendable)):
            read = [(job.item[0], *self._read(job, exchange)) for job, exchange in attempts]
            calls = [call for _, call, _ in read]
            self._keep(calls)
            self.metrics.count(calls, retries=sum(not final for *_, final in read))
            yield from ((request, call) for request, call, final in read if final)
        self._keep([call for _, call in unsendable])
        yield from unsendable

    def ask(self, questions: Sequence[Question]) -> list[Reply]:
        """For the checks: replies in the order asked. What says nothing of the judge stops it."""
        replies: list[Reply] = []
        for question, reply in zip(questions, self.ask_all(questions), strict=True):
            assert not isinstance(reply, Grade)
            if isinstance(reply, Failure) and reply.kind in ("unavailable", "rejected"):
                if question.purpose != "padded":
                    raise self._no_judge(reply)
                # Servers refuse a prompt that is too long in many ways, a timeout among them.
                reply = Failure(kind="too_long", detail=reply.detail)
            replies.append(reply)
        anchors = [r for q, r in zip(questions, replies, strict=True) if q.purpose == "anchor"]
        blocked = [r for r in anchors if isinstance(r, Failure) and is_turned_away(r)]
        if blocked and blocked == anchors:  # A firewall or guardrail, and no reply of the judge.
            raise self._no_judge(blocked[0])
        return replies

    def ask_all(self, cases: Sequence[Question | CriterionCase]) -> list[Verdict | Grade | Failure]:
        """Replies in the order asked, failures of every kind included."""
        return [call.reply for call in self._calls(cases)]

    def _count_tokens(self, prompts: Sequence[Prompt]) -> list[float]:
        requests = [Request(_COUNTING, prompt=prompt) for prompt in prompts]
        self._counts.clear()
        replies = [call.reply for _, call in self._send(requests)]
        lost = [r for r in replies if isinstance(r, Failure) and r.kind == "unavailable"]
        if lost and len(lost) == len(requests):  # A long prompt alone may have timed out.
            raise self._no_judge(lost[0])
        return [self._counts.get(id(request), 0) for request in requests]

    def _calls(self, cases: Sequence[Question | CriterionCase]) -> list[Call]:
        requests = [Request(case) for case in cases]
        calls = {}
        self._controls.meter.begin(f"Checking {self._member.name}", len(cases), "calls")
        for request, call in self.stream(requests):
            calls[id(request)] = call
            self._controls.meter.advance()
        return [calls[id(request)] for request in requests]

    def _no_judge(self, failure: Failure) -> StoppedError:
        if failure.kind == "unavailable":
            return self._dispatcher.outage(failure)
        return StoppedError(f"{self._owner} refuses the request: {failure.detail}")

    def _jobs(
        self, requests: Iterable[Request], unsendable: list[tuple[Request, Call]]
    ) -> Iterator[Job[tuple[Request, Packet]]]:
        member = self._member
        for request in requests:
            packet = self._packet(request)
            if isinstance(packet, Failure):
                unsendable.append((request, request.call(member.name, packet, sent=False)))
            else:
                prompt, billing = packet.prompt, member.billing
                worst = Charge(1, billing.worst_cost(prompt))
                yield Job(
                    (request, packet), prompt, worst, billing.likely_tokens(prompt), request.task
                )

    def _packet(self, request: Request) -> Packet | Failure:
        case, packets = request.case, self._member.packets
        if request.prompt:
            return Packet(request.prompt, cut=False)
        if isinstance(case, Question):
            return packets.pair(case.shown)
        return packets.criterion(case.criterion, case.task, case.reference, case.output)

    def _prompt(self, sent: Request) -> Prompt:
        packet = self._packet(sent)
        assert isinstance(packet, Packet)
        return packet.prompt

    def _read(self, job: Job[tuple[Request, Packet]], exchange: Exchange) -> tuple[Call, bool]:
        """The call to store, and whether it is the request's last."""
        (request, packet), member, answer = job.item, self._member, exchange.answer
        reply: Verdict | Grade | Failure
        remedy: Remedy = exchange.remedy
        if isinstance(answer, Failure):
            reply = answer
        else:
            is_pair = isinstance(request.case, Question)
            reply = (member.packets.verdict if is_pair else member.packets.grade)(answer, packet)
            # Odds would come out the same.
            remedy = UNREADABLE.remedy if isinstance(answer, str) else "none"

        usage, cost, charge = member.billing.bill(packet.prompt, exchange, job.worst)
        self._controls.ledger.settle(job.worst, charge)
        self._controls.meter.calls += charge.calls
        self._controls.meter.cost += cost or 0
        if exchange.model:
            self.reported_models[exchange.model] = None
        # Not `usage`, which is our own estimate where the server reported nothing.
        reported = exchange.usage.input_tokens if exchange.usage else 0

        call = request.call(
            member.name,
            reply,
            raw=exchange.whole_reply,
            cut=packet.cut,
            usage=usage,
            cost=cost,
            overrun=member.billing.overrun(job.worst, charge),
            sent=exchange.sent,
            seconds=round(exchange.seconds, 3),
            model=exchange.model,
            fingerprint=exchange.fingerprint,
        )
        too_long = isinstance(reply, Failure) and reply.kind == "too_long"
        if request.prompt and (reported or too_long):
            self._counts[id(request)] = math.inf if too_long else reported
            return call, True
        if self._may_cut and not too_long and call.purpose != "padded":
            self._cuts.observe(request, Counted(reported, size_of(packet.prompt)))
        if not isinstance(reply, Failure):
            return call, True
        final = not self._dispatcher.retry(job, reply, remedy, exchange.wait)
        self._controls.meter.failures += final
        if final and request.key is None and call.purpose != "padded":
            self.check_failures.append(reply)
        return call, final
