"""What every request passes before a route sees it, or a byte of its body is read."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pairwise.api import tokens
from pairwise.api.stores import StoreRef
from pairwise.errors import StoreError
from pairwise.records.service.tokens import Caller
from pairwise.server.addresses import Origins

MAX_BODY_BYTES = 2**20
MAX_SUBMISSION_BYTES = 32 * 2**20
_OPERATORS_LIMITS = {
    "/api/v1/batches": MAX_SUBMISSION_BYTES,
    "/submit": MAX_SUBMISSION_BYTES,
    "/upload": 48 * 2**20,  # An upload in base64, and the files that replace it.
}

SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # Under `no-referrer`, forms would send `Origin: null`.
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}

Refuse = Callable[[Request, Exception], Awaitable[Response]]


class Guard:
    """Closed by default: a route that forgets to ask for a role still needs a token."""

    def __init__(self, app: ASGIApp, store: StoreRef, origins: Origins, refuse: Refuse) -> None:
        self._app, self._store, self._origins, self._refuse = app, store, origins, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            if scope["path"] != "/health":  # Probes come under any name, and learn nothing.
                await self._admit(request)
            receive = _limited(request, receive)
        except (HTTPException, StoreError) as error:
            response = await self._refuse(request, error)
            return await response(scope, receive, send_secured)
        return await self._app(scope, receive, send_secured)

    async def _admit(self, request: Request) -> None:
        path, headers = request.scope["path"], request.headers
        if not self._origins.answers_to(headers.get("host", "")):
            raise HTTPException(
                421, "The service does not answer to this name. Its operator can add it with --url."
            )
        scheme, _, token = headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else None
        caller = request.state.caller = await run_in_threadpool(self._identify, request, bearer)
        if caller is None and path != "/sign-in" and not path.startswith("/sign-in/"):
            cause = "This token is unknown or revoked." if bearer else "This needs a token."
            raise HTTPException(
                401,
                f"{cause} Sign in, or send `Authorization: Bearer TOKEN`; "
                "`pairwise token create` makes one.",
                {"www-authenticate": "Bearer"},
            )
        # A browser adds the cookie to any site's requests, but never a bearer token.
        changes = request.method not in ("GET", "HEAD")
        if changes and not (bearer and caller) and not self._origins.sent(headers):
            raise HTTPException(403, "This request did not come from one of the service's pages.")
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise HTTPException(400, "The address holds a NUL character.")

    def _identify(self, request: Request, bearer: str | None) -> Caller | None:
        if bearer is not None:
            return tokens.holder(token=bearer, store=self._store)
        cookie = request.cookies.get(self._origins.cookie(request.headers), "")
        return tokens.holder(cookie=cookie, store=self._store)


def _limited(request: Request, receive: Receive) -> Receive:
    """Refuse a body by its declared length, or else as soon as too much of it has come."""
    larger = _OPERATORS_LIMITS.get(request.scope["path"])
    limit = larger if larger and request.state.caller.may("operator") else MAX_BODY_BYTES
    too_large = HTTPException(413, f"The body is over {limit // 2**20} MiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive_counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive_counted
