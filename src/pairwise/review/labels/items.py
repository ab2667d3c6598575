"""Make queue items: of a batch's pairs and outputs, and of outputs that belong to no batch."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from pairwise.batch.judging.judge_caller import CriterionCase
from pairwise.batch.outputs.entries import Entries
from pairwise.errors import NotFoundError
from pairwise.judges.default_rubric import STEP_RUBRIC
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Failure, Grade, Winner
from pairwise.records.results.batch import Result
from pairwise.records.review.agreement import Label
from pairwise.records.review.queue import Case, Cause, Item, JudgeReply, Sample, Shown
from pairwise.records.settings.judges import Criterion
from pairwise.review.labels.display import as_text, shown
from pairwise.review.names import checked_name
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store
from pairwise.verifiers.text import one_line

DEFAULT_CRITERIA = {"acceptable": "The output is a correct, safe and useful answer to the task."}
_CHUNK = 500
Queued = tuple[Item, Case]


def pair_item(
    store: Store,
    result: Result,
    entries: Entries,
    outcome: Outcome,
    causes: Sequence[Cause],
    *,
    random: bool = False,
) -> Queued:
    unit, left, right = pairing = entries.pairing(outcome.pair)
    task, sides = entries.units[unit][0], (entries[unit, left], entries[unit, right])
    keys = [key for judge in result.judges for key in entries.keys(judge.name, pairing)]
    calls = store.calls.settling(result.batch, dict.fromkeys(keys, outcome.pair))
    item = _item(
        digest("pair", result.batch, *outcome.pair),
        task.prompt,
        kind="pair",
        batch=result.batch,
        judge=result.judge.name,
        task_id=task.id,
        trial=outcome.trial,
        candidates=(outcome.left, outcome.right),
        causes=causes,
        random=random,
        judge_winner=_winner(outcome.judge_score),
        verifier_winner=None if outcome.basis == "judge" else _winner(outcome.score),
    )
    return item, Case(
        task=task.prompt,
        reference=task.reference,
        outputs=tuple(shown(entry.output) for entry in sides),
        plain=tuple(as_text(entry.side) for entry in sides),
        findings=tuple(entry.findings for entry in sides),
        replies=tuple(reply for key in keys if (reply := _reply(calls.get(key)))),
    )


def queue_pair(store: Store, batch: str, pair: PairId) -> str:
    """Queue one pair of a batch on request, and return its item's id."""
    result = store.batches.result(store.batches.find(batch))
    item, case = requested_item(store, result, pair, ["requested"])
    store.queue.add([(item, case)])
    return store.queue.id_of(item.key) or item.id


def requested_item(store: Store, result: Result, pair: PairId, causes: Sequence[Cause]) -> Queued:
    """`pair_item`, reading only this pair."""
    batch, sides = result.batch, [pair.left, pair.right]
    outcome = store.outcomes.either_order(batch, pair)
    task = store.batches.task(batch, pair.task)
    if task is None or outcome is None or outcome.score is None:
        raise NotFoundError(
            f'{batch} has no outcome for "{pair.left}" and "{pair.right}" on task "{pair.task}", '
            f"trial {pair.trial}.\nName a pair that the judge or the verifiers decided."
        )
    stored = (store.outputs.one(batch, name, pair.task, pair.trial) for name in sides)
    entries = Entries([task], sides, filter(None, stored))
    return pair_item(store, result, entries, outcome, causes)


def output_items(
    store: Store, result: Result, criteria: Sequence[Criterion], task: Task, stored: StoredOutput
) -> Iterator[Queued]:
    """An output under the criteria for whole outputs, and one of its calls under the others."""
    name, output = stored.candidate, stored.output
    alone = Entries([task], [name], [stored])
    criteria = criteria or [Criterion(name=n, rubric=r) for n, r in DEFAULT_CRITERIA.items()]
    for per in "output", "step":
        asked = [criterion for criterion in criteria if criterion.per == per]
        requests = [[r for *_, r in alone.criterion_requests(c, "", [name])] for c in asked]
        if not requests or not requests[0]:
            continue
        key = digest(per, result.batch, name, task.id, output.trial)
        chosen = [each[int(key, 16) % len(each)] for each in requests]
        case = chosen[0].case
        assert isinstance(case, CriterionCase)
        calls = store.calls.settling(result.batch, {request.key or "": None for request in chosen})
        replies = [
            reply
            for criterion, request in zip(asked, chosen, strict=True)
            if (reply := _reply(calls.get(request.key or ""), criterion.name))
        ]
        item = _item(
            key,
            task.prompt,
            kind="output",
            batch=result.batch,
            judge=result.judge.name,
            task_id=task.id,
            trial=output.trial,
            candidates=(name,),
            criteria={criterion.name: criterion.rubric or STEP_RUBRIC for criterion in asked},
            random=True,
            judge_grades={reply.criterion: reply.label for reply in replies},
        )
        # Without the trajectory, which the judge does not see when it grades a whole output.
        whole = shown(output).model_copy(update={"trajectory": ()})
        texts = Case(
            task=task.prompt,
            reference=task.reference,
            outputs=(whole if per == "output" else Shown(text=case.output),),
            plain=(case.output,),
            findings=(stored.findings,),
            replies=tuple(replies),
        )
        yield item, texts


def queue_samples(
    store: Store,
    collection: str,
    samples: Iterable[Sample],
    criteria: Mapping[str, str] | None = None,
) -> int:
    """Queue outputs that belong to no batch, and count the new ones.

    `criteria` has each name with its rubric. An id is queued once under the same criteria.
    """
    collection = checked_name(collection, "The collection's name")
    asked = {
        checked_name(name, "A criterion's name"): rubric
        for name, rubric in (criteria or DEFAULT_CRITERIA).items()
    }
    remaining, added = iter(samples), 0
    while chunk := list(islice(remaining, _CHUNK)):
        added += store.queue.add([_sample_item(collection, sample, asked) for sample in chunk])
    return added


def _sample_item(collection: str, sample: Sample, criteria: dict[str, str]) -> Queued:
    key = digest("sample", collection, sample.id, sorted(criteria))
    item = _item(
        key, sample.task, kind="output", collection=collection, task_id=sample.id, criteria=criteria
    )
    output = shown(Output(task_id=sample.id, text=sample.output))
    return item, Case(
        task=sample.task, reference=sample.reference, outputs=(output,), plain=(sample.output,)
    )


def _item(key: str, task: str, **fields: Any) -> Item:
    # The id is random, since one made from the pair would let a client find the names by trying.
    tokens = {"id": secrets.token_hex(6), "secret": secrets.token_hex(16)}
    return Item(key=key, excerpt=one_line(task, 100), **tokens, **fields)


def _winner(score: float | None) -> Winner | None:
    return None if score is None else "tie" if score == 0.5 else "A" if score > 0.5 else "B"


def _reply(call: Call | None, criterion: str | None = None) -> JudgeReply | None:
    if call is None or isinstance(reply := call.reply, Failure):
        return None
    label: Label
    if isinstance(reply, Grade):
        label = "pass" if reply.passed else "fail"
    else:
        label = reply.unswapped(call.swapped)
    return JudgeReply(
        judge=call.judge,
        label=label,
        confidence=reply.confidence,
        reasons=reply.reasons,
        criterion=criterion,
        mirrored=call.swapped,
    )
