"""Outcomes as arrays of numbers, ordered so that everything after is a pass over blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from pairwise.errors import InputError
from pairwise.ranking.factorise import factorise, number
from pairwise.ranking.intervals import Bools, Floats, Ints
from pairwise.ranking.text_features import FEATURES
from pairwise.records.settings.tournament import MAX_CANDIDATES

# A block's temporary arrays stay in the processor's cache, which keeps time linear in the rows.
BLOCK_ROWS = 1 << 17


class Labels(NamedTuple):
    """What is known of people's view of each outcome."""

    human: Floats
    """People's score, where the pair was drawn at random and labelled. NaN elsewhere."""
    judged: Bools
    """False where verifiers decided, which no label changes."""
    aimed: Bools
    """The pair was drawn from among its two candidates' pairs, and not from among all."""
    row: Ints
    """The outcome's row in the frame that it came from."""


@dataclass(frozen=True)
class Outcomes:
    """One row per outcome, with `first < second`, sorted by task and then by pair."""

    candidates: int
    task: Ints
    first: Ints
    second: Ints
    score: Floats
    """For `first`."""
    differences: dict[str, Floats]
    """By feature: `first`'s minus `second`'s, and NaN where either is unknown."""
    labels: Labels | None = None
    risk_share: float = 1
    """Under 1 where these outcomes are one of several looks at a batch."""

    @classmethod
    def arrange(
        cls,
        candidates: int,
        task: Ints,
        left: Ints,
        right: Ints,
        score: Floats,
        differences: dict[str, Floats] | None = None,
        labels: Labels | None = None,
    ) -> Self:
        """Orient and sort rows whose tasks and candidates are numbered from zero."""
        left, right = left.astype(np.int16, copy=False), right.astype(np.int16, copy=False)
        swapped = left > right
        bits = candidates.bit_length()
        key = task.astype(np.int64)
        for side in np.minimum(left, right), np.maximum(left, right):
            key <<= bits
            key |= side
        order = _sort(key)
        # Reading the columns back from the sorted key is faster than fetching them row by row.
        second = key.astype(np.int16) & (1 << bits) - 1
        key >>= bits
        first = key.astype(np.int16) & (1 << bits) - 1
        key >>= bits
        oriented = swapped - score
        if labels:
            labels = labels._replace(human=np.abs(swapped - labels.human))
            labels = Labels._make(column.take(order) for column in labels)
        return cls(
            candidates,
            key,
            first,
            second,
            np.abs(oriented, out=oriented).take(order),
            {
                feature: np.where(swapped, -difference, difference).take(order)
                for feature, difference in (differences or {}).items()
            },
            labels,
        )

    def __len__(self) -> int:
        return len(self.score)

    @property
    def tasks(self) -> int:
        return int(np.count_nonzero(self.task[1:] != self.task[:-1])) + 1

    def blocks(self) -> Iterator[slice]:
        """Runs of rows that never split a task."""
        size = max(BLOCK_ROWS, self.candidates**2)
        starts = np.unique(np.searchsorted(self.task, self.task[::size]))
        return (slice(start, end) for start, end in pairwise([*starts, len(self)]))

    def pair(self, rows: slice) -> Ints:
        """Each row's position in a flattened candidates-by-candidates matrix."""
        return self.first[rows].astype(np.intp) * self.candidates + self.second[rows]


def encode(frame: pl.DataFrame, risk_share: float = 1) -> tuple[list[str], Outcomes]:
    """The candidates' names, and the outcomes with each name replaced by its index."""
    names, left, right = _number_candidates(frame)
    score = frame["score"].cast(pl.Float64).to_numpy()
    if (left == right).any() or not ((score >= 0) & (score <= 1)).all():
        raise ValueError("an outcome needs two different candidates and a score from 0 to 1")
    differences = {
        feature: (frame[f"left_{feature}"].cast(pl.Float64) - frame[f"right_{feature}"]).to_numpy()
        for feature in FEATURES
        if {f"left_{feature}", f"right_{feature}"} <= set(frame.columns)
    }
    task, labels = number_tasks(frame), _labels(frame)
    outcomes = Outcomes.arrange(len(names), task, left, right, score, differences, labels)
    return names, replace(outcomes, risk_share=risk_share)


def _labels(frame: pl.DataFrame) -> Labels | None:
    if "human" not in frame.columns:
        return None
    judged, aimed = (
        frame[name].to_numpy() if name in frame.columns else np.full(len(frame), default)
        for name, default in (("judged", True), ("aimed", False))
    )
    return Labels(frame["human"].cast(pl.Float64).to_numpy(), judged, aimed, np.arange(len(frame)))


def number_tasks(frame: pl.DataFrame) -> Ints:
    """A number for each row's task. A row without one is a task of its own."""
    if "task" not in frame.columns:
        return np.arange(len(frame))
    numbers = number(frame["task"])
    if frame["task"].has_nulls():
        alone = frame["task"].is_null().to_numpy()
        numbers[alone] = numbers.max() + 1 + np.arange(np.count_nonzero(alone))
    return numbers


def _number_candidates(frame: pl.DataFrame) -> tuple[list[str], Ints, Ints]:
    """Numbered by name, so that the order of rows cannot change a result."""
    (lefts, left), (rights, right) = _factorise_side(frame["left"]), _factorise_side(frame["right"])
    names = pl.concat([lefts, rights]).unique().sort()
    if len(names) > MAX_CANDIDATES:
        raise InputError(
            f"The comparisons name {len(names):,} candidates, and the limit is {MAX_CANDIDATES:,}."
            "\nCheck that the two candidate columns hold names, not outputs or ids."
        )
    of_left, of_right = (names.search_sorted(s).cast(pl.Int16).to_numpy() for s in (lefts, rights))
    return names.to_list(), of_left[left], of_right[right]


def _factorise_side(side: pl.Series) -> tuple[pl.Series, Ints]:
    if side.has_nulls():
        raise ValueError(f"an outcome has no `{side.name}` candidate")
    if not isinstance(side.dtype, pl.Categorical):
        return factorise(side.cast(pl.String))
    codes = side.to_physical().to_numpy()
    used = np.zeros(codes.max() + 1, dtype=bool)
    used[codes] = True
    position = (np.cumsum(used) - 1).astype(np.int32)
    return side.dtype.categories.to_series().gather(np.flatnonzero(used)), position[codes]


def _sort(key: Ints) -> Ints:
    """Sort in place, and return the order. Keys that carry their row sort faster than `argsort`."""
    bits = len(key).bit_length()
    if int(key.max()).bit_length() + bits > 63:
        order = np.argsort(key)
        key[:] = key[order]
        return order
    key <<= bits
    key |= np.arange(len(key), dtype=np.uint32)
    key.sort()
    order = key & (1 << bits) - 1
    key >>= bits
    return order
