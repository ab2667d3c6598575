"""The addresses under which the service is reached."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from pairwise.errors import InputError


def origin_of(url: str) -> str:
    """An address as browsers write it in `Origin`."""
    found = re.fullmatch(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?/?", url.strip().lower())
    if found is None:
        raise InputError(
            "--url takes a scheme and a host, without a path.\n"
            "Write it like https://pairwise.example.com."
        )
    return found[0].removesuffix("/").removesuffix(":443" if found[1] == "https" else ":80")


@dataclass(frozen=True)
class Origins:
    """No `X-Forwarded-*` header is believed: behind a proxy, the operator states the address."""

    stated: tuple[str, ...] = ()
    """Such as `https://pairwise.example.com`. The first is the one that browsers use."""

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
        if self.secure:
            return "__Host-pairwise"
        port = headers.get("host", "").rpartition(":")[2]
        return f"pairwise-{port}" if port.isascii() and port.isdigit() else "pairwise"
