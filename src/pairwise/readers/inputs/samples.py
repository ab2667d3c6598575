"""Single outputs for the review queue, from a table."""

from collections.abc import Iterator
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.inputs.columns import PROMPT, Columns, column
from pairwise.readers.inputs.labels import OUTPUT_COLUMNS
from pairwise.records.base import digest
from pairwise.records.review.queue import (
    Sample,
)


def read_samples(path: Path) -> Iterator[Sample]:
    names = {"id": ("id",), "task": ("task", *PROMPT), "reference": ("reference",)}
    columns = Columns(path, names | OUTPUT_COLUMNS)
    seen: dict[str, Sample] = {}
    for row, found in columns.rows():
        for meaning in "task", "output":
            if meaning not in found:
                raise columns.lacking(row, meaning)
        task, output = (row.text(column(found, meaning)) or "" for meaning in ("task", "output"))
        name = row.label(column(found, "id")) or digest(task, output)[:12]
        reference = row.text(column(found, "reference")) or None
        sample = Sample(id=name, task=task, output=output, reference=reference)
        if not task.strip():
            raise InputError(f"{row.place} has no task.\nFill it in, or remove the row.")
        if seen.setdefault(name, sample) != sample:
            raise InputError(f'{row.place}: another row has the id "{name}".\nGive each its own.')
        yield sample
