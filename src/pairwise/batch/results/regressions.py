"""Add to a result the tags on which a candidate is worse."""

from collections.abc import Iterable, Mapping, Sequence

from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import Result
from pairwise.store.store import Store

MOST_KEPT = 1000
MOST_PAIRS_READ = 50_000
"""A larger batch that was stored without regressions takes too long to read for each view."""


def with_regressions(
    result: Result,
    outcomes: Iterable[Outcome],
    tags: Mapping[str, Sequence[str]],
    incumbent: str | None,
) -> Result:
    """`tags` are by task. Without an incumbent, the leader is compared, and nothing regresses."""
    if result.rankings is None or not any(tags.values()):
        return result
    from pairwise.ranking.regressions import compare_tags  # It is slow to import.

    names, leader = [each.name for each in result.candidates], result.rankings.overall.leader
    against = incumbent if incumbent in names else leader and leader.candidate
    if not against:
        return result
    found = compare_tags(
        outcomes,
        tags,
        against,
        [name for name in names if name != against],
        sequential=result.is_adaptive,
        stopping=result.stopping,
        chosen=against != incumbent,
    )
    worse = tuple(each for each in found.results if each.verdict == "worse")
    return result.model_copy(
        update={
            "regressions": worse if against == incumbent else (),
            "tag_comparison": found.model_copy(update={"results": found.results[:MOST_KEPT]}),
        }
    )


def with_missing_regressions(result: Result, store: Store) -> Result:
    """For a result that a release stored before there were regressions."""
    tagged = result.rankings and result.rankings.by_tag
    if result.tag_comparison or not tagged or result.pairs.planned > MOST_PAIRS_READ:
        return result
    batch, batches = result.batch, store.batches
    incumbent = batches.setup(batch).tournament.incumbent
    tags = {task.id: task.tags for task in batches.tasks(batch)}
    return with_regressions(result, batches.outcomes(batch), tags, incumbent)
