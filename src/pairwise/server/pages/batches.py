"""The list of batches, and a batch's first page: its progress, or its scorecard."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pairwise.api.service import Desk
from pairwise.batch.results.current import result_of
from pairwise.errors import InputError
from pairwise.records.results.batch import Result
from pairwise.records.service.submissions import Resumption
from pairwise.records.versions.history import Status
from pairwise.report.outline import Cell
from pairwise.report.wording import money
from pairwise.server.access import BatchId, FrontDesk, OpenStore, Operator, Reader, find_batch
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, head_of, render, submitted
from pairwise.server.pages.scorecards import scorecard_html
from pairwise.store.store import Store

router = APIRouter()


@router.get("/")
def batches_page(
    _: Reader, request: Request, store: OpenStore, status: Status | None = None, after: str = ""
) -> Response:
    last = find_batch(store, after) if after else None
    found = store.batches.summaries(limit=PAGE_SIZE + 1, after=last, status=status)
    shown = found[:PAGE_SIZE]
    return render(
        request,
        "batches.html",
        status=status,
        counts=store.batches.counts(),
        batches=shown,
        running={s.batch: result_of(store, s.batch).pairs for s in shown if s.status == "running"},
        older=links.page("/", status=status, after=shown[-1].batch) if found[PAGE_SIZE:] else None,
    )


@router.get("/batches/{batch}")
def batch_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    desk: FrontDesk,
    batch: BatchId,
    stopping: bool = False,
) -> Response:
    return _show(request, store, desk, batch, stopping=stopping)


@router.post("/batches/{batch}/cancel")
def cancel_form(
    caller: Operator, request: Request, store: OpenStore, desk: FrontDesk, batch: BatchId
) -> Response:
    def act() -> str:
        desk.cancel(batch, caller)
        return links.batch(batch, stopping=True)

    return submitted(act, partial(_show, request, store, desk, batch))


@router.post("/batches/{batch}/resume")
def resume_form(
    caller: Operator,
    request: Request,
    store: OpenStore,
    desk: FrontDesk,
    batch: BatchId,
    max_calls: Annotated[int | None, Form(ge=1)] = None,
    max_cost: Annotated[float | None, Form(gt=0, allow_inf_nan=False)] = None,
    exclude: Annotated[str, Form(max_length=200)] = "",
    accept_failures: Annotated[bool, Form()] = False,
    reason: Annotated[str, Form(max_length=10_000)] = "",
) -> Response:
    asked = Resumption(
        max_calls=max_calls,
        max_cost=max_cost,
        exclude=(exclude,) if exclude.strip() else (),
        accept_failures=accept_failures,
        reason=reason.strip() or None,
    )

    def act() -> str:
        if (asked.exclude or accept_failures) and not asked.reason:
            raise InputError("Say why you leave out a candidate or accept failures.")
        desk.resume(batch, asked, caller)
        return links.batch(batch)

    return submitted(act, partial(_show, request, store, desk, batch, typed=asked))


def _show(
    request: Request,
    store: Store,
    desk: Desk,
    batch: str,
    problem: Problem | None = None,
    *,
    stopping: bool = False,
    typed: Resumption | None = None,
) -> Response:
    head = head_of(store, batch)
    show = partial(render, request, problem=problem, head=head)
    if head.under_way:
        result = result_of(store, batch)
        return show("progress.html", result=result, figures=_spent(result), stopping=stopping)
    card, whole = scorecard_html(store, head)
    rules = store.batches.setup(batch).tournament if head.status == "incomplete" else None
    log, typed = desk.line.log_end(batch) if rules else None, typed or Resumption()
    return show("batch.html", card=card, whole=whole, rules=rules, typed=typed, log=log)


def _spent(result: Result) -> dict[str, Cell]:
    pairs, spend, judge = result.pairs, result.spend, result.judge
    priced = spend.cost or not spend.unpriced_calls
    return {
        "Judge": Cell(judge.name, f"{judge.model}, version {judge.version}"),
        "Pairs judged": Cell(f"{pairs.judged:,}", "in both orders"),
        "Decided by verifiers": Cell(f"{pairs.decided_by_verifier:,}", "without the judge"),
        "Judge calls": Cell(f"{spend.calls:,}", "checks and retries included"),
        "Cost": Cell(
            f"{'over ' * bool(spend.unpriced_calls)}{money(spend.cost)}" if priced else "no price",
            f"{spend.input_tokens + spend.output_tokens:,} tokens",
        ),
    }
