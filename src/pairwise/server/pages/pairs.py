"""A batch's pairs, and one pair with every reply of its judges."""

import sys
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from pairwise.api import pairs, results
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.pair_search import MAX_SEARCH, LabelState, PairFilter, PairResult
from pairwise.report.outline import Cell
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


class Chosen(NamedTuple):
    """A filter as the form and the address hold it. An empty field asks for nothing."""

    candidate: str = ""
    opponent: str = ""
    result: Literal[PairResult, ""] = ""
    kind: str = ""
    tag: str = ""
    label: Literal[LabelState, ""] = ""
    search: str = ""
    only: str = ""
    """A task's id. On the page of one pair, `task` is that pair's."""

    def filter(self) -> PairFilter:
        given: dict[str, Any] = {name: value or None for name, value in self._asdict().items()}
        kind = _KINDS.get(given.pop("kind"), ("", {}))[1]
        return PairFilter(task=given.pop("only"), **given, **kind)


async def _chosen(
    candidate: str = "",
    opponent: str = "",
    result: Literal[PairResult, ""] = "",
    kind: str = "",
    tag: str = "",
    label: Literal[LabelState, ""] = "",
    search: Annotated[str, Query(max_length=MAX_SEARCH)] = "",
    only: str = "",
) -> Chosen:
    return Chosen(candidate, opponent, result, kind, tag, label, search.strip(), only)


async def _pair(task: str, left: str, right: str, trial: int = 0) -> PairId:
    return PairId(task, trial, left, right)


Pair = Annotated[PairId, Depends(_pair)]
Filter = Annotated[Chosen, Depends(_chosen)]


@router.get("/batches/{batch}/pairs")
def pairs_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    chosen: Filter,
    task: str = "",
    after: int | None = None,
    provisional: bool = False,
) -> Response:
    head = results.state(batch, store=store)
    if not (head.ranked or provisional):
        return render(request, "withheld.html", head=head, query=request.url.query)
    chosen = chosen._replace(only=task or chosen.only)
    return render(
        request,
        "pairs.html",
        head=head,
        chosen=chosen,
        kept=chosen._asdict() | {"provisional": provisional},
        names={each.name: each.name for each in results.settings(batch, store=store).candidates},
        kinds={name: label for name, (label, _) in _KINDS.items()},
        found=pairs.list_pairs(batch, chosen.filter(), after=after, limit=PAGE_SIZE, store=store),
        result_of=_result,
        winner_of=_winner,
        basis_of=_basis,
    )


@router.get("/batches/{batch}/pair")
def pair_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    batch: BatchId,
    pair: Pair,
    chosen: Filter,
    provisional: bool = False,
    whole: bool = False,
) -> Response:
    head = results.state(batch, store=store)
    if not (head.ranked or provisional):
        return render(request, "withheld.html", head=head, query=request.url.query)
    if (found := pairs.find_pair(batch, pair, store=store)) is None:
        raise HTTPException(404, f"Batch {batch} has no such pair.")
    outcome = found.outcome
    # By name, so that a candidate keeps its side from one pair to the next.
    outputs = sorted(found.outputs, key=lambda each: each.candidate)
    uncut = [exhibit_of(each, sys.maxsize) for each in outputs]
    sides = uncut if whole else [exhibit_of(each, OUTPUT_CHARS) for each in outputs]
    return render(
        request,
        "pair.html",
        head=head,
        outcome=outcome,
        result=_result(outcome),
        winner=_winner(outcome),
        basis=_basis(outcome),
        task=found.task,
        sides=sides,
        is_cut=sides != uncut,
        whole=whole,
        kept=chosen._asdict() | {"provisional": provisional},
        place=pairs.neighbours(batch, outcome.pair, chosen.filter(), store=store),
        calls=sorted(found.calls, key=lambda call: (call.judge, call.swapped)),
    )


@router.post("/batches/{batch}/queue")
def queue_form(_: Reviewer, store: OpenStore, batch: BatchId, pair: Pair) -> Response:
    item = pairs.queue_for_review(batch, pair, store=store)
    return go_to(links.page(f"/queue/{item}", batch=batch))


def _winner(outcome: Outcome) -> str:
    if outcome.score is None or outcome.score == 0.5:
        return ""
    return outcome.left if outcome.score > 0.5 else outcome.right


def _result(outcome: Outcome) -> str:
    left, right, score = outcome.left, outcome.right, outcome.score
    if score is None:
        return f"{left} against {right} does not count"
    if score == 0.5:
        return f"{left} ties with {right}"
    winner, loser = (left, right) if score > 0.5 else (right, left)
    share = max(score, 1 - score)
    return f"{winner} beats {loser}" + f", scoring {share:.2f} of 1" * (share < 1)


def _basis(outcome: Outcome) -> Cell:
    if outcome.basis != "judge":
        return Cell(_KINDS[outcome.basis][0], tone="warn" if outcome.score is None else "")
    if outcome.flip:
        return Cell("a position flip", tone="warn")
    return Cell("a split panel", tone="warn") if outcome.disagreement else Cell(_KINDS["judge"][0])
