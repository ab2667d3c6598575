"""SWE-bench's results files, which say whose patches made the tests pass."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label
from pairwise.readers.formats.json_files import json_values
from pairwise.readers.problems import closest, count, some
from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.candidates import RecordedCandidate

_UNTESTED = ("error_ids", "infra_failure_ids", "install_fail", "reset_failed", "no_logs")


def with_results(
    outputs: tuple[Output, ...], path: Path, candidate: RecordedCandidate, tasks: Collection[str]
) -> tuple[tuple[Output, ...], list[str]]:
    """The outputs with the check `resolved`, and notes on the results file."""
    if any(output.trial for output in outputs):
        raise InputError(
            f"{path} has one result a task, but {candidate.outputs} has several trials.\n"
            "Put each trial's result in a `checks` column instead."
        )
    results = _document(path)
    resolved = _resolved(results, path, candidate)
    mentioned = resolved.union(results, *map(_ids, results.values()))
    if resolved and mentioned.isdisjoint(tasks):
        raise InputError(
            f"{path} names none of the tasks; it has {some(sorted(resolved))}.\n"
            f"Use the results of {candidate.outputs}."
        )
    empty = [output.task_id for output in outputs if not (output.diff or output.text.strip())]
    if impossible := [task for task in empty if task in resolved]:
        raise InputError(
            f"{path} lists {count(len(impossible), 'task')} as resolved for which "
            f"{candidate.outputs} has no patch ({some(impossible)}).\n"
            "Check that both come from the same run, and which row `duplicates` keeps."
        )
    untested = set[str]().union(*(_ids(results.get(key)) for key in _UNTESTED)) - resolved
    names = [output.task_id for output in outputs if output.task_id in untested]
    note = f"the harness could not test {count(len(names), 'task')} ({some(names)})"
    checked = tuple(
        output.model_copy(
            update={"checks": output.checks | {"resolved": output.task_id in resolved}}
        )
        for output in outputs
    )
    return checked, [f"{note}; they count as unresolved."] if names else []


def submissions_in(path: Path) -> set[str]:
    """The names in a results file that covers many submissions."""
    return set[str]().union(*_submissions_by_task(_document(path)).values())


def _document(path: Path) -> dict[str, Any]:
    documents = [value for _, value in islice(json_values(path), 2)]
    return documents[0] if len(documents) == 1 and isinstance(documents[0], dict) else {}


def _submissions_by_task(results: dict[str, Any]) -> dict[str, set[str]]:
    entries = ((task, entry) for task, entry in results.items() if isinstance(entry, dict))
    return {task: _ids(entry.get("resolved_submissions")) for task, entry in entries}


def _resolved(results: dict[str, Any], path: Path, candidate: RecordedCandidate) -> set[str]:
    for key in "resolved_ids", "resolved":  # The harness's report, then the leaderboard's.
        if isinstance(results.get(key), list):
            return _ids(results[key])
    entries = {task: entry for task, entry in results.items() if isinstance(entry, dict)}
    if entries and all(isinstance(entry.get("resolved"), bool) for entry in entries.values()):
        return {task for task, entry in entries.items() if entry["resolved"]}
    by_task = _submissions_by_task(results)
    submissions = set[str]().union(*by_task.values())
    if not submissions:
        raise InputError(
            f"{path} is not a SWE-bench results file.\n"
            "It needs a list of instance ids under `resolved` or `resolved_ids`."
        )
    name = candidate.results_name or candidate.name
    if name not in submissions:
        meant = closest(name, submissions, cutoff=0.5)
        raise InputError(
            f'{path} covers {count(len(submissions), "submission")}, none named "{name}".\n'
            f'Set `results_name` on candidate "{candidate.name}" to one of them, '
            f"such as {meant or min(submissions)}."
        )
    return {task for task, names in by_task.items() if name in names}


def _ids(value: Any) -> set[str]:
    return set(filter(None, map(as_label, value))) if isinstance(value, list) else set()
