"""`pairwise audit`."""

from typing import Annotated

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json

commands = typer.Typer()


@commands.command()
def audit(
    batch: Annotated[str, typer.Argument(help="A batch's name or id, or `latest`.")] = "latest",
    sample: Annotated[int, typer.Option(metavar="N", help="Pairs to route to people.")] = 20,
    outputs: Annotated[
        int, typer.Option(metavar="N", help="Also queue single outputs, to be graded pass or fail.")
    ] = 0,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a batch's judge behaved, and queue pairs for people to label."""
    from pairwise.api import review
    from pairwise.api.stores import store_option
    from pairwise.cli.terminal.layout import show
    from pairwise.report.outlines.audit import audit_outline

    found = review.audit(batch, sample=sample, outputs=outputs, store=store)
    if as_json:
        print_json(found)
    else:
        show(audit_outline(found, store_option(store)))
