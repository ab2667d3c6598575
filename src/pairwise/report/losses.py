"""List the pairs that a candidate lost."""

import polars as pl

from pairwise.batch.results.columns import outcome_columns, task_columns
from pairwise.errors import ConflictError, InputError
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.names import choices_for
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Losses
from pairwise.report.examples import example_of
from pairwise.store.store import Store

_CHARS = 50_000
"""Of each prompt and output. The store has them whole."""


def losses_of(
    store: Store,
    result: Result,
    candidate: str | None,
    opponent: str | None,
    tag: str | None,
    shown: slice,
) -> Losses:
    batch = result.batch
    if result.rankings is None:
        step = "resume" if result.status == "incomplete" else "show"
        raise ConflictError(
            f"Batch {batch} is {result.status}, so its outcomes are withheld.\n"
            f"See `pairwise {step} {batch}`."
        )
    names = [each.name for each in result.candidates]
    for name in candidate, opponent:
        _check(batch, "candidate", name, names)
    if candidate is None:
        others = opponent or store.batches.setup(batch).tournament.incumbent
        ranked = [each.candidate for each in result.rankings.overall.ranking]
        candidate = next(name for name in ranked if name != others)
    if candidate == opponent:
        raise InputError(f"{candidate} is both the candidate and its opponent.\nName another.")

    met = _met(store, batch, candidate, opponent, tag)
    own_score = (
        pl.when(pl.col("left").cast(pl.String) == candidate)
        .then("score")
        .otherwise(1 - pl.col("score"))
    )
    # The store has the judge's surest first, and a verifier is surer than any judge.
    lost = met.filter(own_score < 0.5).sort(
        pl.col("basis").cast(pl.String) != "verifier", maintain_order=True
    )
    page = map(Outcome._make, lost[shown].rows())
    return Losses(
        batch=batch,
        candidate=candidate,
        opponent=opponent,
        tag=tag,
        pairs=len(met),
        lost=len(lost),
        offset=shown.start,
        losses=tuple(example_of(store, batch, "loss", o, candidate, _CHARS) for o in page),
        notices=(*result.notices, *filter(None, [result.uninformative])),
    )


def _met(
    store: Store, batch: str, name: str, opponent: str | None, tag: str | None
) -> pl.DataFrame:
    """The candidate's pairs that count, the clearest first."""
    stamp = store.derived.stamps(batch).outcomes
    met = outcome_columns(store, batch, stamp)
    for wanted in filter(None, (name, opponent)):
        # A candidate whose every output was skipped is in no pair.
        side = pl.lit(wanted).cast(met.schema["left"], strict=False)
        met = met.filter((pl.col("left") == side) | (pl.col("right") == side))
    if tag is not None:
        tasks = task_columns(store, batch, stamp)
        _check(batch, "tag", tag, sorted(tasks["tags"].explode().drop_nulls().unique()))
        tagged = tasks.filter(pl.col("tags").list.contains(tag))["task"]
        met = met.filter(pl.col("task").cast(pl.String).is_in(tagged.implode()))
    return met.drop_nulls("score")


def _check(batch: str, noun: str, name: str | None, known: list[str]) -> None:
    if name is not None and name not in known:
        remedy = f"Name {choices_for(name, known)}." if known else "None of its tasks has a tag."
        raise InputError(f'Batch {batch} has no {noun} "{name}".\n{remedy}')
