"""`pairwise schema`."""

import typer

from pairwise.cli.terminal.console import print_json

commands = typer.Typer()


@commands.command()
def schema() -> None:
    """Print the tournament file's JSON Schema, for editors."""
    from pairwise.records.settings.json_schema import tournament_schema

    print_json(tournament_schema())
