"""An explanation's calls to its model. Each is stored under its prompt, and so is paid for once."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from pairwise.calls.billing import Billing
from pairwise.calls.caller import Caller, Reply, Request
from pairwise.calls.controls import Controls
from pairwise.calls.transport import start_transports
from pairwise.checks.cut_prompts import FEWEST_TOKENS, Counted, Cut, CutCheck
from pairwise.errors import StoppedError
from pairwise.judges.trait_prompts import Answer, TraitQuestion
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.records.base import digest
from pairwise.records.judging.calls import Exchange, is_too_long, is_unanswered
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.records.results.explanations import Step, TraitCall
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.models import Prompt

_SETTINGS = {"provider", "model", "temperature", "max_output_tokens", "extra_body"}
_STAGES = {
    "propose": "Proposing traits",
    "select": "Merging similar traits",
    "measure": "Measuring traits",
}
_MAY_BE_LOST = 0.05
_REPLY_TOKENS = 100
"""A typical reply. A model that reasons first writes several times as many."""


class StoredCalls:
    """What `model` has answered about two candidates. `calls` has those of other models too."""

    def __init__(self, model: Judge, names: tuple[str, str], calls: list[TraitCall]) -> None:
        self.model, self.names, self.calls = model, names, calls
        self.unpaid: dict[str, TraitQuestion] = {}
        """What `pretend` was asked, and has no stored answer."""
        self._longest_untested = 0
        self._settings = model.model_dump(mode="json", include=_SETTINGS)

    @property
    def settled(self) -> dict[str, TraitCall]:
        """A prompt's last call is the one that counts."""
        last = {call.key: call for call in self.calls}
        return {key: call for key, call in last.items() if call.settled}

    def untested(self, keys: Iterable[str]) -> dict[str, int]:
        """Those with an answer to a prompt that the server may have cut, and its tokens."""
        if self.model.provider == "local":  # That one refuses a long prompt openly.
            return {}
        counted = (call.reply for call in self.calls if call.step == "count")
        whole = {key for reply in counted if not isinstance(reply, Failure) for key in reply}
        settled = self.settled
        tokens = {key: settled[key].usage.input_tokens for key in keys if key in settled}
        return {key: n for key, n in tokens.items() if n >= FEWEST_TOKENS and key not in whole}

    @cached_property
    def billing(self) -> Billing:
        billing = Billing(self.model)
        for call in self.calls:
            billing.allow_for(call.overrun)
        return billing

    def key(self, question: TraitQuestion) -> str:
        prompt = question.prompt
        return digest(self._settings, self.model.structured_output, prompt.system, prompt.user)

    def pretend(self, questions: Sequence[TraitQuestion]) -> list[Answer]:
        """For a dry run: the stored answers, and a stand-in for each that is missing."""
        keyed, settled = [(self.key(question), question) for question in questions], self.settled
        self.unpaid.update(each for each in keyed if each[0] not in settled)
        self._longest_untested = max([self._longest_untested, *self.untested(dict(keyed)).values()])
        return [settled[key].reply if key in settled else each.stand_in for key, each in keyed]

    def estimate(self) -> tuple[int, int, int, float | None]:
        """The calls, tokens in and out, and cost of what is `unpaid`, and of the test for cuts."""
        sizes = [size_of(question.prompt) // BYTES_PER_TOKEN for question in self.unpaid.values()]
        longest = max([self._longest_untested, *sizes])
        if longest >= FEWEST_TOKENS and self.model.provider != "local":
            sizes += [longest, 3 * longest]
        if not sizes:
            return 0, 0, 0, 0
        reply = min(_REPLY_TOKENS, self.model.max_output_tokens)
        each = self.billing.likely_cost(sum(sizes) // len(sizes), reply)
        cost = None if each is None else each * len(sizes)
        return len(sizes), sum(sizes), reply * len(sizes), cost


class TraitCaller:
    """Asks what is not stored yet. Workers start with the first such question, on `stack`."""

    def __init__(
        self,
        stored: StoredCalls,
        controls: Controls,
        keep: Callable[[list[TraitCall]], None],
        stack: ExitStack,
    ) -> None:
        self._stored, self._controls, self._keep, self._stack = stored, controls, keep, stack
        self._cuts = CutCheck(self._prompt, self._count_tokens)

    def ask(self, questions: Sequence[TraitQuestion]) -> list[Answer]:
        """Answers in the order asked. An outage, or a server that cuts prompts, stops the work."""
        keys = list(map(self._stored.key, questions))
        asked = dict(zip(keys, questions, strict=True))
        self._recount(asked)
        answers = {key: call.reply for key, call in self._stored.settled.items()}
        if left := {key: question for key, question in asked.items() if key not in answers}:
            answers |= self._send(left)
        self._refuse_cuts(keys)
        found = [answers[key] for key in keys]
        lost = [each for each in found if isinstance(each, Failure) and each.kind == "unavailable"]
        # A few pairs can be left out. A proposal that came later would change all the traits.
        if lost and (questions[0].step != "measure" or len(lost) > _MAY_BE_LOST * len(found)):
            raise self._caller.outage(lost[0])
        return found

    @cached_property
    def _caller(self) -> Caller:
        model, billing = self._stored.model, self._stored.billing
        self._controls.meter.begin("Starting workers")
        transports = self._stack.enter_context(start_transports())
        transport = self._stack.enter_context(transports.for_model(model))
        name = f'The model "{model.model}"'
        return Caller(transport, name, self._controls, model.retries, billing, counts_calls=True)

    def _send(self, questions: dict[str, TraitQuestion]) -> dict[str, Answer]:
        caller, meter = self._caller, self._controls.meter
        answers: dict[str, Answer] = {}
        requests = (
            Request((key, question), self._prompt(question), key, task=key)
            for key, question in questions.items()
        )
        meter.begin(_STAGES[next(iter(questions.values())).step], len(questions), "calls")
        for replies in caller.stream(requests, _read):
            self._store([self._call(r, r.request.item[1].step, r.request.item[0]) for r in replies])
            for reply in replies if self._stored.model.provider != "local" else ():
                if not is_too_long(reply.answer):
                    seen = Counted(reply.result.reported_tokens, reply.request.size)
                    self._cuts.observe(reply.request.item[1], seen)
            final = {reply.request.item[0]: reply.answer for reply in replies if reply.final}
            answers |= final
            meter.advance(len(final))
            meter.failures += sum(isinstance(answer, Failure) for answer in final.values())
        return answers

    def _recount(self, asked: dict[str, TraitQuestion]) -> None:
        """An earlier attempt stopped before its test, and the window may have been raised since."""
        untested = self._stored.untested(asked).items()
        earlier = {Counted(n, size_of(asked[key].prompt)): asked[key] for key, n in untested}
        for cut in self._cuts.recount(earlier) if earlier else ():
            self._void(asked, cut)

    def _refuse_cuts(self, keys: Sequence[str]) -> None:
        if cut := self._cuts.check(last=True):
            self._void(keys, cut)
            raise StoppedError(f"{self._caller.name} cannot be used. {cut.message}")
        if whole := self._stored.untested(keys):
            self._store([self._unpaid("count", "", tuple(whole))])

    def _void(self, keys: Iterable[str], cut: Cut) -> None:
        settled, untested = self._stored.settled, self._stored.untested(keys)
        covered = (key for key, tokens in untested.items() if cut.covers(tokens))
        self._store([self._unpaid(settled[key].step, key, cut.failure) for key in covered])

    def _count_tokens(self, prompts: Sequence[Prompt]) -> list[float]:
        counts = [0.0] * len(prompts)

        def read(index: int, exchange: Exchange) -> Answer:
            answer = exchange.answer
            counts[index] = math.inf if is_too_long(answer) else exchange.reported_tokens
            return answer if isinstance(answer, Failure) and not counts[index] else ()

        lost = []
        for replies in self._caller.stream((Request(*each) for each in enumerate(prompts)), read):
            self._store([self._call(reply, "count", "") for reply in replies])
            lost += [r.result.answer for r in replies if r.final and is_unanswered(r.result)]
        if lost and len(lost) == len(prompts):  # A long prompt alone may have timed out.
            raise self._caller.outage(lost[0])
        return counts

    def _prompt(self, question: TraitQuestion) -> Prompt:
        schema = {} if self._stored.model.structured_output else {"reply_schema": None}
        return question.prompt.model_copy(update=schema)

    def _call(self, reply: Reply[Any, Any], step: Step, key: str) -> TraitCall:
        return TraitCall(
            candidates=self._stored.names,
            step=step,
            key=key,
            reply=reply.answer,
            settled=reply.final and _is_the_models(reply.answer),
            raw=reply.result.whole_reply,
            usage=reply.bill.usage,
            cost=reply.bill.cost,
            overrun=reply.bill.overrun,
            sent=reply.result.sent,
        )

    def _unpaid(self, step: Step, key: str, reply: Answer) -> TraitCall:
        names = self._stored.names
        return TraitCall(
            candidates=names, step=step, key=key, reply=reply, settled=False, sent=False
        )

    def _store(self, calls: list[TraitCall]) -> None:
        self._keep(calls)
        self._stored.calls += calls


def spend_of(calls: Sequence[TraitCall]) -> Spend:
    sent = [call for call in calls if call.sent]
    return Spend(
        calls=len(sent),
        input_tokens=sum(call.usage.input_tokens for call in sent),
        output_tokens=sum(call.usage.output_tokens for call in sent),
        cost=sum(call.cost or 0 for call in sent),
        unpriced_calls=sum(call.cost is None for call in sent),
    )


def _read(item: tuple[str, TraitQuestion], exchange: Exchange) -> Answer:
    question, answer = item[1], exchange.answer
    assert not isinstance(answer, dict)  # No odds were asked for.
    return question.read(answer, question.prompt.user) if isinstance(answer, str) else answer


def _is_the_models(answer: Answer) -> bool:
    """An unusable reply stands too: another could change the traits, and every later call."""
    of_the_server = "unavailable", "rejected", "too_long"
    return not (isinstance(answer, Failure) and answer.kind in of_the_server)
