"""`pairwise calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pairwise.cli.commands.column_option import ColumnOption, mapping
from pairwise.cli.commands.judge import JudgeOption, TournamentOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json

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
    from pairwise.cli.terminal.layout import show
    from pairwise.cli.terminal.progress import watching
    from pairwise.report.outlines.calibration import calibration_outline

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
        show(calibration_outline(report))


def _document(report: "CalibrationReport") -> dict[str, Any]:
    """A single result is also at the top level, where `pairwise agreement` has it."""
    if len(report.results) > 1:
        return dict(report)
    found = report.results[0].agreement
    return dict(found) | dict(report) | {"warnings": (*found.warnings, *report.warnings)}
