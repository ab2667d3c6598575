import io
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from pairwise.api.quarantines import quarantine
from pairwise.api.reports import render, scorecard
from pairwise.report.outline import Case, Detail, Figures, Heading, Paragraph, Table
from pairwise.report.outlines.quarantine import quarantine_outline
from pairwise.report.outlines.scorecard import scorecard_outline
from pairwise.report.render.markdown import render_markdown
from pairwise.report.render.terminal import Terminal
from tests.service import wait_for

MARKDOWN = MarkdownIt("commonmark").enable("table")


def texts_of(blocks):
    """Every sentence and figure, in the order of reading."""
    for block in blocks:
        match block:
            case Paragraph():
                yield from (block.text, block.command)
            case Heading():
                yield block.text
            case Figures():
                yield from (
                    text for cell in block.cells.values() for text in (cell.text, cell.note)
                )
            case Table():
                yield from (text for row in block.rows for c in row for text in (c.text, c.note))
            case Case():
                yield block.title
                yield from (text for cell in block.reasons for text in (cell.note, cell.text))
            case Detail():
                yield from texts_of(block.blocks)


def flat(text):
    return " ".join(text.replace("\u2060", "").replace("`", "").split())


def of_html(html):
    return flat(unescape(re.sub("<[^>]+>", " ", re.sub(r"</?(a|code)\b[^>]*>", "", html))))


def in_terminal(outline):
    console = Console(file=io.StringIO(), width=400)
    Terminal(console, detail=True).outline(outline)
    return flat(console.file.getvalue())


def assert_all_say(parts, renderings):
    """A page has a button in place of each command."""
    for name, rendering in renderings.items():
        for blocks in parts:
            rest = rendering
            for text in filter(None, map(flat, texts_of(blocks))):
                if name == "the page" and text.startswith("pairwise "):
                    continue
                if name == "the page":
                    text = text.partition(": run pairwise ")[0]
                _, found, rest = rest.partition(text)
                assert found, f"{name} lacks {text!r}"


@pytest.mark.parametrize("which", ["trusted", "held"])
def test_terminal_markdown_html_and_page_carry_the_same_sentences_and_figures(
    played, stocked, which
):
    batch, reader = getattr(played, which), stocked.client("reader")
    card = scorecard(batch, store=played.arena.store)
    outline = scorecard_outline(card)
    page = wait_for(lambda: "worked out" not in (t := reader.get(f"/batches/{batch}").text) and t)
    parts = [[outline.answer, *outline.beside], outline.ending]
    # Markdown has only as many of the many wrong answers as fit a comment.
    parts += (
        [Heading(section.title), *(b for b in section.blocks if not isinstance(b, Detail))]
        for section in outline.sections
        if section.blocks
    )
    assert sum(1 for blocks in parts for _ in texts_of(blocks)) > 50
    renderings = {
        "the terminal": in_terminal(outline),
        "Markdown": of_html(MARKDOWN.render(render(card, "markdown"))),
        "HTML": of_html(render(card, "html")),
        "the page": of_html(page),
    }
    assert_all_say(parts, renderings)


def test_quarantine_reads_the_same_in_the_terminal_and_on_its_page(played, stocked):
    outline = quarantine_outline(quarantine(played.held, store=played.arena.store))
    page = stocked.client("reader").get(f"/batches/{played.held}/quarantine").text
    parts = [[outline.answer, *outline.beside]]
    parts += (section.blocks for section in outline.sections if section.key != "decide")
    assert_all_say(parts, {"the terminal": in_terminal(outline), "the page": of_html(page)})
    assert "got too many known answers wrong" in render_markdown(outline)
