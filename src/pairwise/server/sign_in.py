"""Browsers trade a token, or a link that works once, for a cookie."""

import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from pairwise.api import tokens
from pairwise.api.stores import StoreRef
from pairwise.server.access import OpenStore, Reader, caller_of
from pairwise.server.addresses import Origins, public_path
from pairwise.server.pages.rendering import render

router = APIRouter(include_in_schema=False)

Field = Annotated[str, Form()]

_SPENT = "This link has been used or has expired. Whoever runs the service can make a new one."
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")  # Browsers read `//host` and `/\host` as other sites.
_STEP_UP = re.compile(
    r"[^?#]*[/\\](\.|%2e){2}([/\\?#]|$)", re.IGNORECASE
)  # It could leave a prefix.


@dataclass(frozen=True)
class SignInForm:
    """A form that posts `next`, and either `code` or a typed `token`, to /sign-in."""

    next: str
    """The page to go on to."""
    code: str | None = None
    """A link's code. With it, the page only asks to confirm."""
    name: str | None = None
    """Whom `code` signs in."""
    problem: str | None = None
    """Why the last try failed."""


@router.get("/sign-in")
def sign_in_page(request: Request, store: OpenStore, code: str = "", next: str = "/") -> Response:
    holder = tokens.holder(code=code, store=store)
    if holder and request.headers.get("sec-fetch-site") == "none":  # A person opened the link.
        return sign_in(request, store, code=code, next=next)
    if holder:
        # A chat's link preview must not use the link up, nor another site sign a visitor in.
        return render(request, "sign_in.html", form=SignInForm(next, code=code, name=holder.name))
    if code:
        return _refused(request, next, _SPENT)
    if caller_of(request):
        return _go_on(next)
    return render(request, "sign_in.html", form=SignInForm(next))


@router.post("/sign-in")
def sign_in(
    request: Request, store: OpenStore, token: Field = "", code: Field = "", next: Field = "/"
) -> Response:
    cookie = tokens.sign_in(token=token.strip(), code=code, store=store)
    if cookie is None:
        return _refused(request, next, _SPENT if code else "This token is unknown or revoked.")
    return _with_cookie(request, store, _go_on(next), cookie)


@router.post("/sign-out")
def sign_out(request: Request, store: OpenStore, _: Reader) -> Response:
    return _with_cookie(request, store, _go_on(public_path("/sign-in")), "")


def _with_cookie(request: Request, store: StoreRef, response: Response, secret: str) -> Response:
    """End the browser's present sign-in, and put `secret`, if any, in its place."""
    origins: Origins = request.app.state.origins
    name = origins.cookie(request.headers)
    if earlier := request.cookies.get(name):
        tokens.sign_out(earlier, store=store)
    age = tokens.COOKIE_SECONDS if secret else 0
    path = origins.prefix or "/"
    response.set_cookie(
        name, secret, age, path=path, secure=origins.secure, httponly=True, samesite="lax"
    )
    return response


def _go_on(path: str) -> Response:
    home = public_path("/")
    own = _OWN_PATH.fullmatch(path) and path.startswith(home) and not _STEP_UP.match(path)
    return RedirectResponse(path if own else home, 303)


def _refused(request: Request, next: str, problem: str) -> Response:
    response = render(request, "sign_in.html", form=SignInForm(next, problem=problem))
    response.status_code = 401
    return response
