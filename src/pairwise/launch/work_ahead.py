"""Store what a batch's first readers would wait for, before they can see that it has ended."""

import logging

from pairwise.records.results.batch import Result
from pairwise.store.store import Store

_log = logging.getLogger(__name__)


def work_ahead(store: Store, result: Result) -> None:
    """`result` need not be stored yet, but its outcomes are. A failure here only costs time."""
    try:
        if result.rankings and (rules := store.batches.setup(result.batch).tournament).gates:
            from pairwise.report.gates.kept import kept_checks  # See `driver._loading_the_ranking`.

            kept_checks(store, result, rules)
        if result.pairs.planned and store.tokens.all():  # Without one, nobody browses this store.
            _keep_columns(store, result)
    except Exception:  # Whoever needs the same work meets the cause.
        _log.debug("Cannot work ahead on batch %r.", result.batch, exc_info=True)


def _keep_columns(store: Store, result: Result) -> None:
    from pairwise.batch.results import columns, text_search

    source = store, result.batch, store.derived.stamps(result.batch).outcomes
    columns.outcome_columns(*source)
    columns.task_columns(*source)
    text_search.searched_texts(*source)
    if result.rankings:
        columns.stored_features(*source)
