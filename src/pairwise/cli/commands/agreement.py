"""`pairwise agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from pairwise.cli.commands.column_option import ColumnOption, mapping
from pairwise.cli.terminal.console import JsonOption, emit


def agreement(
    file: Annotated[Path, typer.Argument(help="A table with columns `human` and `judge`.")],
    min_kappa: Annotated[float, typer.Option(help="The least kappa that may ship.")] = 0.6,
    max_lenient: Annotated[
        int, typer.Option(help="The most outputs that the judge may pass and people fail.")
    ] = 0,
    columns: ColumnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how far a judge's labels agree with people's: pass/fail, or A/B/tie."""
    from pairwise.api.agreement import agreement as measure
    from pairwise.report.outlines.calibration import agreement_outline

    result = measure(file, min_kappa=min_kappa, max_lenient=max_lenient, columns=mapping(columns))
    emit(result, agreement_outline, as_json)
