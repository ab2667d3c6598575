"""Print an outline, or a few blocks that need none."""

from collections.abc import Iterable

from pairwise.cli.terminal.console import out, plain
from pairwise.report.outline import Outline, Row, table_of
from pairwise.report.render.terminal import Terminal


def show(*outlines: Outline, detail: bool = False) -> None:
    for number, outline in enumerate(outlines):
        if number:
            out.print()
        Terminal(out, detail=detail).outline(outline)


def show_table(rows: Iterable[Row]) -> None:
    Terminal(out).blocks([table_of(rows)])


def paragraph(text: str, style: str = "") -> None:
    out.print(plain(text.replace("\n", "\\n"), style), soft_wrap=not out.is_terminal)
