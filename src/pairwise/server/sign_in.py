"""Browsers trade a token, or a link that works once, for a cookie."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from pairwise.records.service.tokens import Caller
from pairwise.server import pages
from pairwise.server.access import OpenStore, Reader, caller_of
from pairwise.server.addresses import Origins
from pairwise.server.sign_in_form import SignInForm
from pairwise.store.service.tokens import LIFETIMES
from pairwise.store.store import Store

router = APIRouter(include_in_schema=False)

Field = Annotated[str, Form()]

_SPENT = "This link has been used or has expired. `pairwise token link NAME` prints a new one."
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")  # Browsers read `//host` and `/\host` as other sites.


@router.get("/sign-in")
def sign_in_page(request: Request, store: OpenStore, code: str = "", next: str = "/") -> Response:
    holder = store.tokens.pass_holder("link", code) if code else None
    if holder and request.headers.get("sec-fetch-site") == "none":  # A person opened the link.
        return sign_in(request, store, code=code, next=next)
    if holder:
        # A chat's link preview must not use the link up, nor another site sign a visitor in.
        return pages.sign_in_page(request, SignInForm(next, code=code, name=holder.name))
    if caller_of(request):
        return _go_on(next)
    if code:
        return _refused(request, next, _SPENT)
    return pages.sign_in_page(request, SignInForm(next))


@router.post("/sign-in")
def sign_in(
    request: Request, store: OpenStore, token: Field = "", code: Field = "", next: Field = "/"
) -> Response:
    caller = _redeem(store, code) if code else store.tokens.holder(token.strip())
    if caller is None:
        return _refused(request, next, _SPENT if code else "This token is unknown or revoked.")
    return _with_cookie(
        request, store, _go_on(next), store.tokens.issue_pass("cookie", caller.name)
    )


@router.post("/sign-out")
def sign_out(request: Request, store: OpenStore, _: Reader) -> Response:
    return _with_cookie(request, store, _go_on("/sign-in"), "")


def _redeem(store: Store, code: str) -> Caller | None:
    holder = store.tokens.pass_holder("link", code)
    return holder if holder and store.tokens.end_pass("link", code) else None


def _with_cookie(request: Request, store: Store, response: Response, secret: str) -> Response:
    """End the browser's present sign-in, and put `secret`, if any, in its place."""
    origins: Origins = request.app.state.origins
    name = origins.cookie(request.headers)
    if earlier := request.cookies.get(name):
        store.tokens.end_pass("cookie", earlier)
    age = LIFETIMES["cookie"] if secret else 0
    response.set_cookie(name, secret, age, secure=origins.secure, httponly=True, samesite="lax")
    return response


def _go_on(path: str) -> Response:
    return RedirectResponse(path if _OWN_PATH.fullmatch(path) else "/", 303)


def _refused(request: Request, next: str, problem: str) -> Response:
    response = pages.sign_in_page(request, SignInForm(next, problem=problem))
    response.status_code = 401
    return response
