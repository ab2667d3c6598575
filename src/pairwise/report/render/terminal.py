"""An outline in a terminal. Users' text is never read as markup or as an escape sequence."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from pairwise.report.outline import (
    Block,
    Case,
    Cell,
    Detail,
    Diff,
    Figures,
    Heading,
    Outline,
    Paragraph,
    Table,
)
from pairwise.report.wording import short, visible

_STYLES = {"": "", "good": "green", "bad": "red", "warn": "yellow", "quiet": "dim"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_REASON_CHARS = 300
_QUOTED_CHARS = 400
_QUOTED_LINES = 6
_NARROWEST_FOLD = 20


class Terminal:
    def __init__(self, console: Console, *, detail: bool = False) -> None:
        self._console, self._detail = console, detail

    def outline(self, outline: Outline) -> None:
        self._line(outline.answer.text, f"bold {_STYLES[outline.answer.tone]}")
        self.blocks(outline.beside, after=outline.answer)
        ending = list(outline.ending)
        sections = [section for section in outline.sections if section.blocks]
        shown = [section for section in sections if self._detail or not section.detail]
        for section in shown:
            self._console.print()
            self._line(section.title, "bold underline")
            self.blocks(section.blocks)
        if len(shown) < len(sections):
            ending.append(Paragraph(outline.more, "quiet"))
        if ending:
            self._console.print()
            self.blocks(ending)

    def blocks(self, blocks: Iterable[Block], after: Block | None = None) -> None:
        for block in self._unfolded(blocks):
            if after and _apart(after, block):
                self._console.print()
            self._block(after := block)

    def _unfolded(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Detail) and self._detail:
                yield from self._unfolded(block.blocks)
            else:
                yield block

    def _block(self, block: Block) -> None:
        match block:
            case Paragraph(text, tone, command):
                self._paragraph(_text(text, _STYLES[tone]), _text(command, "cyan"))
            case Heading(text):
                self._line(text, "bold")
            case Figures(cells):
                self._labelled([(label, _cell(cell)) for label, cell in cells.items()])
            case Table():
                self._table(block)
            case Diff(lines):
                for line in lines:
                    self._console.print(_text(line, _DIFF_STYLES.get(line[:1], "")), soft_wrap=True)
            case Case():
                self._case(block)
            case Detail(summary):
                self._line(f"{summary}: see --detail.", "dim")

    def _line(self, text: str, style: str = "") -> None:
        self._paragraph(_text(text, style), Text())

    def _paragraph(self, text: Text, command: Text) -> None:
        if command and text.cell_len + command.cell_len < self._console.width:
            text, command = Text(" ").join([text, command]), Text()
        # A terminal gets whole words on each line; a pipe gets one line, for grep.
        self._console.print(text, soft_wrap=not self._console.is_terminal)
        if command:
            self._console.print(Text("    ") + command, soft_wrap=True)

    def _labelled(self, rows: list[tuple[str, Text]]) -> None:
        labels = [_text(f"  {label}  ") for label, _ in rows]
        width = min(max((label.cell_len for label in labels), default=0), self._console.width // 3)
        for label, (_, value) in zip(labels, rows, strict=True):
            label.pad_right(max(width - label.cell_len, 0))
            lines = [value]
            if self._console.is_terminal:
                room = max(self._console.width - label.cell_len, _NARROWEST_FOLD)
                lines = list(value.wrap(self._console, room, overflow="fold"))
            indent = Text("\n" + " " * label.cell_len)
            self._console.print(label + indent.join(lines), soft_wrap=True)

    def _table(self, table: Table) -> None:
        headers = [header.removeprefix(">") for header in table.headers]
        rows = [[_cell(cell) for cell in row] for row in table.rows]
        widths = [
            max([cell_len(header), *(row[n].cell_len for row in rows)])
            for n, header in enumerate(headers)
        ]
        # Numbers never wrap. The widest column of words folds, if that is enough.
        words = [n for n, header in enumerate(table.headers) if not header.startswith(">")]
        folded = max(words, key=widths.__getitem__, default=None)
        give = 0 if folded is None else max(widths[folded] - _NARROWEST_FOLD, 0)
        if sum(widths) + 2 * (len(widths) - 1) - give > self._console.width:
            for n, row in enumerate(rows):
                if n:
                    self._console.print()
                self._labelled([pair for pair in zip(headers, row, strict=True) if pair[1]])
            return
        drawn = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
        )
        for n, header in enumerate(headers):
            drawn.add_column(
                _text(header),
                justify="left" if n in words else "right",
                no_wrap=n != folded,
                overflow="fold",
            )
        for row in rows:
            drawn.add_row(*row)
        self._console.print(drawn)

    def _case(self, case: Case) -> None:
        self._line(case.title, "bold")
        texts = zip(
            ("Task", "A", "B") if self._detail else ("Task",), case.texts or (), strict=False
        )
        for each in *(Cell(text, label) for label, text in texts), *case.reasons:
            said = " ".join(each.text.split()) if self._detail else short(each.text, _REASON_CHARS)
            note = _text(each.note + ": " * bool(each.note and said), _STYLES[each.tone or "quiet"])
            self._labelled([("", Text.assemble(note, _text(said)))])
        if example := case.example:
            self._quoted("Task", example.prompt)
            for side in example.own, example.other:
                calls = [short(f"{m.tool}({m.text})", 120) for m in side.trajectory if m.tool]
                parts = side.text, side.diff, side.stderr, "\n".join(calls)
                self._quoted(f"Output of {side.candidate}", "\n".join(filter(None, parts)))

    def _quoted(self, label: str, text: str) -> None:
        """Each line starts with a bar, so that none can pass for a line of the result."""
        lines = text.strip("\n").splitlines()
        if not self._detail:
            lines = [line for line in lines if line.strip()]
        start = "\n".join(lines if self._detail else lines[:_QUOTED_LINES])
        shown = start if self._detail else start[:_QUOTED_CHARS]
        cut = len(shown) < len("\n".join(lines))
        size = f" (the start of {len(text):,} characters: see --detail)" if cut else ""
        self._line(f"  {label}{size}:" if lines else f"  {label}: empty", "dim")
        for line in map(_text, shown.splitlines()):
            room = max(self._console.width - 4, _NARROWEST_FOLD)
            folded = line.wrap(self._console, room, overflow="fold")
            for part in folded if self._console.is_terminal else [line]:
                self._console.print(Text.assemble(_text("  | ", "dim"), part), soft_wrap=True)


def _apart(before: Block, block: Block) -> bool:
    """Whether a blank line comes between them. A quiet paragraph is a caption."""
    if isinstance(before, Heading):
        return False
    if isinstance(block, Paragraph):
        return not (isinstance(before, Paragraph) or block.tone == "quiet")
    if isinstance(before, Case) and isinstance(block, Case):
        return bool(before.reasons)
    return not (isinstance(before, Diff) and isinstance(block, Diff))


def _cell(cell: Cell) -> Text:
    note = _text(f" ({cell.note})" if cell.note else "", "dim")
    return Text.assemble(_text(cell.text, _STYLES[cell.tone]), note)


def _text(text: str, style: str = "") -> Text:
    """On one line, so that it cannot pass for another line of the result."""
    return Text(visible(text).replace("\n", "\\n"), style)
