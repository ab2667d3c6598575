"""`pairwise anchors`."""

from typing import Annotated

import typer

from pairwise.cli.commands.judge import JudgeOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, emit


def anchors(
    source: Annotated[
        str, typer.Argument(help="A tournament file, a file of anchors, or a bundled set's name.")
    ] = "tournament.yaml",
    judge: JudgeOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List anchors, and flag duplicates, one-sidedness, stale cases and too small a set."""
    from pairwise.api import anchors as api
    from pairwise.report.outlines.anchors import anchors_outline

    found = api.anchors(source, judge=judge, store=store)
    emit(found, anchors_outline, as_json)
