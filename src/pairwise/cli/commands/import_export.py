"""`pairwise import` and `export`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from pairwise.cli.commands.report import BatchArgument
from pairwise.cli.commands.show import EXIT_CODES
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say
from pairwise.records.files.formats import ExportFormat, ExportTable, ImportFormat
from pairwise.report.wording import count

if TYPE_CHECKING:
    from pairwise.records.files.import_export import Imported

commands = typer.Typer()


@commands.command("import")
def import_(
    sources: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files of results, or their folders.")
    ],
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")] = Path("imported"),
    format: Annotated[
        ImportFormat | None, typer.Option(help="Whose results to take, where there are several.")
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:MODEL", help="The judge.", show_default="a small local one"),
    ] = None,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="PROVIDER:MODEL", help="Add a model for pairwise to run."),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server of those with provider openai.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Turn another tool's results into a tournament."""
    from pairwise.api.importing import import_results

    result = import_results(
        sources, to, format=format, judge=judge, candidates=candidate or (), base_url=base_url
    )
    if as_json:
        print_json(result)
        return
    _show_import(result)
    if result.ready and not judge:
        say("Its judge is a small local model, for a first look. Name a better one in that file.")


@commands.command()
def export(
    batch: BatchArgument = "latest",
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where to write.", show_default="BATCH")
    ] = None,
    format: Annotated[ExportFormat, typer.Option(case_sensitive=False)] = "csv",
    table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"Write only this table. One of {', '.join(get_args(ExportTable))}. Repeatable.",
        ),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a batch's tasks, rankings, outcomes, verdicts, labels and battles as tables."""
    from pairwise.api.exporting import export as export_tables

    result = export_tables(batch, to, format=format, tables=table, store=store)
    if as_json:
        print_json(result)
    else:
        _show_files(result.files)
        for note in result.notes:
            say(note, "yellow")
    if result.withheld:
        raise typer.Exit(EXIT_CODES[result.status])


def _show_import(result: "Imported") -> None:
    from pairwise.cli.terminal.layout import paragraph

    if result.tournament:
        references = f" ({result.references:,} with a reference)" * bool(result.references)
        say(
            f"Imported {count(result.tasks, 'task')}{references} and "
            f"{count(len(result.candidates), 'candidate')} from {result.format}."
        )
    else:
        _show_files(result.files)
    if result.candidates:
        _show_candidates(result)
    say()
    for note in result.notes:
        paragraph(note, "yellow")
    if result.notes:
        say()
    if result.tournament is None:
        say("Name the pairs under `anchors` or `golden`. `pairwise agreement` reads the labels.")
    elif result.ready:
        say(f"Next: pairwise run {shlex.quote(str(result.tournament))} --dry-run")
    else:
        say(
            f"A tournament needs two candidates. Add them to {result.tournament}, or import "
            "again with more results or with --candidate PROVIDER:MODEL."
        )


def _show_candidates(result: "Imported") -> None:
    from pairwise.cli.terminal.layout import show_table

    say()
    show_table(
        {
            "candidate": each.name,
            ">outputs": f"{each.outputs:,}",
            ">empty": f"{each.empty:,}",
            ">errors": f"{each.errors:,}",
            ">mean chars": f"{each.mean_chars:,.0f}",
            "passed": ", ".join(
                f"{name} {n.passed}/{n.passed + n.failed}" for name, n in each.checks.items()
            ),
        }
        for each in result.candidates
    )


def _show_files(files: dict[Path, int]) -> None:
    for path, rows in files.items():
        say(f"Wrote {count(rows, 'row')} to {path}")
