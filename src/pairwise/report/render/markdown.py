"""A scorecard as GitHub's Markdown, short enough for a pull request comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from pairwise.readers.problems import short
from pairwise.records.results.scorecards import Exhibit, Scorecard
from pairwise.report.outline import Block, Case, Cell, Heading, Outline, Paragraph, Standings, Table
from pairwise.report.outlines.scorecard import outline_of
from pairwise.report.wording import clipped, visible

MAX_BYTES = 64_000
"""GitHub takes 65,536 characters."""

_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )"
)
# GitHub finds mentions, issue numbers, emoji and addresses after it has read the escapes.
_LINKED = re.compile(r"[@#:](?=\S)|www(?=\.)|gh-(?=\d)", re.IGNORECASE)
_WORD_JOINER = "&#8288;"


@dataclass(frozen=True)
class _Room:
    """How much of each thing is shown."""

    rows: int
    cases: int
    output_chars: int
    text_chars: int


_ROOMS = (
    _Room(60, 12, 2500, 1000),
    _Room(60, 6, 800, 500),
    _Room(25, 2, 400, 300),
    _Room(8, 0, 0, 200),
)
_CUT = "_Shortened to fit a comment. The HTML report has the rest._"


def render_markdown(card: Scorecard) -> str:
    outline = outline_of(card)
    for room in _ROOMS:
        parts = list(_parts(outline, room))
        ends = accumulate(len(part.encode()) + 2 for part in parts)
        fitting = [part for part, end in zip(parts, ends, strict=True) if end <= MAX_BYTES]
        if len(fitting) == len(parts):
            break
    shortened = [_CUT] if room != _ROOMS[0] else []
    return "\n\n".join(fitting + shortened) + "\n"


def _parts(outline: Outline, room: _Room) -> Iterator[str]:
    """Each part is complete, so the document may end after any of them."""
    yield f"## Scorecard: {_text(outline.title, room)}"
    yield f"**{_text(outline.answer.text, _ROOMS[0])}**"
    for paragraph in outline.beside[: room.rows]:
        yield _block(paragraph, room)
    yield _table(Table(tuple(outline.figures), (tuple(outline.figures.values()),)), room)
    for section in outline.sections:
        cases = [block for block in section.blocks if isinstance(block, Case)]
        yield f"### {section.title}"
        for block in [b for b in section.blocks if not isinstance(b, Case)][: room.rows]:
            yield _block(block, room)
        yield from (_block(case, room) for case in cases[: room.cases])


def _block(block: Block, room: _Room) -> str:
    match block:
        case Paragraph(text, tone):
            line = _text(text, room)
            return (
                f"**{line}**"
                if tone in ("good", "bad")
                else f"> {line}"
                if tone == "warn"
                else line
            )
        case Heading(text):
            return f"#### {_text(text, room)}"
        case Table():
            return _table(block, room)
        case Standings():
            return _table(block.table, room)
        case Case():
            return _case(block, room)


def _table(table: Table, room: _Room) -> str:
    lines = [
        [_text(header.removeprefix(">"), room) for header in table.headers],
        ["--:" if header.startswith(">") else "---" for header in table.headers],
        *([_cell(cell, room) for cell in row] for row in table.rows[: room.rows]),
    ]
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    more = len(table.rows) - room.rows
    return text + (f"\n\n_And {more:,} more in the HTML report._" if more > 0 else "")


def _cell(cell: Cell, room: _Room) -> str:
    text = _text(cell.text, room)
    text = f"**{text}**" if cell.tone in ("bad", "warn") else text
    return f"{text} ({_text(cell.note, room)})" if cell.note else text


def _case(case: Case, room: _Room) -> str:
    example = case.example
    reasons = (
        "- " + ": ".join(_text(part, room) for part in (each.note, each.text) if part)
        for each in case.reasons[:8]
    )
    parts = [
        f"**{_text(case.title, room)}**",
        "\n".join(reasons),
        "<details><summary>Task and outputs</summary>",
        _fenced(example.prompt, "text", room),
        *_exhibit(example.own, room),
        *_exhibit(example.other, room),
        "</details>",
    ]
    return "\n\n".join(filter(None, parts))


def _exhibit(exhibit: Exhibit, room: _Room) -> Iterator[str]:
    yield f"Output of {_text(exhibit.candidate, room)}:"
    pieces = (exhibit.text, "text"), (exhibit.diff, "diff"), (exhibit.stderr, "text")
    blocks = [_fenced(text, language, room) for text, language in pieces if text.strip()]
    yield from blocks or ["_Empty._"]
    calls = [
        short(f"{each.tool}({each.text})", 120) + " [failed]" * each.failed
        for each in exhibit.trajectory
        if each.role == "call"
    ]
    if calls:
        yield "Its tool calls:"
        yield _fenced("\n".join(calls), "text", room)


def _fenced(text: str, language: str, room: _Room) -> str:
    body = visible(clipped(text, room.output_chars)).rstrip("\n")
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{fence}{language}\n{body}\n{fence}"


def _text(text: str, room: _Room) -> str:
    """One line that reads as it was written, and does nothing."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(short(text, room.text_chars)))
    return _LINKED.sub(rf"\g<0>{_WORD_JOINER}", escaped)
