"""What a result shows of itself in Python: its scorecard in a notebook, and its tables as frames.

A result holds no store, since it is stored and sent as JSON. So this process remembers where each
one that it returned came from.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, get_args

from pairwise.errors import ConflictError, InputError, NotFoundError, PairwiseError
from pairwise.records.files.formats import ExportTable
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import Ranking
from pairwise.records.results.scorecards import Scorecard
from pairwise.store.location import resolve, url_of
from pairwise.store.store import Store, StoreRef, open_store

if TYPE_CHECKING:
    import polars as pl

_stores: dict[tuple[str, datetime], str] = {}


def remember(result: Result, store: StoreRef) -> Result:
    if not isinstance(store, Store):
        url = url_of(store)  # A file's path is absolute there, so the program may change folder.
        is_file = url.drivername == "sqlite" and url.database
        _stores[result.batch, result.created] = is_file or resolve(store)
    return result


def result_html(result: Result) -> str:
    """Without its store, as after `model_validate_json`, it lacks gates and example pairs."""
    from pairwise.report.outlines.scorecard import scorecard_outline
    from pairwise.report.render.html import render_fragment
    from pairwise.report.scorecard import scorecard_of
    from pairwise.review.labels.revised_ranking import revised_ranking

    try:
        with _store_of(result) as store:
            rules = store.batches.setup(result.batch).tournament
            card = scorecard_of(store, result, rules, revised_ranking(store, result))
    except PairwiseError:
        card = Scorecard(result=result, incumbent=None, gates=None, examples=())
    return render_fragment(scorecard_outline(card))


def ranking_html(ranking: Ranking) -> str:
    from pairwise.report.outlines.ranking import votes_outline
    from pairwise.report.render.html import render_fragment

    return render_fragment(votes_outline(ranking))


def result_frame(result: Result, table: str) -> "pl.DataFrame":
    import polars as pl
    import pyarrow as pa

    from pairwise.report.export_tables import RANKED, Tables

    exported = {name: name for name in get_args(ExportTable)}
    if table != "ranking" and table not in exported:
        raise InputError(f'There is no table "{table}".\nUse ranking, {", ".join(exported)}.')
    if result.rankings is None and table in ("ranking", *RANKED):
        raise ConflictError(
            f"Batch {result.batch} is {result.status}, so it publishes no ranking.\n"
            + " ".join(result.reasons)
        )
    if result.rankings and table == "ranking":
        return result.rankings.overall.table
    with _store_of(result) as store:
        columns, rows = Tables(store, result)[exported[table]]
        return pl.DataFrame(pa.Table.from_pylist(list(rows), pa.schema(columns)))


@contextmanager
def _store_of(result: Result) -> Iterator[Store]:
    with open_store(_stores.get((result.batch, result.created))) as store:
        if store.batches.result(store.batches.find(result.batch)).created != result.created:
            raise NotFoundError(f"{store.label} has another batch {result.batch}.")
        yield store
