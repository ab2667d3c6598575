"""`pairwise batches` and `show`."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from pairwise.cli.terminal.console import (
    DetailOption,
    JsonOption,
    StoreOption,
    err,
    plain,
    print_json,
    say,
)

if TYPE_CHECKING:
    from pairwise.records.results.batch import Result

EXIT_CODES = {
    "trusted": 0,
    "released": 0,
    "quarantined": 3,
    "rejected": 3,
    "incomplete": 4,
    "queued": 4,
    "running": 4,
}


def batches(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """List the batches in the store, the newest first."""
    from pairwise.api import results
    from pairwise.cli.terminal.layout import show_table

    found = results.batches(store=store)
    if as_json:
        print_json(found)
    elif not found:
        say("No batches yet. `pairwise init` writes a tournament, and `pairwise run` starts one.")
    else:
        show_table(
            {
                "batch": row.short_name,
                "id": row.batch,
                "status": row.status,
                "started": f"{row.created.astimezone():%Y-%m-%d %H:%M}",
                "result": row.headline.partition(". ")[0],
            }
            for row in found
        )


def show(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")] = "latest",
    detail: DetailOption = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a batch's ranking, or why it has none."""
    from pairwise.api import results

    finish(results.show(batch, store=store), store, as_json, detail=detail)


def finish(result: "Result", store: str | None, as_json: bool, *, detail: bool = False) -> NoReturn:
    """Print a result, and exit with its status's code."""
    print_result(result, store, as_json, detail=detail)
    raise typer.Exit(EXIT_CODES[result.status])


def print_result(
    result: "Result", store: str | None, as_json: bool, *, detail: bool = False
) -> None:
    """With the command that comes next, where the batch waits for one."""
    from pairwise.api.review import revised_ranking
    from pairwise.api.stores import store_option
    from pairwise.cli.terminal import layout
    from pairwise.records.results.scorecards import Scorecard
    from pairwise.report.outlines.scorecard import next_step, scorecard_outline

    if as_json:
        print_json(result)
        for step in () if result.rankings else next_step(result, store_option(store)):
            err.print(plain(f"\n{step.text} {step.command}"))
    else:
        revised = revised_ranking(result.batch, store=store) if result.rankings else None
        outline = scorecard_outline(Scorecard.of(result, revised), store_option(store))
        layout.show(outline, detail=detail)
