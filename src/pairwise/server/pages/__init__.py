"""The web pages. Each works without its script, which adds keys and live updates."""

from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from pairwise.server.errors import Problem
from pairwise.server.pages import (
    audit,
    batches,
    confirming,
    explain,
    judges,
    labelling,
    pairs,
    quarantine,
    queue,
    static,
    submitting,
    tournaments,
    uploading,
)
from pairwise.server.pages.rendering import render

router = APIRouter()
for _part in (
    batches,
    submitting,
    uploading,
    confirming,
    tournaments,
    explain,
    quarantine,
    pairs,
    audit,
    queue,
    labelling,
    judges,
    static,
):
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
    if problem.status == 413 and uploading.is_upload(request):
        return uploading.too_large_page(request, problem)
    title = _TITLES.get(problem.status, "That did not work")
    came_from = urlsplit(request.headers.get("referer", "").replace("[", ""))
    back = f"{came_from.path}?{came_from.query}".removesuffix("?")
    return render(request, "error.html", problem, heading=title, back=back)
