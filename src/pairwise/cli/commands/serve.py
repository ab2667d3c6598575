"""`pairwise serve` and `token`."""

import getpass
import importlib.util
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, err, plain, print_json, say
from pairwise.errors import MissingExtraError

if TYPE_CHECKING:
    from pairwise.server.lifecycle import Listening

PORT = 8400
_THREAD_LIMITS = "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"

commands = typer.Typer()
token = typer.Typer(no_args_is_help=True, help="Create, list and revoke the service's tokens.")
commands.add_typer(token, name="token")

Name = Annotated[str, typer.Argument(help="The name under which labels and decisions are kept.")]


@commands.command()
def serve(
    judge: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Offer this tournament file's judge. Repeatable."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[
        list[str] | None,
        typer.Option(
            "--url", metavar="URL", help="Where a proxy serves it, with any path. Repeatable."
        ),
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="Run batches on this Ray cluster's Jobs API.")
    ] = None,
    max_running: Annotated[int, typer.Option(min=1, help="Batches at once; others wait.")] = 2,
    processes: Annotated[
        int, typer.Option(min=1, max=64, help="Processes that answer requests, a core each.")
    ] = 1,
    store: StoreOption = None,
) -> None:
    """Serve the web pages and the HTTP API."""
    needed = "fastapi", "uvicorn", "python_multipart", "prometheus_client", "nh3"
    if not all(map(importlib.util.find_spec, needed)):
        raise MissingExtraError("server", "`pairwise serve`")
    _prepare_process()
    from pairwise.api import tokens
    from pairwise.server.lifecycle import listening

    options: dict[str, Any] = {
        "location": store,
        "host": host,
        "port": port,
        "processes": processes,
        "urls": url or (),
        "judges": judge or (),
        "address": address,
        "at_once": max_running,
    }
    with listening(**options) as server:
        tokens.note_address(server.url, store=store)
        _greet(server)
        with server.shared_with(partial(_serve_beside_first, **options)):
            server.preload()
            server.run()


def _serve_beside_first(**options: Any) -> None:
    with suppress(KeyboardInterrupt):  # Ctrl-C reaches every process, and the first reports it.
        _prepare_process()
        from pairwise.server.lifecycle import listening

        with listening(**options) as server:
            server.preload()
            server.run_beside_first()


def _prepare_process() -> None:
    import logging
    import warnings

    from pydantic.warnings import UnsupportedFieldAttributeWarning

    _load_with_one_thread()
    # FastAPI causes and hides this one, but its filter is lost when threads build routes at once.
    warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("pairwise.server").setLevel(logging.INFO)


def _load_with_one_thread() -> None:
    """A request's arrays are small, and waking a pool for them costs more than it saves."""
    unset = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        importlib.import_module("scipy.linalg")
        importlib.import_module("polars").thread_pool_size()
    finally:
        for name in unset:  # Drivers inherit the environment, and should have every core.
            del os.environ[name]


def _greet(server: "Listening") -> None:
    from ipaddress import ip_address

    from pairwise.api import tokens

    store = server.service.store
    say(f"pairwise is serving at {server.url}", "bold")
    if offered := ", ".join(server.service.offers):
        say(f"Judges on offer: {offered}.")
    else:
        say("It takes no tournaments until --judge FILE offers a judge.")
    exposed = not ip_address(server.listener.getsockname()[0]).is_loopback
    if exposed and not server.url.startswith("https:"):
        say("Tokens cross the network unencrypted. Put a TLS proxy in front, and give its --url.")
    if tokens.listed(store=store):
        say(f"To sign in: pairwise token link NAME --url {server.url}")
        return
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        name = "admin"
    tokens.create(name, "operator", store=store)
    say(f'Sign in as the operator "{name}". The link works once, within an hour:')
    say(tokens.link(name, server.url, store=store))
    say("For the API, make a token: pairwise token create NAME --role operator")


@token.command()
def create(
    name: Name,
    role: Annotated[
        Literal["reader", "reviewer", "operator"],
        typer.Option(help="Reviewers also label and decide; operators also run batches."),
    ] = "reader",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    from pairwise.api import tokens

    name = name.strip()
    secret = tokens.create(name, role, store=store)
    if json:
        print_json({"name": name, "role": role, "token": secret})
    else:
        err.print(plain(f'The {role} token "{name}". Keep it now: the store has only its hash.'))
        say(secret)


@token.command("list")
def list_tokens(store: StoreOption = None, json: JsonOption = False) -> None:
    """List the tokens, without their secrets."""
    from pairwise.api import tokens

    found = tokens.listed(store=store)
    if json:
        print_json(found)
    elif found:
        from pairwise.cli.terminal.layout import show_table

        show_table(
            {
                "name": each.name,
                "role": each.role,
                "created": f"{each.created:%Y-%m-%d}",
                "revoked": f"{each.revoked:%Y-%m-%d}" if each.revoked else "",
            }
            for each in found
        )
    else:
        say("There are no tokens. `pairwise token create NAME` makes one.")


@token.command()
def link(
    name: Name,
    url: Annotated[
        str | None, typer.Option(help="The service's address. Default: where it last ran here.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Print a link that signs one browser in with this token, within an hour."""
    from pairwise.api import tokens

    url = url or tokens.noted_address(store=store) or f"http://127.0.0.1:{PORT}"
    say(tokens.link(name, url, store=store))


@token.command()
def revoke(name: Name, store: StoreOption = None) -> None:
    """End a token at once, and sign its browsers out."""
    from pairwise.api import tokens

    tokens.revoke(name, store=store)
    say(f'Revoked "{name}". Its labels and decisions stay on record.')
