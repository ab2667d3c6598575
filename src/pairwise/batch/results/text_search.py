"""Find the prompts and outputs of a batch that hold a phrase, whatever its case and spacing."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pairwise.batch.results.columns import frame_kind
from pairwise.records.inputs.tasks import Output
from pairwise.store.store import Store

KEPT_CHARS = 2**26
"""A batch with more text than this is read from the store for each new search."""

_TEXTS = frame_kind("texts", newest=10)
_OWNER = pl.Schema({"task": pl.String, "trial": pl.Int64, "candidate": pl.String})
_Text = tuple[str, int | None, str | None, str]


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def searched_texts(store: Store, batch: str, stamp: str) -> pl.DataFrame:
    """The task, trial and candidate of each. A prompt has only a task.

    The column `text` is there unless they are too long to keep.
    """
    return store.derived.get(_TEXTS, batch, stamp, lambda: _frame(_read(store, batch)))


def containing(store: Store, batch: str, texts: pl.DataFrame, phrase: str) -> NDArray[np.bool_]:
    """For each row of `searched_texts`. `phrase` is folded."""
    if "text" in texts:
        return texts["text"].str.contains(phrase, literal=True).to_numpy()
    found = {text[:3] for text in _read(store, batch) if phrase in text[3]}
    return np.array([owner in found for owner in texts.iter_rows()], bool)


def _frame(texts: Iterable[_Text]) -> pl.DataFrame:
    owners, kept, size = [], [], 0
    for text in texts:
        owners.append(text[:3])
        if (size := size + len(text[3])) <= KEPT_CHARS:
            kept.append(text[3])
    frame = pl.DataFrame(owners, _OWNER, orient="row")
    return frame if size > KEPT_CHARS else frame.with_columns(text=pl.Series(kept, dtype=pl.String))


def _read(store: Store, batch: str) -> Iterator[_Text]:
    for task in store.batches.tasks(batch):
        yield task.id, None, None, folded(f"{task.id}\0{task.prompt}")
    for stored in store.outputs.of(batch):
        output = stored.output
        yield output.task_id, output.trial, stored.candidate, folded(_text_of(output))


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
