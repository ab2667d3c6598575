"""`pairwise delete` and `prune`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, WhoOption, emit, print_json, say
from pairwise.errors import InputError

if TYPE_CHECKING:
    from pairwise.records.results.deletions import Deletion

DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="List all that would go and stay, and change nothing.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
ForgetOption = Annotated[
    bool, typer.Option("--forget", help="Also drop their scores from `history` and later reports.")
]
CompactOption = Annotated[
    bool, typer.Option("--compact", help="Shrink even a large store in which little was freed.")
]


def delete(
    batches: Annotated[
        list[str], typer.Argument(metavar="BATCH...", help="Names or ids, or `latest`.")
    ],
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    forget: ForgetOption = False,
    compact: CompactOption = False,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete batches for good, unless they are running or people's work rests on them."""
    from pairwise.api import deletion

    work = partial(deletion.delete, batches, forget=forget, compact=compact, who=who, store=store)
    _run(work, dry_run, yes, as_json)


def prune(
    older_than: Annotated[
        str, typer.Option(metavar="AGE", help="Such as 90d. The units are s, min, h, d and w.")
    ],
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    forget: ForgetOption = False,
    compact: CompactOption = False,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete the old batches that nothing needs, and say which were kept and why."""
    from pairwise.api import deletion

    work = partial(deletion.prune, older_than, forget=forget, compact=compact, who=who, store=store)
    _run(work, dry_run, yes, as_json)


def _run(work: Callable[..., "Deletion"], dry_run: bool, yes: bool, as_json: bool) -> None:
    from pairwise.report.outlines.deletion import deletion_outline

    done = work(dry_run=dry_run, confirm=None if yes else _ask)
    if done.dry_run and not dry_run:
        if as_json:
            print_json(done)
        say("Nothing was deleted.")
        raise typer.Exit(1)
    emit(done, partial(deletion_outline, every=dry_run), as_json)


def _ask(plan: "Deletion") -> bool:
    from pairwise.cli.terminal.layout import show
    from pairwise.report.outlines.deletion import deletion_outline

    show(deletion_outline(plan))
    try:
        answer = input("\nThis cannot be undone. Delete? [y/N] ")
    except (EOFError, RuntimeError):  # The second is for a standard input that is closed.
        raise InputError("No answer came, so nothing was deleted.\nAdd --yes to go on.") from None
    finally:
        say()
    return answer.strip().lower() in ("y", "yes")
