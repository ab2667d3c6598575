"""What every command shares: the two consoles, `--json`, and text that stays text."""

from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from pairwise.cli.terminal.json_output import write_document

# Markup, emoji codes and highlighting are off, so a string is never read as an instruction.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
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

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in _CONTROLS if chr(code) not in "\n\t"}


def plain(text: str, style: str = "") -> Text:
    """Users' or a model's text, with terminal escapes spelled out instead of obeyed."""
    return Text(text.translate(_VISIBLE), style=style)


def say(text: str = "", style: str = "") -> None:
    """Print a line of the answer."""
    out.print(plain(text, style))


def print_json(value: object) -> None:
    """Print records, or plain containers of them, as the one JSON document of `--json`."""
    from pydantic_core import to_json

    write_document(to_json(value, indent=2, ensure_ascii=True).decode())
