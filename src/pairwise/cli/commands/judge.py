"""`pairwise judge` and its subcommands."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.terminal.console import (
    JsonOption,
    StoreOption,
    T,
    WhoOption,
    emit,
    print_json,
    say,
)

if TYPE_CHECKING:
    from pairwise.report.outline import Outline

app = typer.Typer(rich_markup_mode=None)

JudgeOption = Annotated[
    str | None, typer.Option("--judge", metavar="NAME", help="Which judge, if there are several.")
]
TournamentOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The tournament file.", show_default="./tournament.yaml"),
]
_Name = Annotated[str | None, typer.Argument(help="A judge's name, if there are several.")]
_Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It stays on record.")]
_Baseline = Annotated[
    Path | None,
    typer.Option(help="The baseline file to write.", show_default="`calibration.baseline`"),
]


@app.callback(invoke_without_command=True)
def versions(
    context: typer.Context,
    tournament: TournamentOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List each judge's versions; compare, approve and freeze them."""
    if command := context.invoked_subcommand:
        # These would be ignored, and a decision could land in another store than the one named.
        if tournament or as_json or store != (os.environ.get("PAIRWISE_STORE") or None):
            context.fail(f"Put the options after `{command}`.")
        return
    from pairwise.api.judge_versions import judges
    from pairwise.report.outlines.versions import judge_outline

    _emit_each(judges(tournament=tournament, store=store), judge_outline, as_json)


@app.command()
def history(
    name: _Name = None,
    tournament: TournamentOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show anchor accuracy batch by batch, with breaks in method and decisions."""
    from pairwise.api import judge_versions
    from pairwise.report.outlines.judge_history import history_outline

    found = judge_versions.history(name, tournament=tournament, store=store)
    _emit_each(found, history_outline, as_json)


@app.command()
def diff(
    before: Annotated[str | None, typer.Argument(help="A version, or its start.")] = None,
    after: Annotated[str | None, typer.Argument(help="Another. Default: the newest.")] = None,
    judge: JudgeOption = None,
    tournament: TournamentOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what differs between two versions, by default the last two."""
    from pairwise.api import judge_versions
    from pairwise.report.outlines.versions import diff_outline

    found = judge_versions.diff(before, after, judge=judge, tournament=tournament, store=store)
    emit(found, diff_outline, as_json)


@app.command()
def approve(
    reason: _Reason,
    target: Annotated[
        str | None,
        typer.Argument(
            help="A tournament file, a batch id, `latest` or a judge's name.",
            show_default="./tournament.yaml, or else latest",
        ),
    ] = None,
    who: WhoOption = None,
    judge: JudgeOption = None,
    baseline: _Baseline = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the judge now, and hold later batches to what it shows."""
    from pairwise.api import judge_decisions
    from pairwise.cli.terminal.progress import watching
    from pairwise.report.outlines.versions import approval_outline

    with watching() as watcher:
        approval = judge_decisions.approve(
            target,
            reason=reason,
            who=who,
            judge=judge,
            baseline=baseline,
            store=store,
            progress=watcher.update,
            stop=watcher.stop,
        )
    emit(approval, approval_outline, as_json)
    raise typer.Exit(0 if approval.approved else 3)


@app.command()
def freeze(
    until: Annotated[str, typer.Option(metavar="DATE", help="The last day, such as 2027-03-31.")],
    reason: _Reason,
    name: _Name = None,
    who: WhoOption = None,
    tournament: TournamentOption = None,
    baseline: _Baseline = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep the approved version, and allow no approval, until a date."""
    _freeze(name, until, reason, who, tournament, baseline, store, as_json)


@app.command()
def unfreeze(
    reason: _Reason,
    name: _Name = None,
    who: WhoOption = None,
    tournament: TournamentOption = None,
    baseline: _Baseline = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Lift a freeze early, on record."""
    _freeze(name, None, reason, who, tournament, baseline, store, as_json)


@app.command()
def overlap(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")],
    tournament: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="The tournament file with the new version.")
    ] = Path("tournament.yaml"),
    pairs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Judge a seeded sample of so many pairs.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cost; call nobody.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Allow over 10,000 calls without a budget.")
    ] = False,
    judge: JudgeOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a batch's pairs with another version: agreement and rating shifts."""
    from pairwise.api import overlap as api
    from pairwise.cli.terminal.progress import watching
    from pairwise.report.outlines.overlap import overlap_outline, overlap_plan_outline

    if dry_run:
        plan = api.overlap_dry_run(batch, tournament, judge=judge, pairs=pairs, store=store)
        emit(plan, overlap_plan_outline, as_json)
        return
    with watching() as watcher:
        found = api.overlap(
            batch,
            tournament,
            judge=judge,
            pairs=pairs,
            yes=yes,
            store=store,
            progress=watcher.update,
            stop=watcher.stop,
        )
    emit(found, overlap_outline, as_json)


def _freeze(
    name: str | None,
    until: str | None,
    reason: str,
    who: str | None,
    file: Path | None,
    baseline: Path | None,
    store: str | None,
    as_json: bool,
) -> None:
    from pairwise.api import judge_decisions
    from pairwise.report.outlines.versions import freeze_outline

    decided = judge_decisions.freeze(
        name, until=until, reason=reason, who=who, tournament=file, baseline=baseline, store=store
    )
    emit(decided, freeze_outline, as_json)


def _emit_each(judges: Sequence[T], outline: Callable[[T], "Outline"], as_json: bool) -> None:
    from pairwise.cli.terminal.layout import show

    if as_json:
        print_json(judges)
    elif judges:
        show(*map(outline, judges))
    else:
        say("No judges yet. `pairwise init` writes a tournament, and `pairwise run` starts one.")
