"""`pairwise review`: a quarantine, and what people decide about it."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pairwise.cli.commands import run
from pairwise.cli.terminal.console import (
    JsonOption,
    StoreOption,
    WhoOption,
    emit,
    err,
    plain,
    print_json,
)

commands = typer.Typer()

_Batch = Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")]
_Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It stays on record.")]


@commands.command()
def show(
    batch: _Batch = "latest",
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Also the ranking that is withheld.")
    ] = False,
    detail: Annotated[
        bool, typer.Option("--detail", help="Every wrong answer, with the anchor's texts.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what the judge of a quarantined batch did, whether it matters and what to do."""
    from pairwise.api.quarantines import quarantine
    from pairwise.api.stores import store_option
    from pairwise.report.outlines.quarantine import quarantine_outline

    view = quarantine(batch, provisional=provisional, store=store)
    outline = partial(quarantine_outline, options=store_option(store), provisional=provisional)
    emit(view, outline, as_json, detail=detail)


@commands.command()
def release(
    batch: _Batch,
    reason: _Reason,
    who: WhoOption = None,
    approve: Annotated[
        bool, typer.Option("--approve", help="Also approve the judge, which moves its baseline.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on at once with a batch that stopped early.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Waive the checks that fired, for this batch alone. Every report says so."""
    from pairwise.api import quarantines, results
    from pairwise.cli.commands.show import print_result

    result = quarantines.release(batch, reason=reason, who=who, store=store)
    if approve or resume:  # Either can fail, which takes nothing back.
        err.print(plain(f"The release of {result.batch} is on record."))
    refused = approve and not _approve(result.batch, reason, who, store)
    if resume and result.status == "incomplete" and not refused:
        run.resume(result.batch, store=store, as_json=as_json)
    print_result(results.show(result.batch, store=store), store, as_json)
    raise typer.Exit(3 if refused else 0)


@commands.command()
def reject(
    batch: _Batch,
    reason: _Reason,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Close a quarantined batch for good, without a ranking."""
    from pairwise.api import quarantines
    from pairwise.cli.terminal.layout import paragraph

    result = quarantines.reject(batch, reason=reason, who=who, store=store)
    if as_json:
        print_json(result)
    else:
        paragraph(f"Batch {result.batch} is rejected. It has no ranking, and passes no gate.")


@commands.command()
def rejudge(
    batch: _Batch,
    reason: _Reason,
    who: WhoOption = None,
    tournament: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take the judges and anchors from this tournament file."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Keep no verdict from before the drift.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reject a quarantined batch, and judge its outputs again as a new one."""
    from pairwise.api import quarantines

    queued = quarantines.rejudge(
        batch, reason=reason, who=who, tournament=tournament, fresh=fresh, store=store
    )
    run.resume(queued.batch, store=store, as_json=as_json)


@commands.command()
def export(
    batch: _Batch = "latest",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write.", show_default="BATCH.jsonl.gz"),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a whole batch as one file, to review it in another store."""
    from pairwise.api.quarantines import export_batch
    from pairwise.report.outlines.transfers import export_outline

    emit(export_batch(batch, output, store=store), export_outline, as_json)


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file from `pairwise review export`.")],
    allow_run: Annotated[
        bool,
        typer.Option("--allow-run", help="Let the batch call its judges and run its commands."),
    ] = False,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring in an exported batch. It moves no baseline, feeds no cache and runs nothing."""
    from pairwise.api.quarantines import import_batch
    from pairwise.api.stores import store_option
    from pairwise.report.outlines.transfers import import_outline

    transfer = import_batch(file, allow_run=allow_run, who=who, store=store)
    emit(transfer, partial(import_outline, options=store_option(store)), as_json)


def _approve(batch: str, reason: str, who: str | None, store: str | None) -> bool:
    from pairwise.api.judge_decisions import approve
    from pairwise.cli.terminal.progress import watching

    with watching() as watcher:
        approval = approve(
            batch, reason=reason, who=who, store=store, progress=watcher.update, stop=watcher.stop
        )
    for judge in approval.judges:
        alarms = " ".join(alarm.message for alarm in judge.health.alarms)
        verdict = "is approved." if judge.approved else f"is not approved: {alarms}"
        err.print(plain(f"{judge.name}@{judge.version} {verdict}", "bold"))
    if approval.baseline_file:
        err.print(plain(f"Wrote {approval.baseline_file}."))
    for warning in approval.warnings:
        err.print(plain(f"warning: {warning}", "yellow"))
    return approval.approved
