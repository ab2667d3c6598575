"""Scorecards as HTML. Until gates and revision are worked out, a page has the rest and says so."""

from concurrent.futures import Future, wait
from functools import lru_cache

from markupsafe import Markup

from pairwise.batch.results.current import result_of
from pairwise.records.judging.calls import PairId
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Example, Scorecard
from pairwise.records.review.audits import Revision
from pairwise.report.gates.apply import Checked
from pairwise.report.outlines.scorecard import scorecard_outline
from pairwise.report.scorecard import scorecard_of
from pairwise.server.pages import links
from pairwise.server.pages.rendering import Head, templates
from pairwise.service.shared_results import Ranked, read_ranked
from pairwise.store.store import Store

_PATIENCE_SECONDS = 0.1


def scorecard_html(store: Store, head: Head) -> tuple[Markup, bool]:
    """The scorecard, and whether it is whole."""
    if not head.ranked:
        return _html(Scorecard.of(result_of(store, head.batch))), True
    ranked = read_ranked(store, head.batch)
    whole = ranked.once(_whole, ranked.checked(), ranked.revised())
    if wait([whole], _PATIENCE_SECONDS).done:
        return whole.result(), True
    return _partial(ranked), False


def _whole(
    store: Store, result: Result, checked: Future[Checked], revised: Future[Revision | None]
) -> Markup:
    rules = store.batches.setup(result.batch).tournament
    return _html(scorecard_of(store, result, rules, revised.result(), checked=checked.result()))


@lru_cache(maxsize=16)
def _partial(ranked: Ranked) -> Markup:
    return _html(Scorecard.of(ranked.result))


def _html(card: Scorecard) -> Markup:
    def link(example: Example) -> str:
        sides = example.own.candidate, example.other.candidate
        return links.pair(card.result.batch, PairId(example.task, example.trial, *sides))

    template = templates.get_template("scorecard.html")
    return Markup(template.render(outline=scorecard_outline(card), link=link))
