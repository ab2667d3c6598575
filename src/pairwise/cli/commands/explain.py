"""`pairwise explain`."""

from typing import Annotated, Any

import typer

from pairwise.cli.terminal.console import DetailOption, JsonOption, StoreOption, emit


def _option(metavar: str, text: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=default)


def explain(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")] = "latest",
    candidate: Annotated[str | None, _option("NAME", "One side.", "the best challenger")] = None,
    opponent: Annotated[str | None, _option("NAME", "The other side.", "the incumbent")] = None,
    model: Annotated[
        str | None,
        _option("PROVIDER:MODEL", "Proposes and measures traits.", "the batch's judge"),
    ] = None,
    base_url: Annotated[str | None, _option("URL", "The server of --model.")] = None,
    api_key_env: Annotated[
        str | None, _option("VARIABLE", "The variable that holds the key of --model.")
    ] = None,
    tasks: Annotated[
        int | None, _option("N", "The most tasks on which the model measures its traits.", "100")
    ] = None,
    counts_only: Annotated[
        bool, typer.Option("--counts-only", help="Call no model: only count, which is free.")
    ] = False,
    max_calls: Annotated[
        int | None, _option("N", "The most calls, over all attempts.", "the tournament's")
    ] = None,
    max_cost: Annotated[
        float | None, _option("DOLLARS", "The most to spend, likewise.", "the tournament's")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the cost; call nobody and store nothing.")
    ] = False,
    detail: DetailOption = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how two candidates' outputs differ, in a few traits that were tested."""
    from pairwise.api import explanations as api
    from pairwise.cli.terminal.progress import watching
    from pairwise.report.outlines.explanation import explanation_outline, plan_outline

    options: dict[str, Any] = {"candidate": candidate, "opponent": opponent, "store": store}
    options |= {"model": model, "base_url": base_url, "api_key_env": api_key_env}
    options |= {"counts_only": counts_only, "max_calls": max_calls, "max_cost": max_cost}
    options |= {} if tasks is None else {"tasks": tasks}
    if dry_run:
        emit(api.explain_dry_run(batch, **options), plan_outline, as_json)
        return
    with watching() as watcher:
        found = api.explain(batch, **options, progress=watcher.update, stop=watcher.stop)
    emit(found, explanation_outline, as_json, detail=detail)
    if found.status != "complete":
        raise typer.Exit(4)
