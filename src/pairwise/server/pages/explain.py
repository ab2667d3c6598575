"""Start an explanation of how two candidates differ, once its cost has been seen."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pairwise.api import results
from pairwise.api.explanations import explanations
from pairwise.api.service import Service
from pairwise.errors import InputError
from pairwise.records.results.explanations import ExplanationRequest
from pairwise.report.outlines.explanation import plan_outline
from pairwise.server.access import BatchId, OpenService, Operator
from pairwise.server.errors import Problem, problem_of
from pairwise.server.pages import links
from pairwise.server.pages.rendering import from_form, render, submitted

router = APIRouter()


@router.get("/batches/{batch}/explain")
def explain_page(
    _: Operator,
    request: Request,
    service: OpenService,
    batch: BatchId,
    candidate: str = "",
    opponent: str = "",
) -> Response:
    return _show(request, service, batch, candidate, opponent)


@router.post("/batches/{batch}/explain")
def explain_form(
    caller: Operator,
    request: Request,
    service: OpenService,
    batch: BatchId,
    candidate: Annotated[str, Form()] = "",
    opponent: Annotated[str, Form()] = "",
    counts_only: Annotated[bool, Form()] = False,
) -> Response:
    def act() -> str:
        named = {"candidate": candidate, "opponent": opponent}
        asked = from_form(ExplanationRequest, **named, counts_only=counts_only)
        begun = service.explain(batch, asked, caller)
        stored = [(e.candidate, e.opponent) for e in explanations(batch, store=service.store)]
        both = begun.candidate, begun.opponent
        return f"{links.batch(batch)}#explanation-{stored.index(both) + 1 if both in stored else 1}"

    return submitted(act, partial(_show, request, service, batch, candidate, opponent))


def _show(
    request: Request,
    service: Service,
    batch: str,
    candidate: str,
    opponent: str,
    problem: Problem | None = None,
) -> Response:
    plan = None
    try:
        asked = from_form(ExplanationRequest, candidate=candidate, opponent=opponent)
        plan = service.plan_explanation(batch, asked)
        candidate, opponent = plan.candidate, plan.opponent
    except InputError as error:
        problem = problem or problem_of(error)
    rules = results.settings(batch, store=service.store)
    return render(
        request,
        "explain.html",
        problem,
        head=results.state(batch, store=service.store),
        names={each.name: each.name for each in rules.candidates},
        candidate=candidate,
        opponent=opponent,
        plan=plan,
        outline=plan and replace(plan_outline(plan), ending=()),
    )
