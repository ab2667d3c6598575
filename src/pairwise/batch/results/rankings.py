"""Rank a batch's outcomes: overall, by tag, by rubric dimension and by judge."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from pairwise.batch.judging.replies import Replies, left_score
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.results.columns import features_of, with_features
from pairwise.ranking.rank import rank_by, rank_outcomes
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import JudgeResult, Rankings
from pairwise.records.results.rankings import AdaptiveResult, Ranking
from pairwise.records.results.stopping import Stopping, overall_sample, risk_share
from pairwise.records.settings.tournament import Control

MAX_TAGS = 100
"""The commonest tags get a ranking of their own."""


def rank_batch(
    outcomes: Sequence[Outcome],
    entries: Entries,
    judges: Mapping[str, Replies],
    control: Control | None,
    adaptive: AdaptiveResult | None,
    reference: str | None = None,
    stopping: Stopping | None = None,
) -> Rankings:
    counted = [outcome for outcome in outcomes if outcome.score is not None]
    frame = with_features(score_frame(counted), features_of(entries))
    tagged = _tagged(frame, entries, stopping)
    if stopping and stopping.by_tag:
        counted = overall_sample(counted, stopping)
        frame = frame.filter(pl.col("task").is_in({outcome.task for outcome in counted}))
    rank = partial(
        rank_outcomes, control=control, reference=reference, risk_share=risk_share(stopping)
    )
    by_judge, by_dimension = _part_scores(counted, entries, judges)

    def ranked(scores: Sequence[float | None]) -> Ranking:
        part = frame.with_columns(score=pl.Series(scores, dtype=pl.Float64)).drop_nulls("score")
        return _brief(rank(part))

    by_tag = rank_by(
        tagged,
        "tag",
        control=control,
        reference=reference,
        risk_share=partial(risk_share, stopping),
    )
    return Rankings(
        overall=rank(frame, adaptive=adaptive),
        by_tag={tag: _brief(part) for tag, part in by_tag.items()},
        by_dimension={name: ranked(scores) for name, scores in by_dimension.items()},
        by_judge={name: ranked(scores) for name, scores in by_judge.items() if len(judges) > 1},
    )


def unless_uninformative(
    ranked: Rankings, judges: Sequence[JudgeResult]
) -> tuple[Rankings, str | None]:
    """Name no leader from verdicts that carry no information. Also says why, if no judge's do."""
    causes = {j.name: f"{j.name} {j.uninformative}" for j in judges if j.uninformative}

    def without_leader(ranking: Ranking, summary: str) -> Ranking:
        adaptive = ranking.adaptive and ranking.adaptive.model_copy(update={"winner": None})
        return ranking.model_copy(update={"leader": None, "summary": summary, "adaptive": adaptive})

    def why(*causes: str) -> str:
        return (
            f"No leader, since the verdicts carry no information: judge {'; judge '.join(causes)}."
        )

    found: dict[str, object] = {
        "by_judge": {
            name: without_leader(part, why(causes[name])) if name in causes else part
            for name, part in ranked.by_judge.items()
        }
    }
    summary = why(*causes.values()) if len(causes) == len(judges) else None
    if summary:
        found["overall"] = without_leader(ranked.overall, summary)
        for field, parts in ("by_tag", ranked.by_tag), ("by_dimension", ranked.by_dimension):
            found[field] = {name: without_leader(part, summary) for name, part in parts.items()}
    return ranked.model_copy(update=found), summary


def score_frame(outcomes: Sequence[Outcome]) -> pl.DataFrame:
    text, number = pl.String, pl.Int64
    schema = {"task": text, "trial": number, "left": text, "right": text, "score": pl.Float64}
    return pl.DataFrame(
        [(*outcome[:5], outcome.basis == "judge") for outcome in outcomes],
        schema={**schema, "judged": pl.Boolean},
        orient="row",
    )


def _tagged(frame: pl.DataFrame, entries: Entries, stopping: Stopping | None) -> pl.DataFrame:
    tagged = {(task.id, tag) for task, _ in entries.units for tag in task.tags}
    if stopping:
        tagged = {each for each in tagged if stopping.has(*each)}
    tags = pl.DataFrame(sorted(tagged), {"task": pl.String, "tag": pl.String}, orient="row")
    common = tags.group_by("tag").len().sort("len", "tag", descending=[True, False]).head(MAX_TAGS)
    tags = tags.join(common, on="tag", how="semi")
    return frame.join(tags, on="task", maintain_order="left")


def _part_scores(
    outcomes: Sequence[Outcome], entries: Entries, judges: Mapping[str, Replies]
) -> tuple[dict[str, list[float | None]], dict[str, list[float | None]]]:
    """Each outcome's score by each judge alone, and on each dimension."""
    by_judge = {name: [outcome.score for outcome in outcomes] for name in judges}
    by_dimension: dict[str, list[float | None]] = defaultdict(lambda: [None] * len(outcomes))
    for row, outcome in enumerate(outcomes):
        if outcome.basis != "judge":
            continue
        pairing, given = entries.pairing(outcome.pair), defaultdict(list)
        for name, replies in judges.items():
            straight, swapped = (replies.marks[key] for key in entries.keys(name, pairing))
            by_judge[name][row] = left_score(straight.score, swapped.score)
            for dimension, score in straight.dimensions.items():
                if dimension in swapped.dimensions:
                    given[dimension].append(left_score(score, swapped.dimensions[dimension]))
        for dimension, scores in given.items():
            by_dimension[dimension][row] = sum(scores) / len(scores)
    return by_judge, by_dimension


def _brief(ranking: Ranking) -> Ranking:
    """A table of head-to-heads grows with the square of the field, so parts go without."""
    return ranking.model_copy(update={"head_to_head": ()}) if len(ranking.ranking) > 10 else ranking
