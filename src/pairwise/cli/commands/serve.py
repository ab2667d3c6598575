"""`pairwise serve` and `token`."""

import getpass
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, err, plain, print_json, say
from pairwise.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from pairwise.server.lifecycle import Listening
    from pairwise.store.store import Store

PORT = 8400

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
        typer.Option("--url", metavar="URL", help="Where a proxy serves it. Repeatable."),
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="Run batches on this Ray cluster's Jobs API.")
    ] = None,
    max_running: Annotated[int, typer.Option(min=1, help="Batches at once; others wait.")] = 2,
    store: StoreOption = None,
) -> None:
    """Serve the web pages and the HTTP API."""
    needed = "fastapi", "uvicorn", "python_multipart", "prometheus_client"
    if not all(map(importlib.util.find_spec, needed)):
        raise MissingExtraError("server", "`pairwise serve`")
    import logging

    from pairwise.server.lifecycle import listening

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("pairwise.server").setLevel(logging.INFO)
    with listening(
        store,
        host=host,
        port=port,
        urls=url or (),
        judges=judge or (),
        address=address,
        at_once=max_running,
    ) as service:
        _greet(service)
        service.run()


def _greet(service: "Listening") -> None:
    from ipaddress import ip_address

    say(f"pairwise is serving at {service.url}", "bold")
    if offered := ", ".join(service.desk.offers):
        say(f"Judges on offer: {offered}.")
    else:
        say("It takes no tournaments until --judge FILE offers a judge.")
    exposed = not ip_address(service.listener.getsockname()[0]).is_loopback
    if exposed and not service.url.startswith("https:"):
        say("Tokens cross the network unencrypted. Put a TLS proxy in front, and give its --url.")
    if service.store.tokens.all():
        say(f"To sign in: pairwise token link NAME --url {service.url}")
        return
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        name = "admin"
    service.store.tokens.create(name, "operator")
    say(f'Sign in as the operator "{name}". The link works once, within an hour:')
    say(_link(service.store, name, service.url))
    say("For the API, make a token: pairwise token create NAME --role operator")


def _link(store: "Store", name: str, url: str) -> str:
    return f"{url}/sign-in?code={store.tokens.issue_pass('link', name)}"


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
    from pairwise.store.store import open_store

    if not (0 < len(name := name.strip()) <= 200 and name.isprintable()):
        raise InputError("A token's name is 1 to 200 printable characters.")
    with open_store(store, create=True) as opened:
        secret = opened.tokens.create(name, role)
    if json:
        print_json({"name": name, "role": role, "token": secret})
    else:
        err.print(plain(f'The {role} token "{name}". Keep it now: the store has only its hash.'))
        say(secret)


@token.command("list")
def list_tokens(store: StoreOption = None, json: JsonOption = False) -> None:
    """List the tokens, without their secrets."""
    from pairwise.store.store import open_store

    with open_store(store) as opened:
        tokens = opened.tokens.all()
    if json:
        print_json(tokens)
    elif tokens:
        from pairwise.cli.terminal.layout import show_table

        show_table(
            {
                "name": each.name,
                "role": each.role,
                "created": f"{each.created:%Y-%m-%d}",
                "revoked": f"{each.revoked:%Y-%m-%d}" if each.revoked else "",
            }
            for each in tokens
        )
    else:
        say("There are no tokens. `pairwise token create NAME` makes one.")


@token.command()
def link(
    name: Name,
    url: Annotated[str, typer.Option(help="The service's address.")] = f"http://127.0.0.1:{PORT}",
    store: StoreOption = None,
) -> None:
    """Print a link that signs one browser in with this token, within an hour."""
    from pairwise.store.store import open_store

    with open_store(store) as opened:
        say(_link(opened, name, url.rstrip("/")))


@token.command()
def revoke(name: Name, store: StoreOption = None) -> None:
    """End a token at once, and sign its browsers out."""
    from pairwise.store.store import open_store

    with open_store(store) as opened:
        opened.tokens.revoke(name)
    say(f'Revoked "{name}". Its labels and decisions stay on record.')
