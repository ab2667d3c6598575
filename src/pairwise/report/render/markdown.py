"""An outline as GitHub's Markdown, short enough for a pull request comment."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count

from pairwise.records.results.scorecards import Exhibit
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
from pairwise.report.wording import clipped, short, visible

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


def render_markdown(outline: Outline) -> str:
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
    if outline.title:
        yield f"## Scorecard: {_text(outline.title, room)}"
    yield f"**{_text(outline.answer.text, _ROOMS[0])}**"
    yield from _blocks(outline.beside, room)
    yield from _blocks(outline.ending, room)
    for section in outline.sections:
        if section.blocks:
            yield f"### {_text(section.title, room)}"
            yield from _blocks(section.blocks, room)


def _blocks(blocks: Sequence[Block], room: _Room) -> Iterator[str]:
    cases, others = count(), count()
    for block in blocks:
        if next(cases) < room.cases if isinstance(block, Case) else next(others) < room.rows:
            yield _block(block, room)


def _block(block: Block, room: _Room) -> str:
    match block:
        case Paragraph(text, tone, command):
            line = _text(text, room) + (f" {_code(command)}" if command else "")
            return {"good": "**{}**", "bad": "**{}**", "warn": "> {}"}.get(tone, "{}").format(line)
        case Heading(text):
            return f"#### {_text(text, room)}"
        case Figures(cells):
            return _table(Table(tuple(cells), (tuple(cells.values()),)), room)
        case Table():
            return _table(block, room)
        case Diff(lines):
            return _fenced("\n".join(lines), "diff", room)
        case Case():
            return _case(block, room)
        case Detail(_, blocks):
            return "\n\n".join(_blocks(blocks, room))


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
    reasons = (
        "- " + ": ".join(_text(part, room) for part in (each.note, each.text) if part)
        for each in case.reasons[:8]
    )
    shown = [_fenced(text, "text", room) for text in case.texts or ()]
    if example := case.example:
        shown.append(_fenced(example.prompt, "text", room))
        shown += (*_exhibit(example.own, room), *_exhibit(example.other, room))
    if shown:
        shown = ["<details><summary>Task and outputs</summary>", *shown, "</details>"]
    return "\n\n".join(filter(None, [f"**{_text(case.title, room)}**", "\n".join(reasons), *shown]))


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
    fence = _backticks(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def _code(command: str) -> str:
    """GitHub links nothing in code, so it needs no word joiner and can be copied."""
    line = visible(" ".join(command.split()))
    return f"{_backticks(line, 1)} {line} {_backticks(line, 1)}"


def _backticks(around: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", around)), default=0))


def _text(text: str, room: _Room) -> str:
    """One line that reads as it was written, and does nothing."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(short(text, room.text_chars)))
    return _LINKED.sub(rf"\g<0>{_WORD_JOINER}", escaped)
