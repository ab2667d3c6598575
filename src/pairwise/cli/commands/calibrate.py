"""`pairwise calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pairwise.cli.commands.column_option import ColumnOption, mapping
from pairwise.cli.commands.judge import JudgeOption, TournamentOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say

if TYPE_CHECKING:
    from pairwise.records.versions.calibrations import CalibrationReport


def calibrate(
    file: Annotated[Path, typer.Argument(help="A tournament file, or a golden set.")] = Path(
        "tournament.yaml"
    ),
    golden: Annotated[
        Path | None, typer.Option(help="A golden set, in place of the tournament's own.")
    ] = None,
    criterion: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this pass/fail criterion.")
    ] = None,
    judge: JudgeOption = None,
    tournament: TournamentOption = None,
    columns: ColumnOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the judge over golden sets, and measure how far it agrees with people."""
    from pairwise.api import calibrate as api
    from pairwise.cli.terminal.progress import watching

    with watching() as watcher:
        report = api.calibrate(
            file,
            golden=golden,
            tournament=tournament,
            criterion=criterion,
            judge=judge,
            columns=mapping(columns),
            store=store,
            progress=watcher.update,
            stop=watcher.stop,
        )
    if as_json:
        print_json(_document(report))
    else:
        _show(report)


def _document(report: "CalibrationReport") -> dict[str, Any]:
    """A single result is also at the top level, where `pairwise agreement` has it."""
    if len(report.results) > 1:
        return dict(report)
    found = report.results[0].agreement
    return dict(found) | dict(report) | {"warnings": (*found.warnings, *report.warnings)}


def _show(report: "CalibrationReport") -> None:
    from pairwise.cli.terminal.layout import count, paragraph
    from pairwise.cli.views.checks import show_agreement
    from pairwise.cli.views.judges import show_ending

    if len(report.results) > 1:
        shipping = sum(result.agreement.verdict == "ship" for result in report.results)
        paragraph(f"Overall: {report.verdict}; {shipping} of {len(report.results)} ship.", "bold")
        say()
    for result in report.results:
        subject = f'Criterion "{result.criterion}"' if result.criterion else "Pairs"
        paragraph(f"{subject}, judged by {result.judge}@{result.version}", "bold")
        previous = result.previous
        show_agreement(result.agreement, previous.agreement if previous else None)
        if result.examples_left_out:
            paragraph(f"Left out as few-shot examples: {count(result.examples_left_out, 'row')}.")
        if previous and previous.golden != result.golden:
            paragraph(f"The last version, {previous.version}, was scored on other rows.", "yellow")
        say()
    for note in report.notes:
        paragraph(f"note: {note}")
    show_ending(report.warnings, report.spend, report.baseline_file)
