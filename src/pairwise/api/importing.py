"""Turn another tool's results into a tournament."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from pairwise.errors import InputError
from pairwise.readers.formats.files import as_paths
from pairwise.readers.imports.candidates import candidates_of
from pairwise.readers.imports.collected import Run
from pairwise.readers.imports.detect_tool import gather
from pairwise.readers.inputs.outputs import read_outputs
from pairwise.readers.inputs.tasks import read_tasks
from pairwise.readers.inputs.tournament import model_settings, read_tournament
from pairwise.records.files.formats import ImportFormat
from pairwise.records.files.import_export import CheckCount, Imported, ImportedCandidate
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.settings.candidates import RecordedCandidate
from pairwise.writers.imported_tournament import tournament_text
from pairwise.writers.new_files import file_stem, new_files
from pairwise.writers.table_files import write_jsonl

File = str | os.PathLike[str]
Rows = Iterable[dict[str, Any]]


def import_results(
    sources: File | Sequence[File],
    to: File = "imported",
    *,
    format: ImportFormat | None = None,
    judge: str | None = None,
    candidates: Sequence[str] = (),
    base_url: str | None = None,
) -> Imported:
    """Write a tournament into the folder `to`, from the results in some files or folders.

    `format` chooses a tool where they hold several. `judge` and each of `candidates`, which are
    more models for pairwise to run, are written PROVIDER:MODEL. `base_url` is the server of those
    with the provider `openai`. Overwrites nothing.
    """
    if format not in (None, *get_args(ImportFormat)):
        raise InputError(
            f'`format` is "{format}".\nUse one of: {", ".join(get_args(ImportFormat))}.'
        )
    judged_by = model_settings(judge, base_url) if judge else None
    live = [{"name": spec, **model_settings(spec, base_url)} for spec in dict.fromkeys(candidates)]
    if base_url and not any("base_url" in model for model in (judged_by or {}, *live)):
        raise InputError("--base-url is the server of no model.\nAdd --judge openai:MODEL.")
    gathered = gather(as_paths(sources, "a file or folder of results"), format)
    folder, format = Path(to), gathered.sources[0].format
    runs = candidates_of(gathered, len(live))
    if not (gathered.tasks or gathered.tables):
        raise InputError(" ".join(["There is no task to import.", *gathered.all_notes()]))

    tables: dict[str, Rows] = dict(gathered.tables)
    if gathered.tasks:
        tables["tasks"] = map(_task_row, gathered.tasks.values())
    tables |= {f"outputs-{run.name}": map(_output_row, run.outputs.values()) for run in runs}
    files = _file_names(tables)
    recorded = [
        RecordedCandidate(name=run.name, outputs=files[f"outputs-{run.name}"], missing=run.missing)
        for run in runs
    ]
    tournament = folder / "tournament.yaml" if gathered.tasks else None
    ready = len(recorded) + len(live) > 1 and tournament is not None
    notes, counts = gathered.all_notes(), []
    paths = {table: folder / name for table, name in files.items()}
    with new_files(folder, filter(None, [tournament, *paths.values()])):
        rows = {paths[name]: write_jsonl(paths[name], tables[name]) for name in files}
        if tournament:
            text = tournament_text(format, recorded, live, judged_by)
            tournament.write_text(text, encoding="utf-8")
            # Read back, so that the counts are those that a run will find.
            tasks = read_tasks(files["tasks"], folder)
            for run, candidate in zip(runs, recorded, strict=True):
                outputs, more = read_outputs(candidate, tasks, folder)
                counts.append(_counted(run, outputs))
                notes += more
        if tournament and ready:
            read_tournament(tournament)
    return Imported(
        format=format,
        tournament=tournament,
        ready=ready,
        tasks=len(gathered.tasks),
        references=sum(task.reference is not None for task in gathered.tasks.values()),
        candidates=tuple(counts),
        files=rows,
        unread=tuple(gathered.unread),
        notes=tuple(notes),
    )


def _file_names(tables: Iterable[str]) -> dict[str, str]:
    """Distinct even where the file system ignores letter case."""
    taken: Counter[str] = Counter()
    names = {}
    for table in tables:
        taken[stem := file_stem(table.lower(), 80)] += 1
        names[table] = f"{stem}+{taken[stem]}.jsonl" if taken[stem] > 1 else f"{stem}.jsonl"
    return names


def _task_row(task: Task) -> dict[str, Any]:
    row = task.model_dump(include={"id", "reference", "tags"}, exclude_defaults=True)
    return row | ({"messages": task.turns} if task.turns else {"prompt": task.prompt})


def _output_row(output: Output) -> dict[str, Any]:
    row = output.model_dump(exclude_defaults=True, exclude={"text"})
    return row if output.diff is not None else row | {"output": output.text}


def _counted(run: Run, outputs: Sequence[Output]) -> ImportedCandidate:
    given = [output for output in outputs if output.crash is None]
    results = Counter(item for output in outputs for item in output.checks.items())
    return ImportedCandidate(
        name=run.name,
        sources=tuple(source.shown for source in run.sources),
        outputs=len(given),
        empty=sum(not (o.diff or o.messages or o.text.strip()) for o in given),
        errors=len(run.errors),
        mean_chars=round(fmean(len(o.text) + len(o.diff or "") for o in given), 1),
        checks={
            name: CheckCount(passed=results[name, True], failed=results[name, False])
            for name, _ in results
        },
    )
