"""The web pages. Each works without its script, which adds keys and live updates."""

from fastapi import APIRouter, Request, Response

from pairwise.server.errors import Problem
from pairwise.server.pages import (
    audit,
    batches,
    judges,
    labelling,
    pairs,
    quarantine,
    queue,
    static,
    submitting,
)
from pairwise.server.pages.rendering import render

router = APIRouter()
for _part in batches, submitting, quarantine, pairs, audit, queue, labelling, judges, static:
    router.include_router(_part.router)

_TITLES = {
    401: "Sign in first",
    403: "That is not allowed",
    404: "There is no such page",
    409: "That no longer applies",
    413: "That is too large",
    500: "Something went wrong",
    503: "Try again shortly",
}


def error_page(request: Request, problem: Problem) -> Response:
    title = _TITLES.get(problem.status, "That did not work")
    return render(request, "error.html", problem, heading=title)
