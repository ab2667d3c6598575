"""Gather all that a report shows."""

from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Scorecard
from pairwise.records.review.audits import Revision
from pairwise.records.settings.tournament import Tournament
from pairwise.report.examples import telling_examples
from pairwise.report.gates.apply import Checked, apply_gates
from pairwise.report.gates.measures import Measures
from pairwise.report.history import history_of
from pairwise.store.store import Store

MOST_BATCHES = 20


def scorecard_of(
    store: Store,
    result: Result,
    rules: Tournament,
    revised: Revision | None,
    *,
    file: str | None = None,
    checked: Checked | None = None,
) -> Scorecard:
    """`file` and `checked` are those of `apply_gates`."""
    measures = Measures(result, store)
    gates = apply_gates(rules, measures, file=file, checked=checked) if rules.gates else None
    history = history_of(store, result.name, last=MOST_BATCHES, until=result.batch)
    return Scorecard(
        result=result,
        incumbent=rules.incumbent,
        gates=gates,
        examples=telling_examples(store, result, rules.incumbent, gates),
        revised=revised,
        history=history if result.rankings and len(history.batches) > 1 else None,
        explanations=store.explanations.of(result.batch),
    )
