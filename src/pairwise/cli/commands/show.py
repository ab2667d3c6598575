"""`pairwise batches` and `show`."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, err, out, plain, print_json, say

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
    from pairwise.cli.terminal.layout import add_row, new_table

    found = results.batches(store=store)
    if as_json:
        print_json(found)
    elif not found:
        say("No batches yet. `pairwise init` writes a tournament, and `pairwise run` starts one.")
    else:
        table = new_table("batch", "status", "started", "result")
        for column in table.columns[:3]:
            column.no_wrap = True
        for row in found:
            started = f"{row.created.astimezone():%Y-%m-%d %H:%M}"
            add_row(table, row.batch, row.status, started, row.headline.partition(". ")[0])
        out.print(table)


def show(
    batch: Annotated[str, typer.Argument(help="A batch id, or `latest`.")] = "latest",
    detail: Annotated[
        bool, typer.Option("--detail", help="Also every missed anchor, with the judge's reasons.")
    ] = False,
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
    from pairwise.cli.views.result import show_result
    from pairwise.store.location import resume_command, store_option

    if as_json:
        print_json(result)
    else:
        revised = revised_ranking(result.batch, store=store) if result.rankings else None
        show_result(result, revised, detail=detail)
    hints = {
        "incomplete": "What was paid for is stored. Go on with: "
        + resume_command(result.batch, store),
        "quarantined": "See what happened, and what to do: "
        f"pairwise review show {result.batch}{store_option(store)}",
    }
    if hint := hints.get(result.status):
        (err if as_json else out).print(plain(f"\n{hint}"))
