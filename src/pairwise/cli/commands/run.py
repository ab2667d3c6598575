"""`pairwise init`, `run` and `resume`."""

import csv
import shlex
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pairwise.cli.commands.column_option import mapping
from pairwise.cli.commands.show import finish
from pairwise.cli.terminal import json_output
from pairwise.cli.terminal.console import (
    DetailOption,
    JsonOption,
    StoreOption,
    WhoOption,
    emit,
    print_json,
    say,
)

if TYPE_CHECKING:
    from pairwise.records.results.batch import Result

FreshOption = Annotated[
    bool, typer.Option("--fresh", help="Reuse no output or verdict of earlier batches.")
]
LabelOption = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="A note to know the batch by, such as what changed."),
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Allow over 10,000 calls without a budget.")
]
NoWaitOption = Annotated[
    bool,
    typer.Option("--no-wait", help="Leave once provider jobs are running. `resume` collects them."),
]
_JOIN = "Join the Ray cluster that this machine is a node of: its head's HOST:PORT, or `auto`."


def _for_table(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"With a table: {text}", show_default=False)


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write a commented tournament that runs as it is."""
    from pairwise.api.init import init as write

    written = write(folder)
    if as_json:
        print_json({"files": written})
        return
    say(f"Wrote {', '.join(map(str, written))}.")
    say(f"Next: pairwise run {shlex.quote(str(folder / 'tournament.yaml'))}")


def run(
    file: Annotated[
        Path, typer.Argument(help="A tournament file, or a table with a column for each candidate.")
    ] = Path("tournament.yaml"),
    candidates: Annotated[
        list[str] | None, _for_table("A,B", "the columns of outputs, the incumbent first.")
    ] = None,
    judge: Annotated[
        str | None, _for_table("PROVIDER:MODEL", "openai:MODEL, anthropic:MODEL or local:MODEL.")
    ] = None,
    base_url: Annotated[str | None, _for_table("URL", "the judge's server.")] = None,
    api_key_env: Annotated[
        str | None, _for_table("VARIABLE", "the variable that holds the judge's key.")
    ] = None,
    rubric: Annotated[str | None, _for_table("TEXT", "what makes an output better.")] = None,
    column: Annotated[
        list[str] | None,
        _for_table("MEANING=NAME", "the column of the question, id, reference or tags."),
    ] = None,
    missing: Annotated[
        str | None, _for_table("error|lose|skip", "what a blank cell means. Default: error.")
    ] = None,
    max_calls: Annotated[int | None, _for_table("N", "the most calls to the judge.")] = None,
    max_cost: Annotated[float | None, _for_table("DOLLARS", "the most to spend.")] = None,
    stop: Annotated[
        str | None, _for_table("when_decided", "judge tasks only until the result is clear.")
    ] = None,
    delivery: Annotated[
        str | None, _for_table("live|batch|flex", "batch and flex are slower, at half the price.")
    ] = None,
    anchors: Annotated[
        str | None, _for_table("FILE|SET", "pairs with known answers, which test the judge.")
    ] = None,
    name: Annotated[
        str | None, _for_table("TEXT", "the tournament's name. Default: the file's.")
    ] = None,
    save: Annotated[
        Path | None, _for_table("FILE", "also write the equivalent tournament file.")
    ] = None,
    label: LabelOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything and show the cost; call nobody.")
    ] = False,
    fresh: FreshOption = False,
    yes: YesOption = False,
    no_wait: NoWaitOption = False,
    address: Annotated[str | None, typer.Option(metavar="HOST:PORT", help=_JOIN)] = None,
    detail: DetailOption = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the judge, judge the pairs in both orders, and rank."""
    from pairwise.api import tournaments

    options: dict[str, Any] = {
        "candidates": [*chain(*csv.reader(candidates))] if candidates else None,
        "columns": mapping(column) or None,
        "judge": judge,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "rubric": rubric,
        "missing": missing,
        "max_calls": max_calls,
        "max_cost": max_cost,
        "delivery": delivery,
        "anchors": anchors,
        "name": name,
        "save": save,
        "label": label,
        "store": store,
        "address": address,
        "fresh": fresh,
    }
    if not dry_run:
        start = partial(tournaments.run, file, yes=yes, wait=not no_wait, stop_rule=stop, **options)
        drive(start, store, as_json, detail=detail)
        return
    from pairwise.report.outlines.dry_run import dry_run_outline

    plan = tournaments.dry_run(file, stop=stop, **options)
    emit(plan, dry_run_outline, as_json)


def resume(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")],
    max_calls: Annotated[
        int | None, typer.Option(min=1, help="A new budget, counting the calls already made.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(help="A new budget in US dollars, counting what is spent.")
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Calls in flight, for each judge.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="CANDIDATE", help="Rank without this candidate.")
    ] = None,
    accept_failures: Annotated[
        bool, typer.Option("--accept-failures", help="Rank on the pairs that have verdicts.")
    ] = False,
    reason: Annotated[
        str | None, typer.Option(help="Why, for --exclude and --accept-failures. Recorded.")
    ] = None,
    who: WhoOption = None,
    no_wait: NoWaitOption = False,
    abandon_jobs: Annotated[
        bool,
        typer.Option(
            "--abandon-jobs", help="Give up the open provider jobs, and pay for their calls again."
        ),
    ] = False,
    to_end: Annotated[
        bool | None,
        typer.Option(
            "--to-end/--until-decided",
            help="With `stop: when_decided`: judge every task, or never go past the stop. "
            "Default: a batch that has stopped goes on, unless --no-wait is given.",
            show_default=False,
        ),
    ] = None,
    address: Annotated[
        str | None,
        typer.Option(
            metavar="URL|HOST:PORT",
            help=f"{_JOIN} With the URL of a Jobs API, resume as a job, as `submit` starts one.",
        ),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go on with a batch that is incomplete or stopped early, repeating no stored verdict."""
    from pairwise.api import cluster, tournaments

    if address and address.startswith(("http://", "https://")):
        from pairwise.cli.terminal.jobs import show_started

        limits = max_calls, max_cost, concurrency
        changes = tournaments.changes_from(*limits, exclude or (), accept_failures, reason, who)
        changes = changes.model_copy(
            update={"wait": not no_wait, "abandon_jobs": abandon_jobs, "to_end": to_end}
        )
        show_started(cluster.resubmit(batch, address=address, changes=changes), address, as_json)
        return
    go_on = partial(
        tournaments.resume,
        batch,
        store=store,
        address=address,
        max_calls=max_calls,
        max_cost=max_cost,
        concurrency=concurrency,
        exclude=exclude or (),
        accept_failures=accept_failures,
        reason=reason,
        who=who,
        wait=not no_wait,
        abandon_jobs=abandon_jobs,
        to_end=to_end,
    )
    drive(go_on, store, as_json)


def drive(
    start: "Callable[..., Result]", store: str | None, as_json: bool, *, detail: bool = False
) -> None:
    """Call `start` with a progress display and a way to stop, print its result, and exit."""
    from pairwise.api.results import show
    from pairwise.cli.terminal.progress import watching

    with watching() as watcher:
        try:
            result = start(progress=watcher.update, stop=watcher.stop)
        except KeyboardInterrupt:
            if not watcher.batch:
                raise
            result = show(watcher.batch, store=store)
        except Exception:
            if watcher.batch:
                json_output.known.update(batch=watcher.batch, status="incomplete", ranking=None)
            raise
    finish(result, store, as_json, detail=detail)
