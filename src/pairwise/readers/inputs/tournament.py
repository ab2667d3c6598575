"""The tournament file, and everything that it names."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.memory import Frame
from pairwise.readers.formats.yaml_files import Document, Keys, read_yaml
from pairwise.readers.inputs.anchors import BUNDLED, read_anchors
from pairwise.readers.inputs.outputs import read_column, read_outputs
from pairwise.readers.inputs.tasks import TaskSet, read_tasks
from pairwise.readers.inputs.validation import KEY_REMEDY, validate
from pairwise.readers.inputs.workspaces import Freezer
from pairwise.readers.notes import collecting_notes
from pairwise.readers.problems import Problems, closest, count, short
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Files, Output, Task
from pairwise.records.settings.candidates import (
    ColumnCandidate,
    FunctionCandidate,
    RecordedCandidate,
)
from pairwise.records.settings.models import Model
from pairwise.records.settings.tournament import Tournament

Place = Callable[[Keys], str]

_TOKEN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{20}")
"""Some providers' keys are valid variable names, but no real name has such a run."""


def read_tournament(path: Path) -> Tournament:
    """The tournament file alone, without the files that it names."""
    document = read_yaml(path)
    tournament = _tournament(document)
    check_key_names(tournament, document.place)
    return tournament


def load_inputs(source: Path | Tournament, frame: Frame | None = None) -> Inputs:
    """Read and check all of a tournament's files.

    Paths are relative to the tournament file, or for a `Tournament` to the working directory.
    There, `frame` may stand in for the file of tasks.
    """
    if isinstance(source, Tournament):
        return _load(source, Path(), dotted, frame)
    document = read_yaml(source)
    tournament = _tournament(document)
    for index, each in enumerate(tournament.candidates):
        if isinstance(each, FunctionCandidate):
            raise InputError(
                f"{document.place(('candidates', index))}: a file cannot hold a `function`.\n"
                "Use a `command`, or pass the function to pairwise.run(table, candidates=[...])."
            )
    return _load(tournament, source.parent, document.place)


def dotted(keys: Keys) -> str:
    """The place of a setting in a tournament that has no file."""
    return f"`{'.'.join(map(str, keys))}`"


def model_settings(spec: str, base_url: str | None = None) -> dict[str, str]:
    """The settings for PROVIDER:MODEL."""
    provider, _, name = spec.partition(":")
    if provider not in ("openai", "anthropic", "local") or not name.strip():
        raise InputError(
            f'"{spec}" is not PROVIDER:MODEL.\n'
            "Write openai:NAME (for any compatible server), anthropic:NAME or local:NAME."
        )
    settings = {"provider": provider, "model": name}
    if base_url and provider == "openai":
        settings["base_url"] = base_url
    validate(Model, settings, lambda _: spec)
    return settings


def _tournament(document: Document) -> Tournament:
    data = document.data()
    if not isinstance(data, dict):
        raise InputError(
            f"{document.path} is not a tournament: it has no `key: value` lines.\n"
            "Run `pairwise init` for one to start from."
        )
    try:
        return validate(Tournament, data, document.place)
    except InputError as error:
        # A rule across keys has no location of its own, but starts by naming the key at fault.
        whole = f"{document.path}: "
        named = re.match(re.escape(whole) + r"[^`\n]*`(\w+)", str(error))
        if named is None or named[1] not in data:
            raise
        place = document.place(_last_repeat(data, named[1]))
        raise InputError(str(error).replace(whole, f"{place}: ", 1)) from None


def _last_repeat(data: dict[str, Any], key: str) -> Keys:
    items = data[key] if isinstance(data[key], list) else []
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    repeats = [index for index, name in enumerate(names) if name and name in names[:index]]
    return (key, repeats[-1]) if repeats else (key,)


def _load(tournament: Tournament, base: Path, place: Place, frame: Frame | None = None) -> Inputs:
    _check_settings(tournament, base, place, has_frame=frame is not None)
    columns = [each.column for each in tournament.candidates if isinstance(each, ColumnCandidate)]
    outputs: dict[str, tuple[Output, ...]] = {}
    with Problems() as problems, collecting_notes(base) as on_files:
        with problems.noting():
            anchors = read_anchors(tournament.anchors, base)
        tasks = read_tasks(tournament.tasks, base, columns, frame)
        notes = list(tasks.notes)
        for candidate in tournament.candidates:
            with problems.noting():
                if isinstance(candidate, RecordedCandidate):
                    outputs[candidate.name], more = read_outputs(candidate, tasks, base)
                elif isinstance(candidate, ColumnCandidate):
                    outputs[candidate.name], more = read_column(candidate, tasks, base)
                else:
                    continue
                notes += more
        freezer = Freezer(base)
        folders, chosen = _freeze(tournament, tasks, freezer, place)
    return Inputs(
        tournament=tournament,
        tasks=chosen,
        outputs=outputs,
        anchors=anchors,
        folders=folders,
        notes=tuple(
            dict.fromkeys([*on_files, *notes, *freezer.notes, *imbalances(tournament, outputs)])
        ),
    )


