"""A batch's pairs, and one pair with every reply of its judges."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from pairwise.api import pairs, results
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.report.outline import Cell, Table, table_of
from pairwise.report.output_display import exhibit_of
from pairwise.server.access import BatchId, OpenStore, Reader, Reviewer
from pairwise.server.pages import links
from pairwise.server.pages.rendering import OUTPUT_CHARS, PAGE_SIZE, go_to, render

router = APIRouter()

_KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "judge": ("decided by the judge", {"basis": "judge"}),
    "flip": ("position flips", {"flip": True}),
    "split": ("the panel disagreed", {"disagreement": True}),
    "verifier": ("decided by verifiers", {"basis": "verifier"}),
    "both_failed": ("both failed a verifier", {"basis": "both_failed"}),
    "identical": ("identical outputs", {"basis": "identical"}),
    "failed": ("no usable reply", {"basis": "failed"}),
    "pending": ("not judged", {"basis": "pending"}),
}
"""The choices of a filter, each with its label and what it asks the store for."""


async def _pair(task: str, left: str, right: str, trial: int = 0) -> PairId:
    return PairId(task, trial, left, right)


Pair = Annotated[PairId, Depends(_pair)]


@router.get("/batches/{batch}/pairs")
def pairs_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    candidate: str = "",
    opponent: str = "",
    result: Literal["", "won", "lost"] = "",
    kind: str = "",
    task: str = "",
    after: int | None = None,
    provisional: bool = False,
) -> Response:
    head = results.state(batch, store=store)
    if not (head.ranked or provisional):
        return render(request, "withheld.html", head=head, query=request.url.query)
    page = pairs.list_pairs(
        batch,
        store=store,
        candidate=candidate or None,
        opponent=opponent or None,
        won=result == "won" if result else None,
        task=task or None,
        after=after,
        limit=PAGE_SIZE,
        **_KINDS[kind][1] if kind in _KINDS else {},
    )
    chosen = {"candidate": candidate, "opponent": opponent, "result": result}
    chosen |= {"kind": kind, "task": task}
    more = links.batch(batch, "pairs", **chosen, provisional=provisional, after=page.next)
    return render(
        request,
        "pairs.html",
        head=head,
        chosen=chosen,
        names={each.name: each.name for each in results.settings(batch, store=store).candidates},
        kinds={name: label for name, (label, _) in _KINDS.items()},
        table=_table(batch, page.outcomes, provisional),
        more=None if page.next is None else more,
    )


@router.get("/batches/{batch}/pair")
def pair_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    pair: Pair,
    provisional: bool = False,
) -> Response:
    head = results.state(batch, store=store)
    if not (head.ranked or provisional):
        return render(request, "withheld.html", head=head, query=request.url.query)
    if (found := pairs.find_pair(batch, pair, store=store)) is None:
        raise HTTPException(404, f"Batch {batch} has no such pair.")
    outcome = found.outcome
    return render(
        request,
        "pair.html",
        head=head,
        outcome=outcome,
        result=_result(outcome),
        basis=_basis(outcome),
        task=found.task,
        sides=[exhibit_of(each, OUTPUT_CHARS) for each in found.outputs],
        calls=sorted(found.calls, key=lambda call: (call.judge, call.swapped)),
    )


@router.post("/batches/{batch}/queue")
def queue_form(_: Reviewer, store: OpenStore, batch: BatchId, pair: Pair) -> Response:
    item = pairs.queue_for_review(batch, pair, store=store)
    return go_to(links.page(f"/queue/{item}", batch=batch))


def _table(batch: str, outcomes: Sequence[Outcome], provisional: bool) -> Table:
    return table_of(
        {
            "task": Cell(
                each.task,
                f"trial {each.trial}" if each.trial else "",
                link=links.pair(batch, each.pair, provisional=provisional),
            ),
            "outcome": _result(each),
            "by": _basis(each),
            "confidence": f"{each.confidence or 0:.2f}" if each.basis == "judge" else "",
        }
        for each in outcomes
    )


def _result(outcome: Outcome) -> str:
    left, right, score = outcome.left, outcome.right, outcome.score
    if score is None:
        return f"{left} against {right} does not count"
    if score == 0.5:
        return f"{left} ties with {right}"
    winner, loser = (left, right) if score > 0.5 else (right, left)
    share = max(score, 1 - score)
    return f"{winner} beats {loser}" + f", scoring {share:.2f}" * (share < 1)


def _basis(outcome: Outcome) -> Cell:
    if outcome.basis != "judge":
        return Cell(_KINDS[outcome.basis][0], tone="warn" if outcome.score is None else "")
    if outcome.flip:
        return Cell("a position flip", tone="warn")
    return Cell("a split panel", tone="warn") if outcome.disagreement else Cell(_KINDS["judge"][0])
