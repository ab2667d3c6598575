"""An explanation's calls to its model. Each is stored under its prompt, and so is paid for once."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property

from pairwise.calls.billing import Billing
from pairwise.calls.caller import Caller, Request
from pairwise.calls.controls import Controls
from pairwise.calls.transport import start_transports
from pairwise.judges.trait_prompts import Answer, TraitQuestion
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.records.base import digest
from pairwise.records.judging.calls import Exchange
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.records.results.explanations import TraitCall
from pairwise.records.settings.judges import Judge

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
        self.answers = {call.key: call.reply for call in calls if call.settled}
        self.unpaid: dict[str, TraitQuestion] = {}
        """What `pretend` was asked, and has no stored answer."""
        self._settings = model.model_dump(mode="json", include=_SETTINGS)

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
        keyed = [(self.key(question), question) for question in questions]
        self.unpaid.update(each for each in keyed if each[0] not in self.answers)
        return [self.answers.get(key, question.stand_in) for key, question in keyed]

    def estimate(self) -> tuple[int, int, float | None]:
        """The tokens in and out, and the cost, of what is `unpaid`."""
        sizes = [size_of(question.prompt) // BYTES_PER_TOKEN for question in self.unpaid.values()]
        if not sizes:
            return 0, 0, 0
        reply = min(_REPLY_TOKENS, self.model.max_output_tokens)
        each = self.billing.likely_cost(sum(sizes) // len(sizes), reply)
        return sum(sizes), reply * len(sizes), None if each is None else each * len(sizes)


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

    def ask(self, questions: Sequence[TraitQuestion]) -> list[Answer]:
        """Answers in the order asked. A server that is not answering stops the work."""
        keys, answers = list(map(self._stored.key, questions)), dict(self._stored.answers)
        if left := {k: q for k, q in zip(keys, questions, strict=True) if k not in answers}:
            answers |= self._send(left)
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
        schema = {} if self._stored.model.structured_output else {"reply_schema": None}
        requests = (
            Request((key, question), question.prompt.model_copy(update=schema), key, task=key)
            for key, question in questions.items()
        )
        meter.begin(_STAGES[next(iter(questions.values())).step], len(questions), "calls")
        for replies in caller.stream(requests, _read):
            calls = [
                TraitCall(
                    candidates=self._stored.names,
                    step=reply.request.item[1].step,
                    key=reply.request.item[0],
                    reply=reply.answer,
                    settled=reply.final and _is_the_models(reply.answer),
                    raw=reply.result.whole_reply,
                    usage=reply.bill.usage,
                    cost=reply.bill.cost,
                    overrun=reply.bill.overrun,
                    sent=reply.result.sent,
                )
                for reply in replies
            ]
            self._keep(calls)
            self._stored.calls += calls
            final = {reply.request.item[0]: reply.answer for reply in replies if reply.final}
            answers |= final
            meter.advance(len(final))
            meter.failures += sum(isinstance(answer, Failure) for answer in final.values())
        return answers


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
    return not (isinstance(answer, Failure) and answer.kind in ("unavailable", "rejected"))
