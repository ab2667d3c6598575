"""Tables and paragraphs, in which every cell and word stays text."""

from rich import box
from rich.table import Table

from pairwise.cli.terminal.console import out, plain


def new_table(*headers: str) -> Table:
    """A header that starts with `>` is over numbers, which never wrap. Names fold if they must."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for header in headers:
        if header.startswith(">"):
            table.add_column(plain(header[1:]), justify="right", no_wrap=True)
        else:
            table.add_column(plain(header), overflow="fold")
    return table


def add_row(table: Table, *cells: str) -> None:
    table.add_row(*(plain(cell.replace("\n", "\\n")) for cell in cells))


def show_table(table: Table) -> None:
    out.print()
    out.print(table)


def paragraph(text: str, style: str = "") -> None:
    # A terminal gets whole words on each line; a pipe gets one line, for grep.
    out.print(plain(text.replace("\n", "\\n"), style), soft_wrap=not out.is_terminal)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent_range(low: float | None, high: float | None) -> str:
    return "none" if low is None or high is None else f"{100 * low:.0f}-{high:.0%}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
