"""`pairwise history`."""

from functools import partial
from typing import Annotated

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, emit

_SHOWN = 20


def history(
    name: Annotated[
        str | None, typer.Argument(help="A tournament.", show_default="that of the latest batch")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the newest N batches.")
    ] = None,
    detail: Annotated[
        bool, typer.Option("--detail", help=f"Print every batch, not the newest {_SHOWN}.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a tournament's batches over time, and where they stop being comparable."""
    from pairwise.api import history as api
    from pairwise.api.stores import store_option
    from pairwise.report.outlines.history import history_outline

    found = api.history(name, last=last, store=store)
    most = None if detail or last else _SHOWN
    emit(found, partial(history_outline, most=most, options=store_option(store)), as_json)
