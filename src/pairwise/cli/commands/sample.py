"""`pairwise sample`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pairwise.cli.commands.column_option import mapping
from pairwise.cli.commands.review_labels import CriteriaOption, parse_criteria
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say

if TYPE_CHECKING:
    from pairwise.records.files.samples import SampleResult

commands = typer.Typer()


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise typer.BadParameter("write it like 0.05 or 5%") from None


@commands.command()
def sample(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG", help="Logs, gzipped or not.")],
    rate: Annotated[
        float, typer.Option(parser=_share, metavar="SHARE", help="How much to draw: 0.05 or 5%.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where samples collect.")
    ] = Path("samples"),
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEANING=NAME",
            help="Where the prompt, output, system, id or time is: prompt=event.text",
        ),
    ] = None,
    mask: Annotated[
        list[str] | None, typer.Option(metavar="REGEX", help="Also mask what matches this.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="Leave this public host, email or number unmasked."),
    ] = None,
    queue: Annotated[
        bool, typer.Option("--queue", help="Put the outputs into the review queue.")
    ] = False,
    criterion: CriteriaOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw masked tasks from production logs.

    No record is drawn twice. Masks emails, phone and card numbers, hosts and secrets. It does not
    find names, postal addresses, or account and ID numbers: read the samples before you share them.
    """
    from pairwise.api.sample import sample as draw

    result = draw(
        logs,
        rate=rate,
        out=out,
        columns={meaning: names[-1] for meaning, names in mapping(column).items()},
        mask=mask or (),
        keep=keep or (),
        queue=queue,
        criteria=parse_criteria(criterion),
        store=store,
    )
    (print_json if as_json else _show)(result)


def _show(result: "SampleResult") -> None:
    from pairwise.report.wording import count

    before = f"; {result.repeats:,} more had been drawn before" if result.repeats else ""
    say(f"Drew {count(result.drawn, 'new task')} from {count(result.records, 'record')}{before}.")
    for each in result.skipped:
        places = "; ".join([*each.places[:3], *["..."] * (each.count > 3)])
        say(f"Skipped {count(each.count, 'record')}: {each.reason} ({places}).", "yellow")
    for note in result.notes:
        say(f"note: {note}", "dim")
    if result.drawn:
        masked = ", ".join(count(number, kind) for kind, number in result.masked.items())
        say(f"Masked {masked or 'nothing'}.")
        say("Names, postal addresses, and account and ID numbers are not found: read the samples.")
    if result.queued is not None:
        say(f"Queued {count(result.queued, 'output')} for review.")
    if not result.tasks.exists():
        return
    say("\nIn a tournament file:")
    say(f"  tasks: {result.tasks}")
    if result.outputs:
        say(f"  candidates: [{{name: production, outputs: {result.outputs}}}, ...]")
    else:
        say("The logs have no responses, or they need --column output=NAME.")
