"""The list of batches, and a batch's first page: its progress, or its scorecard."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from markupsafe import Markup

from pairwise.api import results
from pairwise.api.service import Service
from pairwise.api.stores import StoreRef
from pairwise.errors import InputError
from pairwise.records.judging.calls import PairId
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Example, Scorecard
from pairwise.records.service.submissions import Resumption
from pairwise.records.versions.history import Status
from pairwise.report.outline import Cell
from pairwise.report.outlines.scorecard import scorecard_outline
from pairwise.report.wording import money
from pairwise.server.access import BatchId, OpenService, OpenStore, Operator, Reader, find_batch
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, render, submitted, templates

router = APIRouter()


@router.get("/")
def batches_page(
    _: Reader, request: Request, store: OpenStore, status: Status | None = None, after: str = ""
) -> Response:
    last = find_batch(store, after) if after else None
    found = results.batches(store=store, limit=PAGE_SIZE + 1, after=last, status=status)
    shown = found[:PAGE_SIZE]
    return render(
        request,
        "batches.html",
        status=status,
        counts=results.counts(store=store),
        batches=shown,
        running={
            s.batch: results.show(s.batch, store=store).pairs
            for s in shown
            if s.status == "running"
        },
        older=links.page("/", status=status, after=shown[-1].batch) if found[PAGE_SIZE:] else None,
    )


@router.get("/batches/{batch}")
def batch_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    service: OpenService,
    batch: BatchId,
    stopping: bool = False,
) -> Response:
    return _show(request, store, service, batch, stopping=stopping)


@router.post("/batches/{batch}/cancel")
def cancel_form(
    caller: Operator, request: Request, store: OpenStore, service: OpenService, batch: BatchId
) -> Response:
    def act() -> str:
        service.cancel(batch, caller)
        return links.batch(batch, stopping=True)

    return submitted(act, partial(_show, request, store, service, batch))


@router.post("/batches/{batch}/resume")
def resume_form(
    caller: Operator,
    request: Request,
    store: OpenStore,
    service: OpenService,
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
        service.resume(batch, asked, caller)
        return links.batch(batch)

    return submitted(act, partial(_show, request, store, service, batch, typed=asked))


def _show(
    request: Request,
    store: StoreRef,
    service: Service,
    batch: str,
    problem: Problem | None = None,
    *,
    stopping: bool = False,
    typed: Resumption | None = None,
) -> Response:
    head = results.state(batch, store=store)
    show = partial(render, request, problem=problem, head=head)
    if head.under_way:
        result = results.show(batch, store=store)
        return show("progress.html", result=result, figures=_spent(result), stopping=stopping)
    card, whole = service.scorecard(batch, _scorecard_html)
    rules = results.settings(batch, store=store) if head.status == "incomplete" else None
    log, typed = service.scheduler.log_end(batch) if rules else None, typed or Resumption()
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


def _scorecard_html(card: Scorecard) -> Markup:
    def link(example: Example) -> str:
        sides = example.own.candidate, example.other.candidate
        return links.pair(card.result.batch, PairId(example.task, example.trial, *sides))

    template = templates.get_template("scorecard.html")
    return Markup(template.render(outline=scorecard_outline(card), link=link))
