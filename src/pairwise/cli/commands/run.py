"""`pairwise init`, `run` and `resume`."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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

FileArgument = Annotated[Path, typer.Argument(help="The tournament file.")]
FreshOption = Annotated[
    bool, typer.Option("--fresh", help="Reuse no output or verdict of earlier batches.")
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Allow over 10,000 calls without a budget.")
]
_JOIN = "Join the Ray cluster that this machine is a node of: its head's HOST:PORT, or `auto`."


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
    file: FileArgument = Path("tournament.yaml"),
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything and show the cost; call nobody.")
    ] = False,
    fresh: FreshOption = False,
    yes: YesOption = False,
    address: Annotated[str | None, typer.Option(metavar="HOST:PORT", help=_JOIN)] = None,
    detail: DetailOption = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the judge, judge the pairs in both orders, and rank."""
    from pairwise.api import tournaments

    if not dry_run:
        start = partial(tournaments.run, file, store=store, address=address, fresh=fresh, yes=yes)
        drive(start, store, as_json, detail=detail)
        return
    from pairwise.report.outlines.dry_run import dry_run_outline

    plan = tournaments.dry_run(file, store=store, address=address, fresh=fresh)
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
    """Go on with an incomplete batch, repeating no stored verdict."""
    from pairwise.api import cluster, tournaments

    if address and address.startswith(("http://", "https://")):
        from pairwise.cli.terminal.jobs import show_started

        limits = max_calls, max_cost, concurrency
        changes = tournaments.changes_from(*limits, exclude or (), accept_failures, reason, who)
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
