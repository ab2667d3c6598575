"""`--column`, for a file that is named on the command line."""

from typing import Annotated

import typer

from pairwise.errors import InputError

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="MEANING=NAME",
        help="Which column holds what, where its name is not a usual one. Repeat it for each.",
    ),
]


def mapping(options: list[str] | None) -> dict[str, tuple[str, ...]]:
    """Each meaning's columns."""
    columns: dict[str, tuple[str, ...]] = {}
    for option in options or ():
        meaning, _, name = (part.strip() for part in option.partition("="))
        if not (meaning and name):
            raise InputError(f'--column is "{option}".\nWrite it as MEANING=NAME.')
        columns[meaning] = (*columns.get(meaning, ()), name)
    return columns
