"""A batch's scorecard, as data or as a document."""

import os
from typing import Literal

from pairwise.api.gates import rules_for
from pairwise.api.results import result_of
from pairwise.errors import InputError
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.review.audits import Revision
from pairwise.records.settings.tournament import Tournament
from pairwise.report.examples import telling_examples
from pairwise.report.gates.apply import Checked, apply_gates
from pairwise.report.gates.measures import Measures
from pairwise.report.render.html import render_html
from pairwise.report.render.markdown import render_markdown
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.store.store import Location, Store, open_store


def scorecard(
    batch: str = "latest",
    *,
    store: Location = None,
    tournament: str | os.PathLike[str] | None = None,
) -> Scorecard:
    """All that a report shows. `tournament` is a file whose gates replace the frozen ones."""
    with open_store(store) as opened:
        result = result_of(opened, batch)
        rules, file = rules_for(result.batch, opened, tournament)
        return scorecard_of(opened, result, rules, revised_ranking(opened, result), file=file)


def scorecard_of(
    store: Store,
    result: Result,
    rules: Tournament,
    revised: Revision | None,
    *,
    file: str | None = None,
    checked: Checked | None = None,
) -> Scorecard:
    """`scorecard`, on a store that is open. `file` and `checked` are those of `apply_gates`."""
    measures = Measures(result, store)
    gates = apply_gates(rules, measures, file=file, checked=checked) if rules.gates else None
    return Scorecard(
        result=result,
        incumbent=rules.incumbent,
        gates=gates,
        examples=telling_examples(store, result, rules.incumbent, gates),
        revised=revised,
    )


def render(card: Scorecard, format: Literal["html", "markdown"] = "html") -> str:
    """One self-contained page, or Markdown that fits a pull request comment."""
    if format not in ("html", "markdown"):
        raise InputError(f'There is no report format "{format}".\nUse html or markdown.')
    return render_html(card) if format == "html" else render_markdown(card)
