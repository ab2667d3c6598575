"""A batch's pairs, down to the judge's raw replies."""

from typing import Annotated

from fastapi import Depends, Query, Response

from pairwise.api import losses, pairs, results
from pairwise.errors import ConflictError, NotFoundError
from pairwise.records.base import Record, dump
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Basis
from pairwise.records.results.pair_search import MAX_SEARCH, LabelState, PairFilter, PairResult
from pairwise.records.results.scorecards import Losses
from pairwise.records.settings.verifiers import Finding
from pairwise.server.access import BatchId, OpenStore, Reader
from pairwise.server.routes.conventions import After, Limit, Page, api_router, unknown_cursor

router = api_router("pairs")


class PairOutcome(Record):
    task: str
    trial: int
    left: str
    right: str
    score: float | None
    """For `left`, from 0 to 1. Null where the pair does not count."""
    basis: Basis
    judge_score: float | None
    confidence: float | None
    flip: bool
    """A judge named opposite winners in the two orders."""
    disagreement: bool
    """Members of the panel favoured opposite sides."""


class ListedPair(PairOutcome):
    prompt: str
    """Its start."""
    tags: tuple[str, ...]
    reason: str
    """The start of a judge's reasons, or the verifiers that failed."""
    labels: int
    """How many reviewers have labelled it."""


class PairPage(Page[ListedPair]):
    total: int
    """How many pairs match, on all pages."""


class VerifiedOutput(Record):
    candidate: str
    output: Output
    findings: tuple[Finding, ...]


class PairDetail(Record):
    outcome: PairOutcome
    task: Task
    outputs: tuple[VerifiedOutput, ...]
    """Left, then right."""
    calls: tuple[Call, ...]
    """Every attempt in both orders, with `raw` replies. Where `swapped`, "A" was `right`."""


def _readable(
    _: Reader,
    batch: BatchId,
    store: OpenStore,
    provisional: Annotated[
        bool, Query(description="Needed unless the batch is trusted or released.")
    ] = False,
) -> str:
    if not provisional and not (state := results.state(batch, store=store)).ranked:
        raise ConflictError(
            f"Batch {batch} is {state.status}, "
            "and its pairs add up to a ranking that is withheld.\n"
            "To read them all the same, add `provisional=true`."
        )
    return batch


Readable = Annotated[str, Depends(_readable)]


@router.get("/batches/{batch}/pairs")
def list_pairs(
    batch: Readable,
    store: OpenStore,
    candidate: str | None = None,
    task: str | None = None,
    basis: Basis | None = None,
    flip: bool | None = None,
    opponent: str | None = None,
    result: Annotated[PairResult | None, Query(description="For `candidate`.")] = None,
    tag: str | None = None,
    label: LabelState | None = None,
    search: Annotated[
        str | None,
        Query(max_length=MAX_SEARCH, description="A phrase in a task's id, prompt or outputs."),
    ] = None,
    after: After = None,
    limit: Limit = 50,
) -> PairPage:
    """As of the batch's last stop, the clearest outcomes first."""
    if after is not None and not (after.isdecimal() and len(after) < 19):
        raise unknown_cursor()
    position = None if after is None else int(after)
    wanted = PairFilter(
        candidate, opponent, result, basis, flip, task=task, tag=tag, label=label, search=search
    )
    page = pairs.list_pairs(batch, wanted, after=position, limit=limit, store=store)
    items = tuple(
        ListedPair(**outcome._asdict(), prompt=prompt, tags=tuple(tags), reason=why, labels=labels)
        for outcome, prompt, tags, why, labels in page.rows
    )
    following = None if page.next is None else str(page.next)
    return PairPage(items=items, next=following, total=page.total)


@router.get("/batches/{batch}/losses", response_model=Losses)
def list_losses(
    _: Reader,
    batch: BatchId,
    store: OpenStore,
    candidate: str | None = None,
    opponent: str | None = None,
    tag: str | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Limit = 20,
) -> Response:
    """What `pairwise losses --json` prints. A conflict unless the batch is trusted or released."""
    found = losses.losses(
        batch,
        candidate=candidate,
        opponent=opponent,
        tag=tag,
        limit=limit,
        offset=offset,
        store=store,
    )
    return Response(dump(found), media_type="application/json")  # Reasons may be broken Unicode.


@router.get("/batches/{batch}/pair", response_model=PairDetail)
def show_pair(
    batch: Readable, store: OpenStore, task: str, left: str, right: str, trial: int = 0
) -> Response:
    """One pair of the list, with its outputs and every reply of the judge."""
    pair = PairId(task, trial, left, right)
    found = pairs.find_pair(batch, pair, store=store)
    if found is None or found.outcome.pair != pair:
        raise NotFoundError(f"Batch {batch} has no such pair.\nIts /pairs lists those that it has.")
    detail = PairDetail(
        outcome=PairOutcome(**found.outcome._asdict()),
        task=found.task,
        outputs=tuple(
            VerifiedOutput(candidate=each.candidate, output=each.output, findings=each.findings)
            for each in found.outputs
        ),
        calls=tuple(found.calls),
    )
    return Response(dump(detail), media_type="application/json")  # Raw text may be broken Unicode.
