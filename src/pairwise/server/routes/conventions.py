"""What all of the API's routes share: how a body is parsed, errors, and paging."""

import re
from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from pairwise.errors import FieldError
from pairwise.records.base import Record
from pairwise.server.errors import ErrorBody

MAX_VALUES = 1_000_000
"""In one body. A value takes two bytes to send, and a hundred to hold."""

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=500)]
After = Annotated[str | None, Query(description="The `next` of the page before.")]

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class Page(Record, Generic[T]):
    items: tuple[T, ...]
    next: str | None
    """Pass it as `after` for the next page. Null on the last."""


def page_of(found: Sequence[T], limit: int, cursor: Callable[[T], str]) -> dict[str, Any]:
    """A page's fields. `found` goes on past `limit` if there is more."""
    return {"items": found[:limit], "next": cursor(found[limit - 1]) if found[limit:] else None}


def following(whole: Sequence[T], after: str | None, cursor: Callable[[T], str]) -> Sequence[T]:
    if after is None:
        return whole
    if after not in (cursors := list(map(cursor, whole))):
        raise unknown_cursor()
    return whole[cursors.index(after) + 1 :]


def unknown_cursor() -> FieldError:
    return FieldError("after", "This is not the `next` of a page of this list.")


class _StrictRequest(Request):
    async def json(self) -> Any:
        return parsed_json(await self.body())


def parsed_json(body: bytes) -> Any:
    """Unlike Python's parser, this one refuses NaN, lone surrogates and deep nesting."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    if _values(body) > MAX_VALUES and _values(_STRING.sub(b"", body)) > MAX_VALUES:
        raise HTTPException(413, f"The body has over {MAX_VALUES:,} values.")
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "it is nested too deeply")
        raise HTTPException(400, f"The body cannot be read as JSON: {cause}.") from None


def _values(text: bytes) -> int:
    return sum(map(text.count, (b",", b"[", b"{")))


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            strict = _StrictRequest(request.scope, request.receive)
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if self.body_field and kind != "application/json" and await strict.body():
                raise HTTPException(415, "Send the body with `Content-Type: application/json`.")
            return await handle(strict)

        return handle_strictly


def api_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/api/v1",
        tags=[tag],
        route_class=_Route,
        responses={"default": {"model": ErrorBody, "description": "Any error."}},
    )
