"""A batch's ranking again, with people's labels in place of the judge's verdicts."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from pairwise.records.judging.calls import PairId
from pairwise.records.judging.pairs import SCORE_OF_A
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import Caveat, Ranking
from pairwise.records.results.stopping import risk_share
from pairwise.records.review.audits import Revision
from pairwise.records.review.queue import Scope
from pairwise.records.versions.history import PUBLISHED
from pairwise.store.batches.derived import Kind, json_kind
from pairwise.store.store import Store

_REVISION: Kind[Revision | None] = json_kind("revised ranking", Revision | None)
_ADAPTIVE = (
    "The adaptive schedule chose its pairs, and its winner, by the judge's verdicts. Labels cannot "
    "supply the pairs that it left out, so the revised ranking names no winner, and its intervals "
    "only describe the pairs judged."
)


def revised_ranking(store: Store, result: Result) -> Revision | None:
    """Null while the batch's own ranking is withheld, and until a pair has a label.

    It is fitted once for each state of the labels, and read back after that.
    """
    if result.rankings is None or result.status not in PUBLISHED:
        return None
    if not (labels := store.queue.label_count(result.batch)):
        return None
    stamp = store.derived.stamps(result.batch).outcomes
    make = partial(_revise, store, result.batch, stamp)
    revision = store.derived.get(_REVISION, result.batch, (stamp, labels), make)
    return revision and _following(revision, result.rankings.overall)


def _following(revision: Revision, judged: Ranking) -> Revision:
    """Most of a revised ranking is still the judge's, so it is refuted with it."""
    if not (judged.people and judged.refuted):
        return revision
    from pairwise.ranking.people.conclusion import following

    summary = (
        f"Human labels change {revision.changed:,} of the {revision.labelled:,} judged pairs that "
        "have one. The others keep the verdicts of a judge that people refute: go by their ranking."
    )
    ranking = following(revision.ranking, judged.people)
    return revision.model_copy(update={"summary": summary, "ranking": ranking})


def _revise(store: Store, batch: str, stamp: str) -> Revision | None:
    human = {
        each.item.pair: fmean(SCORE_OF_A[g.winner] for g in each.current.values() if g.winner)
        for each in store.queue.labelled(Scope(batch))
        if each.item.kind == "pair"
    }
    if not human or (rankings := (stored := store.batches.result(batch)).rankings) is None:
        return None
    import polars as pl

    from pairwise.batch.results.columns import counted_outcomes, stored_features, with_features
    from pairwise.ranking.rank import rank_outcomes

    frame = counted_outcomes(store, batch, stamp, stored.stopping)
    frame = frame.with_columns(judged=pl.col("basis") == "judge")
    schema = {name: frame.schema[name] for name in PairId._fields} | {"label": pl.Float64()}
    given = pl.DataFrame([(*pair, score) for pair, score in human.items()], schema, orient="row")
    frame = frame.join(given, PairId._fields, how="left", maintain_order="left")
    with_label = frame.drop_nulls("label")
    judged = with_label.filter("judged")
    labelled, kept = len(judged), len(with_label) - len(judged)
    changed = len(judged.filter(pl.col("label") != pl.col("score")))
    ranking = original = rankings.overall
    if changed:
        frame = frame.with_columns(score=pl.coalesce(pl.when("judged").then("label"), "score"))
        frame = with_features(frame, stored_features(store, batch, stamp))
        ranking = rank_outcomes(
            frame,
            control=original.control,
            reference=original.reference,
            risk_share=risk_share(stored.stopping),
        )
    if changed and original.adaptive:
        top = ranking.ranking[0].candidate
        ranking = ranking.model_copy(
            update={
                "leader": None,
                "summary": f"{top} has the highest rating.",
                "warnings": (*ranking.warnings, Caveat(kind="adaptive", text=_ADAPTIVE)),
            }
        )
    before, after = ({s.candidate: s.rank for s in each.ranking} for each in (original, ranking))
    order = "changes" if before != after else "stays"
    return Revision(
        summary=f"Human labels change {changed:,} of the {labelled:,} judged pairs that have one, "
        f"and the order {order}. {ranking.summary}",
        ranking=ranking.model_copy(update={"head_to_head": ()}),
        labelled=labelled,
        changed=changed,
        kept_by_verifier=kept,
        order_changed=before != after,
        notes=tuple(_notes(original, int(frame["judged"].sum()) - labelled, changed, kept)),
    )


def _notes(original: Ranking, unlabelled: int, changed: int, kept: int) -> Iterator[str]:
    if unlabelled:
        yield (
            f"The other {unlabelled:,} judged pairs keep the judge's verdict, errors included. "
            "Labels on flagged or chosen pairs correct those pairs, and prove nothing about the "
            "rest. Only random labels test the result: `pairwise confirm` draws them."
        )
    if kept:
        yield f"Labelled pairs that count as verifiers decided, whatever the label: {kept:,}."
    if original.adaptive and changed:
        yield _ADAPTIVE
    yield "Gates use the original ranking, unless people refute it."
