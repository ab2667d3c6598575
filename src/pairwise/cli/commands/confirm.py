"""`pairwise confirm`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pairwise.cli.commands.review_labels import ReviewerOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, emit
from pairwise.errors import InputError


def confirm(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")] = "latest",
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the pairs to an .xlsx or .csv file to fill in."),
    ] = None,
    read: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the answers from a filled sheet.")
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many pairs to draw, with --sheet or --json.",
            show_default="for a sheet, enough to settle it; else 1",
        ),
    ] = None,
    tournament: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Test this file's gates, in place of the batch's own."),
    ] = None,
    who: ReviewerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Label random pairs, blind, until people confirm or refute a batch's result."""
    from pairwise.api import confirm as api
    from pairwise.api.review import reviewer
    from pairwise.api.stores import kept_open, store_option
    from pairwise.cli.terminal.label_loop import LabelLoop
    from pairwise.cli.terminal.layout import paragraph
    from pairwise.records.review.queue import Scope
    from pairwise.report.outlines.people import confirm_outline

    if sheet and read:
        raise InputError("--sheet writes a sheet, and --read reads one.\nGive one of the two.")
    if pairs is not None and (read or not (sheet or as_json)):
        raise InputError("--pairs goes with --sheet or --json.\nAt the keyboard, stop with q.")
    options = f" --tournament {shlex.quote(str(tournament))}" * bool(tournament)
    with kept_open(store) as opened:
        draw = partial(api.confirm, who=who, tournament=tournament, store=opened)
        if sheet:
            found = api.write_label_sheet(batch, sheet, pairs=pairs, **draw.keywords)
        elif read:
            found = api.read_label_sheet(batch, read, **draw.keywords)
        elif as_json:
            found = draw(batch, pairs=1 if pairs is None else pairs)
        else:
            found = draw(batch, pairs=0)
            if found.people.verdict == "undecided":
                paragraph(
                    f"Testing whether {found.people.claim}. The pairs are drawn at random and "
                    "shown without names. Each label is saved at once, so stop when you like."
                )
                loop = LabelLoop(opened, Scope(found.batch), reviewer(who))
                found = loop.confirm(partial(draw, found.batch))
    outline = partial(
        confirm_outline, options=options + store_option(store), sheet=sheet, read=read
    )
    emit(found, outline, as_json)
