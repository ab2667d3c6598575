"""The addresses under which the service is reached."""

import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from pairwise.errors import InputError
from pairwise.records.base import digest

_URL = re.compile(
    r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?((?:/[\w~-][\w.~-]*)*)/?",
    re.ASCII | re.IGNORECASE,
)

_prefix = ContextVar("prefix", default="")


def public_path(path: str) -> str:
    """A route's path as the caller of this request must write it."""
    return _prefix.get() + path


class UnderPrefix:
    """Takes a request with the path prefix or without, so a proxy may pass it on or strip it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _prefix.set(self._prefix)  # Each request is a task, with a context of its own.
        if scope["type"] == "http" and f"{scope['path']}/".startswith(f"{self._prefix}/"):
            scope["path"] = scope["path"].removeprefix(self._prefix) or "/"
        await self._app(scope, receive, send)


def _origin_and_path(url: str) -> tuple[str, str]:
    """The origin is as browsers write it in `Origin`."""
    if (found := _URL.fullmatch(url.strip())) is None:
        raise InputError(
            "--url takes a scheme, a host and perhaps a path of letters, digits and `-._~`.\n"
            "Write it like https://pairwise.example.com or https://example.com/pairwise."
        )
    origin = found.string[: found.start(4)].lower()
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80"), found[4]


@dataclass(frozen=True)
class Origins:
    """No `X-Forwarded-*` header is believed: behind a proxy, the operator states the address."""

    stated: tuple[str, ...] = ()
    """Such as `https://pairwise.example.com`. The first is the one that browsers use."""
    prefix: str = ""
    """The path that follows it, such as `/pairwise`."""

    @classmethod
    def of(cls, urls: Sequence[str]) -> Self:
        parts = [_origin_and_path(url) for url in urls]
        prefix = parts[0][1] if parts else ""
        if any(path not in ("", prefix) for _, path in parts):
            raise InputError(
                "Links have the path of the first --url, and a later one has another.\n"
                "Put the address that browsers use first. Give the others its path, or none."
            )
        return cls(tuple(origin for origin, _ in parts), prefix)

    @property
    def secure(self) -> bool:
        return bool(self.stated) and self.stated[0].startswith("https:")

    def answers_to(self, host: str) -> bool:
        """False for a DNS name that the operator did not give, as in a rebinding attack."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != "localhost" and all(name != urlsplit(o).hostname for o in self.stated):
                ip_address(name)
        except ValueError:
            return False
        return True

    def sent(self, headers: Headers) -> bool:
        """Whether one of the service's own pages made this request."""
        if relation := headers.get("sec-fetch-site"):
            return relation == "same-origin"
        return headers.get("origin") in (*self.stated, f"http://{headers.get('host')}")

    def cookie(self, headers: Headers) -> str:
        """The cookie's name. Browsers share cookies between ports, so the name has the port."""
        if self.prefix:  # A `__Host-` cookie would go to every other path of the host too.
            return f"{'__Secure-' * self.secure}pairwise-{digest(self.stated[0], self.prefix)[:8]}"
        if self.secure:
            return "__Host-pairwise"
        port = headers.get("host", "").rpartition(":")[2]
        return f"pairwise-{port}" if port.isascii() and port.isdigit() else "pairwise"
