"""The parts that a report is made of. Every string is plain text, for a rendering to escape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from pairwise.records.results.rankings import Ranking
from pairwise.records.results.scorecards import Example

Tone = Literal["", "good", "bad", "warn", "quiet"]


@dataclass(frozen=True)
class Cell:
    """A table's entry, or one figure beside the answer."""

    text: str
    note: str = ""
    tone: Tone = ""
    link: str = ""
    """The address of one of the service's pages. A report on its own has none."""


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    tone: Tone = ""
    batch: str = ""
    """Another batch that it speaks of, which a page links to."""


@dataclass(frozen=True)
class Heading:
    """A title within a section."""

    kind: ClassVar = "heading"
    text: str


@dataclass(frozen=True)
class Table:
    """A header that starts with `>` is over numbers."""

    kind: ClassVar = "table"
    headers: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    @property
    def wordy(self) -> bool:
        """It holds words alone, so a narrow page can stack each row's cells."""
        return not any(header.startswith(">") for header in self.headers)


@dataclass(frozen=True)
class Standings:
    """A ranking as a table, with one row for each standing. A page adds its charts."""

    kind: ClassVar = "standings"
    table: Table
    ranking: Ranking


@dataclass(frozen=True)
class Case:
    """One pair, with its outputs."""

    kind: ClassVar = "case"
    title: str
    reasons: tuple[Cell, ...]
    """Each with who gave it as its note."""
    example: Example


Block = Heading | Paragraph | Table | Standings | Case


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Outline:
    """A whole report."""

    title: str
    subtitle: str
    answer: Paragraph
    beside: tuple[Paragraph, ...]
    """What must be read with the answer."""
    figures: dict[str, Cell]
    """The main judge's drift figures."""
    sections: tuple[Section, ...]


Row = Mapping[str, str | Cell]


def table_of(rows: Iterable[Row]) -> Table:
    """Rows by header. A column that is empty throughout is left out."""
    cells = [{h: Cell(c) if isinstance(c, str) else c for h, c in row.items()} for row in rows]
    used = {header for row in cells for header, cell in row.items() if cell.text}
    headers = tuple(dict.fromkeys(header for row in cells for header in row if header in used))
    return Table(headers, tuple(tuple(row.get(h, Cell("")) for h in headers) for row in cells))
