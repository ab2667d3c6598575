"""`pairwise gate`."""

from pathlib import Path
from typing import Annotated

import typer

from pairwise.cli.commands.report import BatchArgument, TournamentOption, save
from pairwise.cli.commands.show import EXIT_CODES
from pairwise.cli.terminal.console import JsonOption, StoreOption, emit


def gate(
    batch: BatchArgument = "latest",
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Gate only this candidate. Repeat it for more."),
    ] = None,
    tournament: TournamentOption = None,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML here.")] = None,
    inconclusive_exit: Annotated[
        int, typer.Option(min=0, max=255, metavar="CODE", help="For too little evidence.")
    ] = 5,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a batch against the tournament's release gates.

    Exits with 0 for a pass, 1 for a fail, 3 for a quarantined batch, 4 for an incomplete one,
    and 5 for too little evidence.
    """
    from pairwise.api import gates
    from pairwise.report.outlines.gates import gates_outline
    from pairwise.report.render.junit import junit_xml

    result = gates.gate(batch, store=store, tournament=tournament, candidates=candidate or ())
    if junit:
        save(junit, junit_xml(result, inconclusive_passes=inconclusive_exit == 0))
    emit(result, gates_outline, as_json)
    codes = {"pass": 0, "fail": 1, "inconclusive": inconclusive_exit}
    raise typer.Exit(codes.get(result.verdict, EXIT_CODES[result.status]))
