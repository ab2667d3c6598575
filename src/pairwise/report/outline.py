"""What a result says, in blocks that the terminal, Markdown and HTML all render.

Every string is plain text, for a renderer to escape.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pairwise.records.results.history import History
    from pairwise.records.results.pair_search import PairFilter
    from pairwise.records.results.rankings import Ranking
    from pairwise.records.results.scorecards import Example

Tone = Literal["", "good", "bad", "warn", "quiet"]


@dataclass(frozen=True)
class Cell:
    """A table's entry, or one figure."""

    text: str
    note: str = ""
    tone: Tone = ""
    link: str = ""
    """The address of one of the service's pages. A report on its own has none."""
    pairs: "PairFilter | None" = None
    """The pairs that it counts, which a page links to."""
    by_result: bool = False
    """It reads "wins-ties-losses", and each of the three links to its own pairs."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = ""
    command: str = ""
    """What to type, which follows the text and is never wrapped."""
    batch: str = ""
    """Another batch that it speaks of, which a page links to."""
    pairs: "PairFilter | None" = None
    """The pairs that it counts, likewise."""


@dataclass(frozen=True)
class Heading:
    """A title within a section."""

    text: str


@dataclass(frozen=True)
class Figures:
    """A few values, each under its label."""

    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Table:
    """A header that starts with `>` is over numbers."""

    headers: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    chart: tuple[Literal["intervals", "heat map", "history"], "Ranking | History"] | None = None
    """What HTML draws with it."""

    @property
    def wordy(self) -> bool:
        """It holds words alone, so a narrow page can stack each row's cells."""
        return not any(header.startswith(">") for header in self.headers)


@dataclass(frozen=True)
class Diff:
    lines: Sequence[str]


@dataclass(frozen=True)
class Case:
    """One pair or row, and what was said of it."""

    title: str
    reasons: Sequence[Cell]
    """Each with who gave it as its note."""
    example: "Example | None" = None
    """A real pair's task and outputs."""
    texts: tuple[str, str, str] | None = None
    """Or the task, A and B of a pair with a known answer."""


@dataclass(frozen=True)
class Detail:
    """Blocks that wait for `--detail`, or for a click. `summary` stands in their place."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Figures | Table | Diff | Case | Detail


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    detail: bool = False
    """In the terminal, it waits for `--detail`."""
    key: str = ""
    """What a page knows it by, to add a chart or a form to it."""


@dataclass(frozen=True)
class Outline:
    """A whole result."""

    answer: Paragraph
    beside: Sequence[Block] = ()
    """What must be read with the answer."""
    sections: Sequence[Section] = ()
    """An empty one is not shown."""
    ending: Sequence[Block] = ()
    """The cost and the next step. They are last in a terminal, and above a document's sections."""
    title: str = ""
    subtitle: str = ""
    more: str = "Add --detail for the rest."
    """What the terminal says where it has left out a section."""


Row = Mapping[str, str | Cell]


def table_of(rows: Iterable[Row]) -> Table:
    """Rows by header. A column that is empty throughout is left out."""
    cells = [{h: Cell(c) if isinstance(c, str) else c for h, c in row.items()} for row in rows]
    used = {header for row in cells for header, cell in row.items() if cell.text}
    headers = tuple(dict.fromkeys(header for row in cells for header in row if header in used))
    return Table(headers, tuple(tuple(row.get(h, Cell("")) for h in headers) for row in cells))


def tables(rows: Iterable[Row]) -> list[Table]:
    """`table_of`, or nothing without rows."""
    return [table] if (table := table_of(rows)).rows else []


def win_tie_loss(wins: int, ties: int, losses: int, pairs: "PairFilter") -> Cell:
    return Cell(f"{wins}-{ties}-{losses}", pairs=pairs, by_result=True)


def paragraphs(texts: Iterable[str], tone: Tone = "") -> list[Paragraph]:
    return [Paragraph(text, tone) for text in texts]


def warnings(texts: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(f"Warning: {text}", "warn") for text in texts]
