"""The service's tokens, and the links and cookies that sign browsers in."""

from contextlib import suppress
from pathlib import Path

from pairwise.errors import InputError
from pairwise.records.base import digest
from pairwise.records.service.tokens import LIFETIMES, Caller, Role, Token
from pairwise.store.store import Location, StoreRef, label_of, open_store

COOKIE_SECONDS = LIFETIMES["cookie"]


def create(name: str, role: Role, *, store: StoreRef = None) -> str:
    """The new token's secret, which cannot be shown again."""
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError("A token's name is 1 to 200 printable characters.")
    with open_store(store, create=True) as opened:
        return opened.tokens.create(name, role)


def listed(*, store: StoreRef = None) -> list[Token]:
    with open_store(store) as opened:
        return opened.tokens.all()


def revoke(name: str, *, store: StoreRef = None) -> None:
    with open_store(store) as opened:
        opened.tokens.revoke(name)


def link(name: str, url: str, *, store: StoreRef = None) -> str:
    """An address of the service at `url` that signs one browser in."""
    with open_store(store) as opened:
        return f"{url.rstrip('/')}/sign-in?code={opened.tokens.issue_pass('link', name)}"


def note_address(url: str, *, store: Location) -> None:
    """Say where this machine serves the store, for links that are made later."""
    with suppress(OSError):  # Links then need their address given.
        (file := _address_file(store)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(url, encoding="utf-8")


def noted_address(*, store: Location) -> str | None:
    with suppress(OSError):
        return _address_file(store).read_text(encoding="utf-8")
    return None


def _address_file(store: Location) -> Path:
    from pairwise.launch.detached_driver import log_path

    shared = digest(label)[:8] if "://" in (label := label_of(store)) else Path(label).name
    return log_path("service", store).with_name(f"{shared}.address")


def holder(*, token: str = "", code: str = "", cookie: str = "", store: StoreRef) -> Caller | None:
    """Whom a token, a link's code or a cookie stands for."""
    with open_store(store) as opened:
        if code or cookie:
            return opened.tokens.pass_holder("link" if code else "cookie", code or cookie)
        return opened.tokens.holder(token) if token else None


def sign_in(*, token: str, code: str, store: StoreRef) -> str | None:
    """A new cookie for a token or for a link's code, which is then used up."""
    with open_store(store) as opened:
        caller = holder(token=token, code=code, store=opened)
        if caller is None or (code and not opened.tokens.end_pass("link", code)):
            return None
        return opened.tokens.issue_pass("cookie", caller.name)


def sign_out(cookie: str, *, store: StoreRef) -> None:
    with open_store(store) as opened:
        opened.tokens.end_pass("cookie", cookie)
