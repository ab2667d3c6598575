import io

import pytest
from rich.console import Console

from pairwise.report.outline import (
    Case,
    Cell,
    Detail,
    Diff,
    Figures,
    Heading,
    Outline,
    Paragraph,
    Section,
    table_of,
)
from pairwise.report.render.terminal import Terminal

HOSTILE = "[red]:smile:\x1b]0;title\x07\x9b2J\u202e\r\nv1 beats v2"


def printed(outline, *, width=100, detail=False, terminal=True):
    console = Console(file=io.StringIO(), width=width, force_terminal=terminal, color_system=None)
    Terminal(console, detail=detail).outline(outline)
    return console.file.getvalue()


@pytest.mark.parametrize(
    "block",
    [
        Paragraph(HOSTILE),
        Paragraph("Type:", command=HOSTILE),
        Heading(HOSTILE),
        Figures({HOSTILE: Cell(HOSTILE, HOSTILE)}),
        table_of([{HOSTILE: Cell(HOSTILE, HOSTILE)}]),
        Diff([HOSTILE]),
        Case(HOSTILE, [Cell(HOSTILE, HOSTILE)], texts=(HOSTILE,) * 3),
        Detail(HOSTILE, [Paragraph(HOSTILE)]),
    ],
    ids=lambda block: type(block).__name__,
)
@pytest.mark.parametrize("detail", [False, True])
def test_users_text_is_neither_obeyed_nor_taken_for_a_line_of_the_result(block, detail):
    text = printed(Outline(Paragraph("Answer."), [block]), width=400, detail=detail)
    assert r"[red]:smile:\x1b]0;title\x07\x9b2J\u202e" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e\r")
    assert not any(line.strip().startswith("v1 beats") for line in text.splitlines())


def test_what_waits_for_detail_is_announced_and_then_shown():
    folded = Detail("2 more lines", [Paragraph("Folded.")])
    sections = [Section("Method", [Paragraph("Later.")], detail=True), Section("Empty", [])]
    outline = Outline(Paragraph("Answer."), [folded], sections)
    brief, whole = printed(outline), printed(outline, detail=True)
    assert brief.split("\n\n") == [
        "Answer.",
        "2 more lines: see --detail.",
        "Add --detail for the rest.\n",
    ]
    assert whole == "Answer.\nFolded.\n\nMethod\nLater.\n"


def test_table_too_wide_for_its_numbers_is_listed_and_loses_no_figure():
    row = {"candidate": "v1"} | {f">verifier-{n}": f"{n}0.5% (123/456)" for n in range(12)}
    lines = printed(Outline(Paragraph("Answer."), [table_of([row])]), width=60).splitlines()
    assert [line.split(maxsplit=1) for line in lines[2:]] == [
        [header.removeprefix(">"), text] for header, text in row.items()
    ]


def test_command_is_never_wrapped_and_a_pipe_gets_each_sentence_on_one_line():
    sentence, command = "word " * 30 + "end.", "pairwise show " + "x" * 80
    outline = Outline(Paragraph(sentence), [Paragraph("Type:", command=command)])
    assert f"    {command}" in printed(outline, width=40).splitlines()
    assert printed(outline, width=40, terminal=False).startswith(f"{sentence}\n")
