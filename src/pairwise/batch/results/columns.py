"""A stored batch as columns, which load in milliseconds where its rows take seconds.

Each `stamp` is that of the batch's outcomes.
"""

import io

import polars as pl

from pairwise.batch.outputs.entries import Entries
from pairwise.batch.outputs.stored_entries import stored_entries
from pairwise.ranking.text_features import FEATURES, text_features
from pairwise.readers.problems import short
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.stopping import Stopping
from pairwise.store.batches.derived import Kind
from pairwise.store.store import Store

LARGE_ROWS = 1000
_LARGE_BYTES = 2**18
_PROMPT_CHARS = 200

_TYPES = {
    "trial": pl.Int64,
    **dict.fromkeys(("score", "judge_score", "confidence"), pl.Float64),
    **dict.fromkeys(("flip", "disagreement"), pl.Boolean),
}


def frame_kind(name: str, *, newest: int | None = None) -> Kind[pl.DataFrame]:
    """Only a large one is stored."""

    def dump(frame: pl.DataFrame) -> bytes | None:
        if len(frame) < LARGE_ROWS and frame.estimated_size() < _LARGE_BYTES:
            return None
        frame.write_ipc(file := io.BytesIO(), compression="zstd")
        return file.getvalue()

    def load(body: bytes) -> pl.DataFrame:
        try:
            return pl.read_ipc(io.BytesIO(body)).rechunk()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise ValueError(error) from None

    return Kind(name, dump, load, lambda frame: int(frame.estimated_size()), newest)


_OUTCOMES, _TASKS, _FEATURES = map(frame_kind, ("outcomes", "tasks", "features"))


def outcome_columns(store: Store, batch: str, stamp: str) -> pl.DataFrame:
    """The fields of `Outcome`, the clearest first. Names are enums in alphabetical order."""

    def make() -> pl.DataFrame:
        schema = {name: _TYPES.get(name, pl.String) for name in Outcome._fields}
        rows = store.outcomes.clearest_first(batch)
        frame = pl.DataFrame({n: [row[at] for row in rows] for at, n in enumerate(schema)}, schema)
        return frame.with_columns(
            pl.col(names).cast(pl.Enum(pl.concat(frame[n] for n in names).unique().sort()))
            for names in (["task"], ["left", "right"], ["basis"])
        )

    return store.derived.get(_OUTCOMES, batch, stamp, make)


def counted_outcomes(
    store: Store, batch: str, stamp: str, stopping: Stopping | None
) -> pl.DataFrame:
    """Those of the overall ranking, by task, trial and candidates, with names as strings."""
    frame = outcome_columns(store, batch, stamp).select(Outcome._fields[:6]).drop_nulls("score")
    if stopping and stopping.by_tag:  # As in `overall_sample`.
        frame = frame.filter(pl.col("task").is_in([*filter(stopping.has, frame["task"].unique())]))
    return frame.sort(Outcome._fields[:4]).cast({pl.selectors.enum(): pl.String})


def task_columns(store: Store, batch: str, stamp: str) -> pl.DataFrame:
    """Each task's id, the start of its prompt, and its tags."""

    def make() -> pl.DataFrame:
        rows = [
            (task.id, short(task.prompt, _PROMPT_CHARS), list(task.tags))
            for task in store.batches.tasks(batch)
        ]
        schema = {"task": pl.String(), "prompt": pl.String(), "tags": pl.List(pl.String)}
        return pl.DataFrame(rows, schema, orient="row")

    return store.derived.get(_TASKS, batch, stamp, make)


def stored_features(store: Store, batch: str, stamp: str) -> pl.DataFrame:
    return store.derived.get(
        _FEATURES, batch, stamp, lambda: features_of(stored_entries(batch, store))
    )


def features_of(entries: Entries) -> pl.DataFrame:
    """The length and style of each output."""
    text, number = pl.String, pl.Int64
    return pl.DataFrame(
        [
            (entry.output.task_id, entry.output.trial, name, *text_features(entry.content).values())
            for name in entries.names
            for _, entry in entries.of(name)
        ],
        schema={"task": text, "trial": number, "name": text} | dict.fromkeys(FEATURES, number),
        orient="row",
    )


def with_features(frame: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """Outcomes with the features of both sides. `frame` says which were `judged`."""
    for side in "left", "right":
        columns = {feature: f"{side}_{feature}" for feature in FEATURES}
        own = features.rename({"name": side, **columns})
        frame = frame.join(own, on=["task", "trial", side], how="left", maintain_order="left")
        # Only the judge can be swayed by style, so pairs that verifiers decided get no covariate.
        frame = frame.with_columns(pl.when("judged").then(pl.col(*columns.values())))
    return frame