def check_key_names(tournament: Tournament, place: Place) -> None:
    """Refuse a key that was pasted for its variable's name, before any message repeats it."""
    models: list[tuple[Keys, Any]] = [(("judge",), tournament.judge)]
    models += [(("panel", index), judge) for index, judge in enumerate(tournament.panel)]
    models += [(("candidates", index), each) for index, each in enumerate(tournament.candidates)]
    with Problems() as problems:
        for keys, model in models:
            if _TOKEN.search(getattr(model, "api_key_env", None) or ""):
                where = place((*keys, "api_key_env"))
                problems.add(f"{where}: `api_key_env` looks like a key itself.\n{KEY_REMEDY}")
            if any(map(_TOKEN.search, getattr(model, "headers_env", {}).values())):
                problems.add(
                    f"{place((*keys, 'headers_env'))}: `headers_env` seems to hold a key itself.\n"
                    "Keep the header's value in an environment variable, and give its name."
                )


def _check_settings(tournament: Tournament, base: Path, place: Place, has_frame: bool) -> None:
    """The mistakes that are best shown at their line of the tournament file."""
    with Problems() as problems:
        with problems.noting():
            check_key_names(tournament, place)
        for index, each in enumerate(tournament.candidates):
            if isinstance(each, RecordedCandidate) and each.results_name and not each.results:
                where = place(("candidates", index, "results_name"))
                problems.add(f"{where}: `results_name` has no `results` file.\nAdd its path.")
        for keys, name in _paths(tournament):
            if has_frame and keys[0] == "tasks":
                continue
            if not os.path.exists(base / name):  # noqa: PTH110 (pathlib raises on a long name)
                problems.add(f"{place(keys)}: {_absent(base, name, keys[0] == 'anchors')}")


def _paths(tournament: Tournament) -> Iterator[tuple[Keys, str]]:
    tasks, anchors = tournament.tasks, tournament.anchors
    yield ("tasks", "path"), tasks if isinstance(tasks, str) else tasks.path
    for index, candidate in enumerate(tournament.candidates):
        if isinstance(candidate, RecordedCandidate):
            yield ("candidates", index, "outputs"), candidate.outputs
            if candidate.results is not None:
                yield ("candidates", index, "results"), candidate.results
    for index, name in enumerate([anchors] if isinstance(anchors, str) else anchors):
        if name not in BUNDLED:
            yield ("anchors", index), name


def _absent(base: Path, name: str, is_anchors: bool) -> str:
    path = base / name
    try:
        beside = [other.name for other in path.parent.iterdir()]
    except (OSError, ValueError):
        beside = []
    remedy = f"Paths are relative to {base.resolve()}."
    if meant := closest(path.name, beside + list(BUNDLED) * is_anchors, cutoff=0.8):
        remedy = f"Did you mean {meant}? {remedy}"
    if is_anchors:
        remedy += f" The bundled sets are {', '.join(BUNDLED)}."
    return f"{short(name, 200)} does not exist.\n{remedy}"


def _freeze(
    tournament: Tournament, tasks: TaskSet, freezer: Freezer, place: Place
) -> tuple[dict[str, Files], tuple[Task, ...]]:
    """The frozen folders, and the tasks with the keys of their workspaces."""
    entries: dict[str, Files] = {}
    sections = {"candidates": tournament.candidates, "verifiers": tournament.verifiers}
    for section, items in sections.items():
        for index, item in enumerate(items):
            for number, name in enumerate(getattr(item, "files", ())):
                if name not in entries:
                    entries[name] = freezer.entry(name, place((section, index, "files", number)))
    workspaces: dict[str, Files] = {}
    chosen = []
    for task in tasks.chosen.values():
        key = task.workspace
        while key in entries:  # The same folder has other paths as an entry of `files`.
            key = f"{key}/."
        if key is not None and key not in workspaces:
            workspaces[key] = freezer.workspace(key, tasks.places[task.id])
        chosen.append(task if key == task.workspace else task.model_copy(update={"workspace": key}))
    return entries | workspaces, tuple(chosen)


def imbalances(tournament: Tournament, outputs: dict[str, tuple[Output, ...]]) -> Iterator[str]:
    """Differences between candidates' files that tilt or thin out the comparison."""
    trials = {candidate.name: tournament.trials for candidate in tournament.candidates}
    trials |= {name: 1 + max(output.trial for output in each) for name, each in outputs.items()}
    fewest, most = min(trials, key=trials.__getitem__), max(trials, key=trials.__getitem__)
    if trials[fewest] != trials[most]:
        yield (
            f'"{most}" has {trials[most]} trials a task and "{fewest}" has {trials[fewest]}; '
            "two candidates meet only in the trials that both have."
        )
    checks = {name for each in outputs.values() for output in each for name in output.checks}
    for name, each in outputs.items():
        for check in sorted(checks)[:20]:
            if without := sum(check not in o.checks and o.crash is None for o in each):
                yield (
                    f'"{name}" has no result for the check `{check}` in '
                    f"{count(without, 'output')}, which therefore cannot fail it."
                )
