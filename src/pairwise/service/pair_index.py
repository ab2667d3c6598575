"""A batch's pairs as columns in memory, so that any mix of filters is counted and paged at once."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pairwise.batch.results.columns import outcome_columns, task_columns
from pairwise.batch.results.text_search import folded, texts_containing
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.pair_search import PairFilter
from pairwise.store.store import Store

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


class PairIndex:
    """A row's number is its place in the batch, the clearest outcome first."""

    def __init__(self, store: Store, batch: str, stamp: str) -> None:
        self._source = store, batch, stamp
        frame = self._frame = outcome_columns(store, batch, stamp)
        self._columns = {column.name: column.to_physical().to_numpy() for column in frame}
        self._names = {
            name: {value: code for code, value in enumerate(kind.categories)}
            for name, kind in frame.schema.items()
            if isinstance(kind, pl.Enum)
        }
        self._result = np.sign(self._columns["score"] - 0.5)  # NaN where the pair does not count.
        self._tasks = task_columns(store, batch, stamp)
        self._task = self._tasks_as_numbers()
        self.tags = sorted(self._tasks["tags"].explode().drop_nulls().unique())
        self._trials = int(self._columns["trial"].max(initial=0)) + 1
        self._outputs = [
            self._output_numbers(*(self._columns[name] for name in ("task", "trial", side)))
            for side in ("left", "right")
        ]
        self._containing = lru_cache(maxsize=32)(self._search)
        self._tagged = lru_cache(maxsize=32)(self._with_tag)

    def __len__(self) -> int:
        return len(self._frame)

    def outcomes(self, rows: Rows | Sequence[int]) -> list[Outcome]:
        return list(map(Outcome._make, self._frame[rows].rows()))

    def tasks(self, rows: Rows) -> list[tuple[str, list[str]]]:
        """The start of each row's prompt, and its tags."""
        return [task[1:] for task in self._tasks[self._task[rows]].rows()]

    def matching(self, wanted: PairFilter) -> Mask:
        """All of `wanted` but its label, since labels change while an index lasts."""
        mask = self._sides(wanted)
        for name in "task", "basis", "flip", "disagreement":
            if (value := getattr(wanted, name)) is not None:
                mask &= self._equal(name, value)
        if wanted.tag is not None:
            mask &= self._tagged(wanted.tag)
        if phrase := folded(wanted.search or ""):
            mask &= self._containing(phrase)
        return mask

    def among(self, pairs: Collection[PairId]) -> Mask:
        mask = np.zeros(len(self), bool)
        if pairs:
            tasks = [self._names["task"].get(pair.task, -1) for pair in pairs]
            rows = np.flatnonzero(np.isin(self._columns["task"], tasks))
            mask[rows] = [pair in pairs for pair in self._frame[rows, : len(PairId._fields)].rows()]
        return mask

    def _equal(self, name: str, value: Any) -> Mask:
        code = self._names[name].get(value, -1) if name in self._names else value
        mask: Mask = self._columns[name] == code
        return mask

    def _sides(self, wanted: PairFilter) -> Mask:
        mask = np.zeros(len(self), bool)
        for own, other, sign in ("left", "right", 1), ("right", "left", -1):
            side = np.ones_like(mask)
            for column, name in (own, wanted.candidate), (other, wanted.opponent):
                if name is not None:
                    side &= self._equal(column, name)
            if wanted.result:
                side &= self._result == sign * {"won": 1, "tied": 0, "lost": -1}[wanted.result]
            mask |= side
        return mask

    def _with_tag(self, tag: str) -> Mask:
        return self._tasks["tags"].list.contains(tag).to_numpy().take(self._task)

    def _search(self, phrase: str) -> Mask:
        schema = self._frame.schema
        found = texts_containing(*self._source, phrase).with_columns(
            pl.col("task").cast(schema["task"], strict=False).to_physical(),
            pl.col("candidate").cast(schema["left"], strict=False).to_physical(),
        )
        prompts = found.filter(pl.col("trial").is_null())["task"].drop_nulls().to_numpy()
        outputs = found.drop_nulls().filter(pl.col("trial") < self._trials)
        numbers = self._output_numbers(*(column.to_numpy() for column in outputs))
        left, right = (np.isin(side, numbers) for side in self._outputs)
        return left | right | np.isin(self._columns["task"], prompts)

    def _output_numbers(self, task: Rows, trial: Rows, candidate: Rows) -> Rows:
        return (task.astype(np.intp) * self._trials + trial) * len(self._names["left"]) + candidate

    def _tasks_as_numbers(self) -> Rows:
        places = {task: place for place, task in enumerate(self._tasks["task"])}
        by_code = np.array([places[task] for task in self._names["task"]], np.intp)
        return by_code.take(self._columns["task"])


def index_of(store: Store, batch: str, stamp: str) -> PairIndex:
    """`stamp` is that of the batch's outcomes."""
    return store.memory.get(
        ("pair index", batch),
        stamp,
        lambda: PairIndex(store, batch, stamp),
        lambda index: 150 * len(index),
    )
