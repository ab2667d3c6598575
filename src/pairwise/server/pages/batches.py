"""The list of batches, and a batch's first page: its progress, or its scorecard."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from markupsafe import Markup

from pairwise.api import results
from pairwise.api.service import Service
from pairwise.api.stores import StoreRef
from pairwise.errors import FieldError
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.service.submissions import Resumption
from pairwise.records.service.tokens import Role
from pairwise.records.versions.history import Status
from pairwise.report.outline import Cell
from pairwise.report.wording import money
from pairwise.server.access import BatchId, OpenService, OpenStore, Operator, Reader, find_batch
from pairwise.server.errors import Problem
from pairwise.server.pages import links
from pairwise.server.pages.outline_links import OutlineLinks, Step
from pairwise.server.pages.rendering import PAGE_SIZE, from_form, render, submitted, templates
from pairwise.server.pages.scorecard_layout import laid_out

router = APIRouter()


@router.get("/")
def batches_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    status: Status | None = None,
    after: str = "",
    gate_not_passed: bool = False,
) -> Response:
    last = find_batch(store, after) if after else None
    most = None if gate_not_passed else PAGE_SIZE + 1
    listed = results.batches(store=store, limit=most, after=last, status=status)
    gated = results.with_gates(listed, store=store)
    wanted = (row for row in gated if not gate_not_passed or row[1] not in (None, "pass"))
    found = list(islice(wanted, PAGE_SIZE + 1))
    shown = [summary for summary, _ in found[:PAGE_SIZE]]
    kept: dict[str, Any] = {"status": status, "gate_not_passed": gate_not_passed}
    return render(
        request,
        "batches.html",
        **kept,
        gates={summary.batch: verdict for summary, verdict in found},
        counts=results.counts(store=store),
        batches=shown,
        running={
            s.batch: results.show(s.batch, store=store).pairs
            for s in shown
            if s.status == "running"
        },
        older=links.page("/", **kept, after=shown[-1].batch) if found[PAGE_SIZE:] else None,
    )


@router.get("/batches/{batch}")
def batch_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    service: OpenService,
    batch: BatchId,
) -> Response:
    return _show(request, store, service, batch)


@router.post("/batches/{batch}/cancel")
def cancel_form(
    caller: Operator, request: Request, store: OpenStore, service: OpenService, batch: BatchId
) -> Response:
    def act() -> str:
        service.cancel(batch, caller)
        return links.batch(batch)

    return submitted(act, partial(_show, request, store, service, batch))


@router.post("/batches/{batch}/resume")
def resume_form(
    caller: Operator,
    request: Request,
    store: OpenStore,
    service: OpenService,
    batch: BatchId,
    max_calls: Annotated[str, Form()] = "",
    max_cost: Annotated[str, Form()] = "",
    exclude: Annotated[str, Form()] = "",
    accept_failures: Annotated[bool, Form()] = False,
    to_end: Annotated[bool, Form()] = False,
    reason: Annotated[str, Form()] = "",
) -> Response:
    typed = {"max_calls": max_calls, "max_cost": max_cost, "reason": reason.strip()}
    chosen = {"exclude": (exclude,) if exclude.strip() else (), "accept_failures": accept_failures}

    def act() -> str:
        asked = from_form(Resumption, **typed, **chosen, to_end=to_end)
        if (asked.exclude or accept_failures) and not asked.reason:
            raise FieldError("reason", "Say why you leave out a candidate or accept failures.")
        service.resume(batch, asked, caller)
        return links.batch(batch)

    return submitted(act, partial(_show, request, store, service, batch, typed={**typed, **chosen}))


def _show(
    request: Request,
    store: StoreRef,
    service: Service,
    batch: str,
    problem: Problem | None = None,
    *,
    typed: Mapping[str, object] | None = None,
) -> Response:
    head = results.state(batch, store=store)
    show = partial(render, request, problem=problem, head=head)
    if head.under_way:
        result, doing = results.show(batch, store=store), results.activity(batch, store=store)
        return show("progress.html", result=result, figures=_spent(result), doing=doing)
    rules = results.settings(batch, store=store)
    renderer = _renderer(request.state.caller.role, gated=bool(rules.gates))
    (card, explaining), whole = service.scorecard(batch, renderer)
    log = service.scheduler.log_end(batch) if head.status == "incomplete" else None
    state = "explaining" if explaining else "" if whole else "partial"
    early = rules.stop == "when_decided" and results.show(batch, store=store).stopped_early
    show = partial(show, stopped_early=early)
    return show("batch.html", card=card, state=state, rules=rules, typed=typed or {}, log=log)


def _spent(result: Result) -> dict[str, Cell]:
    spend, judge = result.spend, result.judge
    priced = spend.cost or not spend.unpriced_calls
    return {
        "Judge": Cell(judge.name, f"{judge.model}, version {judge.version}"),
        "Judge calls": Cell(f"{spend.calls:,}", "checks and retries included"),
        "Cost": Cell(
            f"{'over ' * bool(spend.unpriced_calls)}{money(spend.cost)}" if priced else "no price",
            f"{spend.input_tokens + spend.output_tokens:,} tokens",
        ),
    }


@lru_cache
def _renderer(role: Role, *, gated: bool) -> Callable[[Scorecard], tuple[Markup, bool]]:
    """The same function for the same arguments, since the service keeps what each one makes."""

    def html(card: Scorecard) -> tuple[Markup, bool]:
        batch, (outline, steps) = card.result.batch, laid_out(card, role)
        page = templates.get_template("scorecard.html").render(
            card=card,
            outline=outline,
            steps=steps,
            link=OutlineLinks(batch, role),
            gated=gated,
            explain=Step("Explain", links.batch(batch, "explain"), "operator"),
        )
        return Markup(page), any(each.status == "running" for each in card.explanations)

    return html
