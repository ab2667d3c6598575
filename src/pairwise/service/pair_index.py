"""A batch's pairs as columns in memory, so that any mix of filters is counted and paged at once.

An index is built from the store when it is first needed, and again after the batch's next stop.
"""

import sys
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.calls import PairId
from pairwise.records.results.pair_search import PairFilter
from pairwise.report.wording import short
from pairwise.store.store import Store

KEPT_BATCHES = 6
_KEPT_CHARS = 2**26
"""A batch with more text than this is read from the store for each new search."""
_PROMPT_CHARS = 200

Mask = NDArray[np.bool_]
_Owner = tuple[str, int, str] | str
"""Whose a text is: an output's task, trial and candidate, or a prompt's task."""


class _Column:
    """Values as small numbers."""

    def __init__(self, values: Iterable[object]) -> None:
        codes: dict[object, int] = {}
        self._rows = np.fromiter((codes.setdefault(v, len(codes)) for v in values), np.int32)
        self._codes = codes

    def among(self, values: Iterable[object]) -> Mask:
        wanted = np.zeros(len(self._codes), bool)
        wanted[[self._codes[value] for value in values if value in self._codes]] = True
        return wanted[self._rows]

    def equals(self, value: object) -> Mask:
        return np.equal(self._rows, self._codes.get(value, -1))


class PairIndex:
    """A row's number is its place in the batch, the clearest outcome first."""

    def __init__(self, store: Store, batch: str) -> None:
        self._store, self._batch = store, batch
        rows = self.outcomes = store.outcomes.clearest_first(batch)
        tasks = store.batches.inputs(batch).tasks
        self.prompts = {task.id: short(task.prompt, _PROMPT_CHARS) for task in tasks}
        self.tags = {task.id: task.tags for task in tasks}
        self.tasks_by_tag = defaultdict(list)
        for task in tasks:
            for tag in task.tags:
                self.tasks_by_tag[tag].append(task.id)
        self._score = np.array([each.score for each in rows], float)  # None becomes NaN.
        self._columns = {
            name: _Column(getattr(each, name) for each in rows)
            for name in ("task", "left", "right", "basis", "flip", "disagreement")
        }
        self._outputs = (
            _Column((each.task, each.trial, each.left) for each in rows),
            _Column((each.task, each.trial, each.right) for each in rows),
        )
        self._texts: list[tuple[_Owner, str]] | None = None
        self._searching = threading.Lock()
        self._containing = lru_cache(maxsize=32)(self._search)

    def matching(self, wanted: PairFilter) -> Mask:
        """All of `wanted` but its label, since labels change while an index lasts."""
        mask = self._sides(wanted)
        for name in "task", "basis", "flip", "disagreement":
            if (value := getattr(wanted, name)) is not None:
                mask &= self._columns[name].equals(value)
        if wanted.tag is not None:
            mask &= self._columns["task"].among(self.tasks_by_tag.get(wanted.tag, ()))
        if phrase := _folded(wanted.search or ""):
            mask &= self._containing(phrase)
        return mask

    def among(self, pairs: Collection[PairId]) -> Mask:
        mask = self._columns["task"].among({pair.task for pair in pairs})
        rows = np.flatnonzero(mask)
        mask[rows] = [self.outcomes[row].pair in pairs for row in rows]
        return mask

    def _sides(self, wanted: PairFilter) -> Mask:
        mask = np.zeros(len(self.outcomes), bool)
        for own, other, score in ("left", "right", self._score), ("right", "left", 1 - self._score):
            side = np.ones_like(mask)
            for column, name in (own, wanted.candidate), (other, wanted.opponent):
                if name is not None:
                    side &= self._columns[column].equals(name)
            if wanted.result:
                side &= np.sign(score - 0.5) == {"won": 1, "tied": 0, "lost": -1}[wanted.result]
            mask |= side
        return mask

    def _search(self, phrase: str) -> Mask:
        with self._searching:  # So that the texts are read once.
            found = [owner for owner, text in self._texts or self._read_texts() if phrase in text]
        left, right = self._outputs
        return self._columns["task"].among(found) | left.among(found) | right.among(found)

    def _read_texts(self) -> Iterator[tuple[_Owner, str]]:
        def every() -> Iterator[tuple[_Owner, str]]:
            for task in self._store.batches.inputs(self._batch).tasks:
                yield task.id, _folded(f"{task.id}\0{task.prompt}")
            for stored in self._store.outputs.of(self._batch):
                output = stored.output
                owner = sys.intern(output.task_id), output.trial, stored.candidate
                yield owner, _folded(_text_of(output))

        kept, size = [], 0
        for entry in every():
            yield entry
            if (size := size + len(entry[1])) <= _KEPT_CHARS:
                kept.append(entry)
        self._texts = kept if size <= _KEPT_CHARS else None


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _text_of(output: Output) -> str:
    def strings(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from () if key in ("role", "type") else strings(item)
        elif isinstance(value, list | tuple):
            for item in value:
                yield from strings(item)

    return "\0".join(strings((output.text, output.diff, output.messages)))


class _Slot:
    """The place of one batch's index. Those who ask while it is being built wait for it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.built: tuple[object, PairIndex] | None = None


@lru_cache(maxsize=KEPT_BATCHES)
def _slot(store: Store, batch: str) -> _Slot:
    return _Slot()


def index_of(store: Store, batch: str) -> PairIndex:
    slot, stamp = _slot(store, batch), store.outcomes.stamp(batch)
    with slot.lock:
        if slot.built is None or slot.built[0] != stamp:
            slot.built = stamp, PairIndex(store, batch)
        return slot.built[1]
