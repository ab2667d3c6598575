"""A batch's scorecard, as data or as a document."""

import os
from typing import Literal

from pairwise.api.gates import rules_for
from pairwise.errors import InputError
from pairwise.records.results.scorecards import Scorecard
from pairwise.report.outlines.scorecard import scorecard_outline
from pairwise.report.render.html import render_html
from pairwise.report.render.markdown import render_markdown
from pairwise.report.scorecard import scorecard_of
from pairwise.review.current_result import result_of
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.store.store import StoreRef, open_store


def scorecard(
    batch: str = "latest",
    *,
    store: StoreRef = None,
    tournament: str | os.PathLike[str] | None = None,
) -> Scorecard:
    """All that a report shows. `tournament` is a file whose gates replace the frozen ones."""
    with open_store(store) as opened:
        result = result_of(opened, batch)
        rules, file = rules_for(result.batch, opened, tournament)
        return scorecard_of(opened, result, rules, revised_ranking(opened, result), file=file)


def render(card: Scorecard, format: Literal["html", "markdown"] = "html") -> str:
    """One self-contained page, or Markdown that fits a pull request comment."""
    if format not in ("html", "markdown"):
        raise InputError(f'There is no report format "{format}".\nUse html or markdown.')
    return (render_html if format == "html" else render_markdown)(scorecard_outline(card))
