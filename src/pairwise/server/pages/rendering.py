"""Turn a template into a response, and a form into its next page."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import PackageLoader
from pydantic import BaseModel, ValidationError

from pairwise.errors import FieldError, InputError, UnavailableError
from pairwise.records.review.queue import Scope
from pairwise.report.outlines.judge_history import STATUS_TONES
from pairwise.report.render import rich_text
from pairwise.report.render.html import environment
from pairwise.report.wording import clipped, listed, percent, visible
from pairwise.server.access import caller_of
from pairwise.server.errors import Problem, problem_of
from pairwise.server.pages import links
from pairwise.server.pages.static import asset_address

M = TypeVar("M", bound=BaseModel)

PAGE_SIZE = 50
OUTPUT_CHARS = 60_000
"""Of each part of an output, until a reader asks for the whole."""

templates = environment(PackageLoader("pairwise.server.pages"))
templates.globals.update(links=links, asset=asset_address, tones=STATUS_TONES, Scope=Scope)
templates.globals.update(rich_text=rich_text, listed=listed)
templates.filters.update(
    percent=percent,
    clipped=lambda text, most=OUTPUT_CHARS: clipped(text, most),
    number="{:,}".format,
    moment="{:%Y-%m-%d %H:%M} UTC".format,
)


def render(
    request: Request, name: str, /, problem: Problem | None = None, **values: Any
) -> Response:
    """With `problem`, the page leads with it and takes its status."""
    page = templates.get_template(name).render(user=caller_of(request), problem=problem, **values)
    return HTMLResponse(visible(page), problem.status if problem else 200)


def from_form(kind: type[M], **fields: object) -> M:
    """A record from a form's fields, of which an empty one was left out."""
    try:
        return kind.model_validate({name: value for name, value in fields.items() if value != ""})
    except ValidationError as error:
        found = error.errors()[0]
        words = found["msg"].replace("Input should", "It must").partition(", unable")[0]
        raise FieldError(str(next(iter(found["loc"]), "")), f"{words}.") from None


def go_to(address: str) -> Response:
    return RedirectResponse(address, 303)


def submitted(act: Callable[[], str], again: Callable[[Problem], Response]) -> Response:
    """Go to the address that `act` returns or, if it is refused, show the form `again`."""
    try:
        return go_to(act())
    except (InputError, UnavailableError, HTTPException) as error:
        return again(problem_of(error))
