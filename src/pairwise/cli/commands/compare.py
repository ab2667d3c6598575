"""`pairwise compare`."""

from typing import Annotated

import typer

from pairwise.cli.terminal.console import DetailOption, JsonOption, StoreOption, emit


def compare(
    before: Annotated[str, typer.Argument(help="The earlier batch.")],
    after: Annotated[str, typer.Argument(help="The later batch.")] = "latest",
    detail: DetailOption = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show two batches' ratings side by side, what changed, and the tasks that changed sides."""
    from pairwise.api import compare as api
    from pairwise.report.outlines.comparison import comparison_outline

    contrast = api.compare(before, after, store=store)
    emit(contrast, comparison_outline, as_json, detail=detail)
