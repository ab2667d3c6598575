"""Find the prompts and outputs of a batch that hold a phrase, whatever its case and spacing."""

from collections.abc import Iterable, Iterator

import polars as pl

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


def texts_containing(store: Store, batch: str, stamp: str, phrase: str) -> pl.DataFrame:
    """The task, trial and candidate of each. A prompt has only a task. `phrase` is folded."""
    if (texts := searched_texts(store, batch, stamp)).is_empty():
        found = [text[:3] for text in _read(store, batch) if phrase in text[3]]
        return pl.DataFrame(found, _OWNER, orient="row")
    return texts.drop("text").filter(texts["text"].str.contains(phrase, literal=True))


def searched_texts(store: Store, batch: str, stamp: str) -> pl.DataFrame:
    """Empty if they are too long to keep."""
    return store.derived.get(_TEXTS, batch, stamp, lambda: _frame(_read(store, batch)))


def _frame(texts: Iterable[_Text]) -> pl.DataFrame:
    kept, size = [], 0
    for text in texts:
        if (size := size + len(text[3])) > KEPT_CHARS:
            return pl.DataFrame()
        kept.append(text)
    return pl.DataFrame(kept, {**_OWNER, "text": pl.String}, orient="row")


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
