"""What every command shares: the two consoles, `--json`, and text that stays text."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich.console import Console
from rich.text import Text

from pairwise.cli.terminal.json_output import write_document
from pairwise.report.wording import visible

if TYPE_CHECKING:
    from pairwise.report.outline import Outline

T = TypeVar("T")

# Markup, emoji codes and highlighting are off, so a string is never read as an instruction.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
DetailOption = Annotated[bool, typer.Option("--detail", help="Also print all the evidence.")]
StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        envvar="PAIRWISE_STORE",
        help="A SQLite path or a database URL.",
        show_default=".pairwise/store.db",
    ),
]
WhoOption = Annotated[
    str | None,
    typer.Option("--by", metavar="NAME", help="Who decides.", show_default="your login name"),
]


def plain(text: str, style: str = "") -> Text:
    """Users' or a model's text, with terminal escapes spelled out instead of obeyed."""
    return Text(visible(text), style=style)


def say(text: str = "", style: str = "") -> None:
    """Print a line of the answer."""
    out.print(plain(text, style))


def print_json(value: object) -> None:
    """Print records, or plain containers of them, as the one JSON document of `--json`."""
    from pydantic_core import to_json

    write_document(to_json(value, indent=2, ensure_ascii=True).decode())


def emit(
    found: T, outline: Callable[[T], "Outline"], as_json: bool, *, detail: bool = False
) -> None:
    """Print a command's result: as JSON, or as its outline."""
    if as_json:
        print_json(found)
    else:
        from pairwise.cli.terminal.layout import show

        show(outline(found), detail=detail)
