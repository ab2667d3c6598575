"""`pairwise losses`."""

from typing import Annotated

import typer

from pairwise.cli.commands.report import BatchArgument
from pairwise.cli.terminal.console import JsonOption, StoreOption, emit

_SHOWN = 5


def losses(
    batch: BatchArgument = "latest",
    candidate: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose losses.", show_default="the best challenger"),
    ] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only losses to this candidate.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="Only tasks with this tag.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="How many.", show_default=f"{_SHOWN}; all with --json")
    ] = None,
    offset: Annotated[int, typer.Option(min=0, help="Skip this many.")] = 0,
    detail: Annotated[
        bool, typer.Option("--detail", help="Print outputs and reasons in full.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what a candidate lost, the clearest first, with both outputs and the reasons."""
    from pairwise.api import losses as api
    from pairwise.report.outlines.losses import losses_outline

    found = api.losses(
        batch,
        candidate=candidate,
        opponent=opponent,
        tag=tag,
        limit=limit or (None if as_json else _SHOWN),
        offset=offset,
        store=store,
    )
    emit(found, losses_outline, as_json, detail=detail)
