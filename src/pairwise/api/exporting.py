"""Write a batch as tables."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from pairwise.errors import InputError
from pairwise.records.files.formats import ExportFormat, ExportTable
from pairwise.records.files.import_export import Exported
from pairwise.records.results.batch import Result
from pairwise.report.export_tables import RANKED, Tables
from pairwise.review.current_result import result_of
from pairwise.store.store import StoreRef, open_store
from pairwise.writers.new_files import file_stem, new_files
from pairwise.writers.table_files import write_table


def export(
    batch: str,
    to: str | os.PathLike[str] | None = None,
    *,
    format: ExportFormat = "csv",
    tables: Sequence[str] | None = None,
    store: StoreRef = None,
) -> Exported:
    """Write a file for each table into the folder `to`, which defaults to the batch's id.

    The tables are rankings, outcomes, verdicts, labels, battles, evalica and tasks. A batch that
    has no ranking withholds the first and the last three. Overwrites nothing.
    """
    asked = [tables] if isinstance(tables, str) else tables or get_args(ExportTable)
    for what, given, kind in ("format", [format], ExportFormat), ("table", asked, ExportTable):
        if unknown := [name for name in given if name not in get_args(kind)]:
            raise InputError(
                f'There is no {what} "{unknown[0]}".\nUse one of: {", ".join(get_args(kind))}.'
            )
    names: list[ExportTable] = [name for name in get_args(ExportTable) if name in asked]
    with open_store(store) as opened:
        result = result_of(opened, batch)
        withheld = tuple(name for name in names if name in RANKED and result.rankings is None)
        folder = Path(file_stem(result.batch, 200) if to is None else to)
        paths = {name: folder / f"{name}.{format}" for name in names if name not in withheld}
        source, files = Tables(opened, result), {}
        if paths:
            with new_files(folder, paths.values()):
                files = {path: write_table(path, source[name]) for name, path in paths.items()}
    return Exported(
        batch=result.batch,
        status=result.status,
        files=files,
        withheld=withheld,
        notes=(*result.notices, *_notes(result, withheld)),
    )


def _notes(result: Result, withheld: Sequence[str]) -> Iterator[str]:
    if result.rankings is None:
        left_out = f" Left out: {', '.join(withheld)}." * bool(withheld)
        yield f"Batch {result.batch} is {result.status}, so it publishes no ranking.{left_out}"
    elif result.stopped_early:
        yield (
            "A ranking made again from these outcomes does not allow for the early stop, or for "
            "tasks that were judged only for a tag."
        )
    elif result.rankings.overall.adaptive:
        yield (
            "The adaptive schedule chose its pairs by their results. A ranking made again from "
            "these outcomes does not allow for that, and can name a winner too early."
        )
