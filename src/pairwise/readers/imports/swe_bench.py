"""SWE-bench's tasks, predictions and results. Gold patches, tests and hints are never read."""

import re
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered, Run, Source
from pairwise.readers.inputs.swe_bench_results import submissions_in, with_results
from pairwise.readers.problems import some
from pairwise.records.settings.candidates import RecordedCandidate

_COLUMNS = ("instance_id", "model_patch", "model_name_or_path")
_NAMELESS = ("all_preds", "preds", "predictions", "output")


def gather(gathered: Gathered) -> None:
    gathered.read_task_files("the dataset, which holds each `problem_statement`")
    found: list[tuple[Run, tuple[Source, str | None] | None]] = []
    for source in gathered.need("outputs", "a file of predictions"):
        # Not `model_name_or_path`, which different agents on one model share.
        folder = source.path.absolute().parent.name
        run = gathered.run(folder if source.stem in _NAMELESS else None, source)
        run.missing, model = "lose", ""
        for row in read_rows(source.path, _COLUMNS):
            task = row.label("instance_id") or row.label("key") or ""
            patch = row.text("model_patch") or ""
            run.add(row.place, task_id=task, diff=patch if patch.strip() else "")
            model = row.label("model_name_or_path") or ""
        found.append((run, _results_of(run, model, gathered)))

    used = [results[0] for _, results in found if results]
    unused = [file.shown for file in gathered.files("results", "submissions") if file not in used]
    gathered.tally("Left out {} of results that belong to no predictions", "file", *unused)
    gathered.unread += unused
    own = [results[0].shown for _, results in found if results and not results[1]]
    if shared := [shown for shown in own if own.count(shown) > 1]:
        raise InputError(
            f"{shared[0]} could be the results of several files of predictions.\n"
            "Put each run's predictions and results in a folder of their own."
        )
    if used and (untested := [run.sources[0].shown for run, results in found if not results]):
        raise InputError(
            f"{some(untested)} has no results while others do, so it could never fail a test.\n"
            "Put each run's predictions and results in a folder of their own, or leave out all "
            "results to compare patches by the judge alone."
        )
    for run, results in found:
        if results:
            _add_results(run, *results, gathered)


def _results_of(run: Run, model: str, gathered: Gathered) -> tuple[Source, str | None] | None:
    """The file, and the run's name in it where it covers many."""
    folder = _folder(run.sources[0])
    files = gathered.files("results")
    beside = [file for file in files if _folder(file) in (folder, folder / "results")]
    # The harness names its report MODEL.RUN_ID.json.
    named = [file for file in files if file.stem.rpartition(".")[0] == model.replace("/", "__")]
    alone = sum(_folder(other) == folder for other in gathered.files("outputs")) == 1
    for matches in beside if alone else [], named if model else []:
        if len(matches) > 1:
            raise InputError(
                f"{run.sources[0].path} has several results "
                f"({some([match.shown for match in matches])}).\nName only the one that you mean."
            )
        if matches:
            return matches[0], None
    for file in gathered.files("submissions"):
        for name in submissions_in(file.path):
            if _letters(name) == _letters(run.name):
                return file, name
    return None


def _add_results(run: Run, results: Source, name: str | None, gathered: Gathered) -> None:
    candidate = RecordedCandidate(
        name=run.name, outputs=str(run.sources[0].path), results_name=name
    )
    outputs, notes = with_results((*run.outputs.values(),), results.path, candidate, gathered.tasks)
    run.outputs = {(output.task_id, 0): output for output in outputs}
    gathered.notes += (f"{results.shown}: {note}" for note in notes)


def _folder(source: Source) -> Path:
    return source.path.resolve().parent


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
