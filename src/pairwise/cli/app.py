"""The `pairwise` command.

Command modules import the API inside their functions, which keeps `--help` quick.
"""

import gc
import io
import sys
from contextlib import nullcontext, suppress
from typing import Annotated

import typer

from pairwise.cli.commands import (
    agreement,
    anchors,
    audit,
    calibrate,
    cluster,
    compare,
    confirm,
    delete,
    explain,
    gate,
    history,
    import_export,
    judge,
    losses,
    rank,
    report,
    review_labels,
    review_quarantine,
    run,
    sample,
    schema,
    serve,
    show,
)
from pairwise.cli.terminal.console import err, plain, say
from pairwise.cli.terminal.json_output import one_document
from pairwise.errors import PairwiseError, StoppedError, cause_of

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


app.command()(run.init)
app.command()(run.run)
app.command()(run.resume)
app.command()(show.batches)
app.command()(show.show)
app.command()(confirm.confirm)
app.command()(gate.gate)
app.command()(report.report)
app.command()(explain.explain)
app.command()(rank.rank)
app.command()(losses.losses)
app.command()(compare.compare)
app.command()(history.history)
app.command()(delete.delete)
app.command()(delete.prune)
app.add_typer(judge.app, name="judge")
app.command()(anchors.anchors)
app.command()(calibrate.calibrate)
app.command()(agreement.agreement)
for module in cluster, audit, serve, import_export, sample, schema:
    app.add_typer(module.commands)

review = typer.Typer(no_args_is_help=True, help="Look into a quarantine, label pairs and decide.")
review.add_typer(review_quarantine.commands)
review.add_typer(review_labels.commands)
app.add_typer(review, name="review")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"pairwise {version('pairwise-judge')}")
        raise typer.Exit


@app.callback()
def _pairwise(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Rank agents, models and prompts by tournament, with a judge that has to prove itself."""


def main() -> None:
    """Run the command line. A user's mistake gets a message, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(20_000)  # At Python's 700, collecting takes a tenth of the time of imports.
    as_json = "--json" in sys.argv and "--help" not in sys.argv
    try:
        with one_document() if as_json else nullcontext():
            app()
    except (PairwiseError, OSError) as error:
        with suppress(OSError):  # A full disk may hold stderr too.
            err.print(plain("error: ", "bold red") + plain(cause_of(error)))
        sys.exit(4 if isinstance(error, StoppedError) else 2)
    finally:
        gc.freeze()  # Python's last collection would spend half a second on imported libraries.
