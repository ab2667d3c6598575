"""A batch's pairs as columns in memory, so that any mix of filters is counted and paged at once."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pairwise.batch.results.columns import outcome_columns, task_columns
from pairwise.batch.results.text_search import containing, folded, searched_texts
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
        tasks = {
            task: (start, tags) for task, start, tags in task_columns(*self._source).iter_rows()
        }
        self._tasks = [tasks[task] for task in self._names["task"]]
        self.tags = sorted({tag for _, tags in tasks.values() for tag in tags})
        self._containing = lru_cache(maxsize=32)(self._search)
        self._tagged = lru_cache(maxsize=32)(self._with_tag)

    def __len__(self) -> int:
        return len(self._frame)

    def load_texts(self) -> None:
        """Otherwise the first search does."""
        _ = self._texts

    def outcomes(self, rows: Rows | Sequence[int]) -> list[Outcome]:
        return list(map(Outcome._make, self._frame[rows].rows()))

    def tasks(self, rows: Rows) -> list[tuple[str, list[str]]]:
        """The start of each row's prompt, and its tags."""
        return [self._tasks[code] for code in self._columns["task"].take(rows)]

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
            wanted = np.zeros(len(self._tasks) + 1, bool)
            wanted[tasks] = True
            rows = np.flatnonzero(wanted.take(self._columns["task"]))
            mask[rows] = [pair in pairs for pair in self._frame[rows, : len(PairId._fields)].rows()]
        return mask

    def _equal(self, name: str, value: Any) -> Mask:
        code = self._names[name].get(value, -1) if name in self._names else value
        mask: Mask = self._columns[name] == code
        return mask

    def _sides(self, wanted: PairFilter) -> Mask:
        if (wanted.candidate, wanted.opponent, wanted.result) == (None, None, None):
            return np.ones(len(self), bool)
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
        return np.array([tag in tags for _, tags in self._tasks], bool).take(self._columns["task"])

    def _search(self, phrase: str) -> Mask:
        (store, batch, _), (texts, places) = self._source, self._texts
        found = np.append(containing(store, batch, texts, phrase), False)
        prompt, left, right = (found.take(each) for each in places)
        mask: Mask = prompt | left | right
        return mask

    @cached_property
    def _texts(self) -> tuple[pl.DataFrame, list[Rows]]:
        """With the place in them of each row's prompt, left output and right output, or else -1."""
        texts, kinds = searched_texts(*self._source), self._frame.schema
        owners = texts.select(
            pl.col("task").cast(kinds["task"], strict=False),
            "trial",
            pl.col("candidate").cast(kinds["left"], strict=False),
            place=pl.int_range(pl.len()),
        )

        def places(among: pl.DataFrame, *keys: str) -> Rows:
            joined = self._frame.select(keys).join(among, keys, how="left", maintain_order="left")
            return joined["place"].fill_null(-1).to_numpy()

        sides = (
            places(owners.rename({"candidate": s}), "task", "trial", s) for s in ("left", "right")
        )
        return texts, [places(owners.filter(pl.col("trial").is_null()), "task"), *sides]


def index_of(store: Store, batch: str, stamp: str) -> PairIndex:
    """`stamp` is that of the batch's outcomes."""
    return store.memory.get(
        ("pair index", batch),
        stamp,
        lambda: PairIndex(store, batch, stamp),
        lambda index: 150 * len(index),
    )
