"""The judges on offer, and every judge's history."""

from operator import attrgetter

from pairwise.api.judge_versions import stored_history, stored_judges
from pairwise.records.base import Record
from pairwise.records.settings.tournament import Budget
from pairwise.records.versions.history import Decision, JudgeUse
from pairwise.records.versions.overlaps import Overlap
from pairwise.records.versions.summaries import JudgeSummary, MethodBreak
from pairwise.server.access import OpenService, OpenStore, Reader
from pairwise.server.routes.conventions import After, Limit, Page, api_router, following, page_of

router = api_router("judges")

_NAME, _BATCH = attrgetter("name"), attrgetter("batch")


class OfferedJudge(Record):
    name: str
    """What a submission gives as `judge`."""
    models: tuple[str, ...]
    """The judge's, then its panel's."""
    criteria: tuple[str, ...]
    verifiers: tuple[str, ...]
    budget: Budget
    """The most that one batch may spend."""


class HistoryPage(Page[JudgeUse]):
    """A page of a judge's batches, the newest first, and all that was decided about it."""

    breaks: tuple[MethodBreak, ...]
    """Where a batch of this page had another version than the one before it."""
    decisions: tuple[Decision, ...]
    overlaps: tuple[Overlap, ...]


@router.get("/offers")
def list_offers(
    _: Reader, service: OpenService, after: After = None, limit: Limit = 50
) -> Page[OfferedJudge]:
    """The judges that a submission can name."""
    offered = [
        OfferedJudge(
            name=offer.name,
            models=tuple(judge.model for judge in offer.settings.judges.values()),
            criteria=tuple(map(_NAME, offer.settings.criteria)),
            verifiers=tuple(map(_NAME, offer.settings.verifiers)),
            budget=offer.ceiling,
        )
        for offer in service.offers.values()
    ]
    return Page[OfferedJudge](**page_of(following(offered, after, _NAME), limit, _NAME))


@router.get("/judges")
def list_judges(
    _: Reader, store: OpenStore, after: After = None, limit: Limit = 50
) -> Page[JudgeSummary]:
    """Every judge that has had a batch, with its versions."""
    return Page[JudgeSummary](
        **page_of(following(stored_judges(store=store), after, _NAME), limit, _NAME)
    )


@router.get("/judges/{judge:path}/history")
def history(
    _: Reader, judge: str, store: OpenStore, after: After = None, limit: Limit = 50
) -> HistoryPage:
    """A judge's health over time."""
    whole = stored_history(judge, store=store)
    page = page_of(following(whole.batches[::-1], after, _BATCH), limit, _BATCH)
    shown = set(map(_BATCH, page["items"]))
    breaks = tuple(each for each in whole.breaks if each.batch in shown)
    return HistoryPage(**page, breaks=breaks, decisions=whole.decisions, overlaps=whole.overlaps)
