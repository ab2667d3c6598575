"""The tasks file."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label, as_text, is_blank, near_duplicates, normalise
from pairwise.readers.formats.files import relative
from pairwise.readers.formats.memory import Frame
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.columns import (
    CONVERSATIONS,
    PROMPT,
    TASK_ID,
    Columns,
    Found,
    column,
    no_column,
)
from pairwise.readers.inputs.conversations import by_turn, list_in, listed, prompt_of
from pairwise.readers.problems import Problems, short
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Task, TaskFile

USUAL = {
    "id": ("id", *(name for name in TASK_ID if name != "id")),
    "prompt": PROMPT,
    # Not `answer` or `output`: a candidate's outputs file can serve as the tasks file.
    "reference": ("reference", "reference_answer", "expected_output", "ideal"),
    "tags": ("tags",),
    "workspace": ("workspace",),
}
FALLBACK = {"id": ("key",), "prompt": ("text", *CONVERSATIONS), "tags": ("tag", "category")}


@dataclass(frozen=True)
class TaskSet:
    """A tasks file, as outputs are matched against it."""

    path: Path
    chosen: dict[str, Task]
    """The tasks that run, by id."""
    places: dict[str, str]
    """Where each task of the file is, chosen or not."""
    by_prompt: dict[str, list[str]]
    """The ids under each `prompt_key`."""
    has_ids: bool
    subset: bool
    notes: tuple[str, ...]
    cells: list[tuple[str, Row]]
    """Of each row, the task's id, and the trial and candidates' columns, if the table has such."""


def read_tasks(
    spec: str | TaskFile, base: Path, outputs: Collection[str] = (), frame: Frame | None = None
) -> TaskSet:
    """`outputs` are the columns that hold candidates' outputs. `frame` stands in for the file."""
    taken = [normalise(name) for name in outputs]
    file = TaskFile(path=spec) if isinstance(spec, str) else spec
    columns = Columns(
        base / file.path,
        USUAL,
        fallback=FALLBACK,
        mapped=file.columns.model_dump(exclude_none=True),
        setting=f"`tasks: {{path: {file.path}, ...}}`",
        shown=relative(base / file.path, base),
        taken=taken,
    )
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    cells: list[tuple[str, Row]] = []
    present: dict[str, object] = {}
    has_ids = False
    with Problems() as problems:
        for row, found in columns.rows(frame):
            if "prompt" not in found and tau_bench_instruction(row) is None:
                if row.values.get("traj") == []:  # A trial that broke; its others hold the task.
                    continue
                raise columns.lacking(row, "prompt")
            if places and not has_ids and "id" in found:
                raise _no_id(next(iter(places.values())))
            has_ids = has_ids or "id" in found
            with problems.noting():
                task = _task(row, found, columns, needs_id=has_ids)
                # A file of outputs repeats each task once a trial.
                if task.id in tasks and not ("trial" in row.values and task == tasks[task.id]):
                    raise _repeated(task, row, places[task.id], has_ids)
                tasks[task.id] = task
                places.setdefault(task.id, row.place)
                if taken:
                    present |= row.values
                    kept = {name: row.values.get(name) for name in ("trial", *taken)}
                    cells.append((task.id, Row(row.path, row.line, kept)))
    if not tasks:
        raise InputError(
            f"{columns.path} has no tasks.\nAdd a row for each, with `id` and `prompt`."
        )
    if absent := [name for name in outputs if normalise(name) not in present]:
        raise InputError(no_column(columns.path, absent[0], present))
    by_prompt: dict[str, list[str]] = {}
    for task in tasks.values():
        by_prompt.setdefault(prompt_key(task.prompt), []).append(task.id)
    for alike in near_duplicates(tag for task in tasks.values() for tag in task.tags):
        columns.note(f"the tags {alike} are spelled almost alike, but are counted apart")
    notes = list(columns.notes)
    if file.sample is not None and file.sample < len(tasks):
        notes.append(f"{columns.shown}: a sample of {file.sample:,} of {len(tasks):,} tasks.")
        drawn = set(sorted(tasks, key=digest)[: file.sample])
        tasks = {id: task for id, task in tasks.items() if id in drawn}
    return TaskSet(columns.path, tasks, places, by_prompt, has_ids, file.subset, (*notes,), cells)


def prompt_key(prompt: str) -> str:
    """What two copies of a prompt share, after trips through editors and spreadsheets."""
    return digest(unicodedata.normalize("NFC", prompt).replace("\r\n", "\n").strip())


def _task(row: Row, found: Found, columns: Columns, needs_id: bool) -> Task:
    prompt, turns = prompt_of(row, found.get("prompt", ()))
    prompt = prompt or tau_bench_instruction(row) or ""
    if is_blank(prompt):
        raise InputError(f"{row.place}: the prompt is empty.\nWrite one, or remove the row.")
    while turns and turns[-1].role == "assistant":
        turns.pop()
        columns.note("an assistant's turn at the end of a task is an answer, and is left out")
    id = row.label(column(found, "id"))
    if id is None and needs_id:
        raise _no_id(row.place)
    reference = column(found, "reference")
    fields = {
        "id": id or prompt_key(prompt)[:12],
        "prompt": prompt,
        "turns": turns if len(turns) > 1 else None,
        "reference": _reference(row.values.get(reference or ""), len(turns)),
        "tags": _tags(row, column(found, "tags")),
        "workspace": row.label(column(found, "workspace")),
    }
    return Task.model_validate({name: value for name, value in fields.items() if value})


def tau_bench_instruction(row: Row) -> str | None:
    """What the simulated customer wants. The rest of `info` holds the expected actions."""
    value: Any = row.values
    for key in "info", "task", "instruction":
        value = value.get(key) if isinstance(value, dict) else None
    return as_text(value) if "traj" in row.values else None


def _reference(value: Any, turns: int) -> str | None:
    if turns > 1 and len(each := listed(value) or []) == turns:  # MT-Bench: one a turn
        value = by_turn(each)
    return None if is_blank(value) else as_text(value)


def _tags(row: Row, name: str | None) -> tuple[str, ...]:
    if (text := row.label(name)) is None:
        return ()
    items = list_in(row, name) if text.startswith('["') or text == "[]" else None
    if isinstance(value := row.values.get(name or ""), list):
        items = value
    if items is None:
        items = [text] if name == "category" else re.split("[,;|]", text)
    return tuple(dict.fromkeys(filter(None, map(as_label, items))))


def _no_id(place: str) -> InputError:
    return InputError(f"{place}: the task has no id.\nGive it one, or remove the row.")


def _repeated(task: Task, row: Row, first: str, has_ids: bool) -> InputError:
    where = first.removeprefix(f"{row.path}, ")
    if has_ids:
        return InputError(
            f'{row.place}: the id "{short(task.id)}" is a duplicate of {where}.\n'
            "Give each task its own id, or remove the repeat."
        )
    return InputError(
        f"{row.place}: the prompt is a duplicate of {where}, and the file has no ids.\n"
        "Remove the repeat, or add an `id` column."
    )
