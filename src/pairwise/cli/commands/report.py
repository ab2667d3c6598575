"""`pairwise report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say
from pairwise.errors import InputError

BatchArgument = Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")]
TournamentOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Apply this file's gates, not those that the batch froze."),
]


def report(
    batch: BatchArgument = "latest",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Where to write it; - is stdout.",
            show_default="BATCH.html, or stdout for Markdown",
        ),
    ] = None,
    format: Annotated[
        Literal["html", "markdown"] | None,
        typer.Option(case_sensitive=False, show_default="markdown for a .md file, else html"),
    ] = None,
    tournament: TournamentOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a batch's scorecard as one HTML file, or as Markdown for a pull request."""
    from pairwise.api import reports

    to_stdout = output == Path("-") or (output is None and format == "markdown")
    if as_json and to_stdout:
        raise InputError("`--json` and the report both want stdout.\nGive the report `-o PATH`.")
    card = reports.scorecard(batch, store=store, tournament=tournament)
    if output or not as_json:
        path = output or Path(f"{card.result.batch}.html")
        by_suffix = path.suffix.lower() in (".md", ".markdown")
        text = reports.render(card, format or ("markdown" if by_suffix else "html"))
        if to_stdout:
            sys.stdout.buffer.write(text.encode())
        else:
            save(path, text)
            if not as_json:
                say(f"Wrote {path}. Batch {card.result.batch} is {card.result.status}.")
    if as_json:
        print_json(card)


def save(path: Path, text: str) -> None:
    """Write a file that the user asked for, and the folders above it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.\nChoose another path.") from None
