"""A recorded candidate's outputs, matched to the tasks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import is_blank, normalise
from pairwise.readers.formats.files import WORKBOOK, place_in, relative, suffix
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.columns import Columns, Found, column
from pairwise.readers.inputs.conversations import prompt_of
from pairwise.readers.inputs.output_rows import CONTENT, FALLBACK, USUAL, output_of
from pairwise.readers.inputs.reasoning import without_reasoning
from pairwise.readers.inputs.swe_bench_results import with_results
from pairwise.readers.inputs.tasks import TaskSet, prompt_key
from pairwise.readers.problems import Problems, count, short, some
from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.candidates import ColumnCandidate, RecordedCandidate

_FULL_CELL = 32_767
"""The most characters that Excel holds in a cell."""
_CELL_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#ERROR!", "#SPILL!"}

Slot = tuple[str, int]
"""A task's id and a trial."""


@dataclass
class _Reading:
    """What the rows of one outputs file came to."""

    path: Path
    shown: str
    candidate: RecordedCandidate | ColumnCandidate
    outputs: dict[Slot, Output] = field(default_factory=dict)
    lines: dict[Slot, int] = field(default_factory=dict)
    strangers: dict[str, str] = field(default_factory=dict)
    """Where each task is that the tasks file lacks."""
    nulls: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)
    conflicts: list[tuple[Slot, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def of_patches(self) -> bool:
        return all(output.diff is not None for output in self.outputs.values())

    def note(self, text: str) -> None:
        self.notes.append(f"{self.shown}: {text}.")


def read_outputs(
    candidate: RecordedCandidate, tasks: TaskSet, base: Path
) -> tuple[tuple[Output, ...], list[str]]:
    """The outputs in the order of the tasks, and notes on what was left out or decided."""
    path = base / candidate.outputs
    reading = _read_rows(_Reading(path, relative(path, base), candidate), candidate, tasks)
    with Problems() as problems:
        with problems.noting():
            _settle_strangers(reading, tasks)
        with problems.noting():
            _settle_repeats(reading, candidate)
        if not reading.outputs:
            raise InputError(
                f"{reading.path} has no output for any task of {tasks.path} "
                f"({some(tasks.chosen)}).\nCheck that the two files belong together."
            )
        outputs = _in_order(reading, tasks)
    if candidate.results is not None:
        path = base / candidate.results
        outputs, notes = with_results(outputs, path, candidate, tasks.places)
        reading.notes += [f"{relative(path, base)}: {note}" for note in notes]
    return outputs, reading.notes


def read_column(
    candidate: ColumnCandidate, tasks: TaskSet, base: Path
) -> tuple[tuple[Output, ...], list[str]]:
    """As `read_outputs`, for a column of the tasks' table. There, a blank cell is no output."""
    name = normalise(candidate.column)
    reading = _Reading(tasks.path, f"{relative(tasks.path, base)}, `{short(name)}`", candidate)
    found: Found = {"output": (name,), "trial": ("trial",)}
    with Problems() as problems:
        for task_id, row in tasks.cells:
            if task_id in tasks.chosen and not is_blank(row.values[name]):
                with problems.noting():
                    _keep(reading, output_of(row, found, task_id), row)
        for slot, place in reading.conflicts:
            first = place_in(tasks.path, reading.lines[slot])
            problems.add(
                f"{place} repeats the task and trial of {first}.\nNumber it, or remove it."
            )
    if not reading.outputs:
        raise InputError(
            f"{tasks.path}: every cell of `{short(name)}` is blank.\nName another column."
        )
    return _in_order(reading, tasks), reading.notes


def _in_order(reading: _Reading, tasks: TaskSet) -> tuple[Output, ...]:
    trials = _number_trials(reading)
    _note_defects(reading)
    _settle_missing(reading, tasks, trials)
    slots = ((task, trial) for task in tasks.chosen for trial in range(len(trials)))
    return tuple(reading.outputs[slot] for slot in slots if slot in reading.outputs)


def _read_rows(reading: _Reading, candidate: RecordedCandidate, tasks: TaskSet) -> _Reading:
    columns = Columns(
        reading.path,
        USUAL,
        fallback=FALLBACK,
        optional=("prompt",),
        mapped=candidate.columns.model_dump(exclude_none=True),
        setting=f'`...` on candidate "{candidate.name}"',
        shown=reading.shown,
    )
    with Problems() as problems:
        for row, found in columns.rows():
            if not any(meaning in found for meaning in CONTENT):
                raise columns.lacking(row, "output")
            if "prompt" not in found and "task_id" not in found:
                raise columns.lacking(row, "task_id")
            if "latency" in row.values and not {"seconds", "milliseconds"} & found.keys():
                columns.note(
                    "`latency` has no unit, so it is not read; "
                    "set `columns: {seconds: latency}` or `{milliseconds: latency}`"
                )
            with problems.noting():
                task_id = _task_id(row, found, tasks)
                if task_id not in tasks.places:
                    reading.strangers.setdefault(task_id, row.place)
                elif task_id in tasks.chosen:
                    _keep(reading, output_of(row, found, task_id), row)
    reading.notes += columns.notes
    return reading


def _task_id(row: Row, found: Found, tasks: TaskSet) -> str:
    """The id of the row's task; for a prompt that no task has, that prompt in quotes."""
    id = row.label(column(found, "task_id"))
    prompt = prompt_of(row, found.get("prompt", ()))[0]
    same_prompt = tasks.by_prompt.get(prompt_key(prompt), []) if prompt else []
    if id is not None and (tasks.has_ids or not prompt):
        if same_prompt and id in tasks.places and id not in same_prompt:
            raise InputError(
                f'{row.place} has the id "{short(id)}" but the prompt of task '
                f'"{short(same_prompt[0])}" ({tasks.places[same_prompt[0]]}).\n'
                "Correct the ids, or remove their column to match on prompts."
            )
        return id
    if not prompt:
        raise InputError(f"{row.place} names no task.\nFill in its `task_id`, or remove the row.")
    if len(same_prompt) > 1:
        raise InputError(
            f"{row.place} has no id, and several tasks have its prompt ({some(same_prompt)}).\n"
            "Add a `task_id` column."
        )
    return same_prompt[0] if same_prompt else f'"{prompt}"'


def _keep(reading: _Reading, output: Output | None, row: Row) -> None:
    if output is None:
        reading.nulls.append(row.place)
        return
    slot = output.task_id, output.trial
    if slot not in reading.outputs:
        reading.outputs[slot], reading.lines[slot] = output, row.line
    elif output == reading.outputs[slot]:
        reading.repeats.append(output.task_id)
    else:
        reading.conflicts.append((slot, row.place))
        if (
            isinstance(reading.candidate, RecordedCandidate)
            and reading.candidate.duplicates == "last"
        ):
            reading.outputs[slot] = output


def _settle_strangers(reading: _Reading, tasks: TaskSet) -> None:
    if not reading.strangers:
        return
    these = count(len(reading.strangers), "task")
    if tasks.subset:
        reading.note(f"left out the outputs for {these} that the tasks file lacks")
        return
    remedy = "Correct the ids, or set `tasks: {path: ..., subset: true}` to leave them out."
    if not tasks.has_ids:
        remedy = f"The tasks have no ids, so outputs are matched on their `prompt`. {remedy}"
    elif {id.lstrip("0") for id in reading.strangers} & {id.lstrip("0") for id in tasks.places}:
        remedy = f"Some differ only in leading zeros, which spreadsheets drop. {remedy}"
    elif any(id.removesuffix(".0") in tasks.places for id in reading.strangers):
        remedy = f"Some differ only in `.0`, which pandas adds beside a missing id. {remedy}"
    raise InputError(
        f"{next(iter(reading.strangers.values()))}: there are outputs for {these} that "
        f"{tasks.path} lacks ({some(reading.strangers)}).\n{remedy}"
    )


def _settle_repeats(reading: _Reading, candidate: RecordedCandidate) -> None:
    if reading.repeats:
        rows = count(len(reading.repeats), "identical repeat")
        reading.note(f"left out {rows} ({some(reading.repeats)})")
    if not reading.conflicts:
        return
    ids = dict.fromkeys(task for (task, _), _ in reading.conflicts)
    these = f"different outputs for {count(len(ids), 'task')} ({some(ids)})"
    if (kept := candidate.duplicates) != "error":
        reading.note(f"of {these}, the {kept} counts")
        return
    slot, place = reading.conflicts[0]
    first = place_in(reading.path, reading.lines[slot])
    raise InputError(
        f"{place} is a duplicate of {first}: the file has {these}.\n"
        "Number them in a `trial` column, or set `duplicates: first` or `duplicates: last` on "
        f'candidate "{reading.candidate.name}".'
        + " SWE-bench's harness tests the last."
        * reading.of_patches
    )


def _number_trials(reading: _Reading) -> list[int]:
    """Count from 0, so that trials 1-3 meet another file's 0-2. Returns the file's own numbers."""
    numbers = sorted({trial for _, trial in reading.outputs})
    if len(numbers) > limits.TRIALS:
        raise InputError(
            f"{reading.path} has {len(numbers):,} trial numbers; the limit is {limits.TRIALS}.\n"
            "Number the trials of each task from 0."
        )
    if numbers[-1] != len(numbers) - 1:
        reading.note(f"trials {some(list(map(str, numbers)))} are numbered from 0")
        renumbered = (
            output.model_copy(update={"trial": numbers.index(output.trial)})
            for output in reading.outputs.values()
        )
        reading.outputs = {(output.task_id, output.trial): output for output in renumbered}
    return numbers


def _note_defects(reading: _Reading) -> None:
    in_workbook = suffix(reading.path) in WORKBOOK
    defects: dict[tuple[str, str], Callable[[Output], object]] = {
        ("empty output", ", compared as such"): lambda o: (
            not (o.diff or o.messages or o.text.strip())
        ),
        ("output", " probably cut at a cell's limit"): lambda o: (
            in_workbook and len(o.text) == _FULL_CELL
        ),
        ("output", " with a spreadsheet's error for text"): lambda o: (
            len(o.text) < 9 and o.text in _CELL_ERRORS
        ),
        ("output", " with reasoning before the answer, which the judge will read"): lambda o: (
            len(without_reasoning(o.text)) < len(o.text)
        ),
        ("output", " with no text, and no message whose `role` is `assistant`"): lambda o: (
            o.messages
            and not (
                o.text
                or o.diff
                or any(m.get("role") == "assistant" or "type" in m for m in o.messages)
            )
        ),
    }
    for (noun, defect), has_it in defects.items():
        if ids := [output.task_id for output in reading.outputs.values() if has_it(output)]:
            reading.note(f"{count(len(ids), noun)}{defect} ({some(ids)})")


def _settle_missing(reading: _Reading, tasks: TaskSet, trials: list[int]) -> None:
    slots = [(task, trial) for task in tasks.chosen for trial in range(len(trials))]
    missing = [slot for slot in slots if slot not in reading.outputs]
    if not missing:
        return
    unit = "tasks" if len(trials) == 1 else "trials"
    names = [task if unit == "tasks" else f"{task} trial {trials[n]}" for task, n in missing[:4]]
    these = f"no output for {len(missing):,} of {len(slots):,} {unit} ({some(names)})"
    candidate = reading.candidate
    if isinstance(candidate, ColumnCandidate):
        rows = (tasks.places[task].removeprefix(f"{tasks.path}, ") for task, _ in missing[:4])
        these = f"{len(missing):,} of {len(slots):,} cells are blank ({some(list(rows))})"
        if candidate.missing == "error":
            raise InputError(
                f"{tasks.path}, `{short(candidate.column)}`: {these}.\nFill them in, or set "
                "`missing`: --missing lose counts them as losses, and skip leaves their pairs out."
            )
    if candidate.missing == "error":
        raise InputError(
            f"{reading.path} has {these}; the first is at {tasks.places[missing[0][0]]}."
            + (f" A null output, as at {reading.nulls[0]}, is none." if reading.nulls else "")
            + "\nAdd them, or set `missing: lose` or `missing: skip` on "
            + f'candidate "{candidate.name}".'
            + " SWE-bench counts them as unresolved, as `lose` does." * reading.of_patches
        )
    if candidate.missing == "skip":
        reading.note(f"{these}; they are left out of its pairs")
        return
    reading.note(f"{these}; they count as failed")
    failed = {name: False for output in reading.outputs.values() for name in output.checks}
    for task, trial in missing:
        reading.outputs[task, trial] = Output(
            task_id=task, trial=trial, checks=failed, crash="no output was recorded"
        )
