"""From uploaded files and an operator's choices to a submission. Nothing is kept on disk."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pairwise.api.importing import import_results
from pairwise.errors import FieldError, InputError
from pairwise.readers.formats.files import WORKBOOK, suffix
from pairwise.readers.inputs.outputs import read_column, read_outputs
from pairwise.readers.inputs.sheet_columns import find_columns
from pairwise.readers.inputs.tasks import TaskSet, read_tasks
from pairwise.readers.inputs.tournament import read_tournament
from pairwise.readers.inputs.uploaded_files import TOO_LARGE as TOO_LARGE
from pairwise.readers.inputs.uploaded_files import Glance, blaming, glance, saved, without_folders
from pairwise.readers.notes import collecting_notes
from pairwise.readers.problems import count, short
from pairwise.records.inputs.tasks import Output, TaskColumns, TaskFile
from pairwise.records.service.submissions import Submission, SubmittedOutput, SubmittedTask
from pairwise.records.service.uploads import MEANINGS, Choices, Upload
from pairwise.records.settings.candidates import ColumnCandidate, OutputColumns, RecordedCandidate

_Candidate = ColumnCandidate | RecordedCandidate


@dataclass
class Reading:
    """As far as reading got. It has a `submission`, or else the `error` that stopped it."""

    choices: Choices
    """With defaults filled in, and without names that the files lack."""
    tables: list[Glance] = field(default_factory=list)
    """The sheet or the tasks, and then the files of outputs."""
    tool: str = ""
    candidates: list[str] = field(default_factory=list)
    """Those that can be chosen."""
    notes: list[str] = field(default_factory=list)
    submission: Submission | None = None
    error: FieldError | None = None


def read_upload(upload: Upload, choices: Choices) -> Reading:
    """An error's field is `files`, `outputs`, `prompt` or one of `Choices`."""
    reading = Reading(choices)
    try:
        _check_counts(upload)
        fields = {"files": upload.files, "outputs": upload.outputs}
        on_disk = saved(fields, nested=upload.kind == "tool")
        with on_disk as root, collecting_notes() as notes, blaming("files", root):
            read = _from_tool if upload.kind == "tool" else _from_tables
            tasks, candidates, base = read(upload, root, reading)
            with blaming("outputs" if upload.kind == "outputs" else "files", root):
                reading.submission = _submission(tasks, candidates, base, reading)
            found = (*notes, *tasks.notes, *reading.notes)
            reading.notes = list(dict.fromkeys(without_folders(note, root) for note in found))
    except FieldError as error:
        reading.error = error
    return reading


def _check_counts(upload: Upload) -> None:
    if not upload.files:
        raise FieldError("files", "Choose a file.")
    if upload.kind != "tool" and len(upload.files) > 1:
        raise FieldError("files", "Choose one file here.")
    if upload.kind == "outputs" and len(upload.outputs) < 2:
        raise FieldError("outputs", "Choose two files or more, one for each candidate.")


def _from_tool(
    upload: Upload, root: Path, reading: Reading
) -> tuple[TaskSet, Sequence[_Candidate], Path]:
    paths, base = [root / "files" / name for name in upload.files], root / "imported"
    for path in paths:
        if suffix(path) in (*WORKBOOK, ".parquet"):
            glance(path)  # For its limits.
    # A folder may hold other files too, which an import then leaves out with a note.
    is_folder = any("/" in name for name in upload.files)
    imported = import_results([root / "files"] if is_folder else paths, base)
    if not (imported.ready and imported.tournament):
        raise InputError(
            f"These results of {imported.format} have "
            f"{count(len(imported.candidates), 'candidate')}, and a ranking needs two.\n"
            "Choose the files of all candidates together, or the folder that holds them."
        )
    tournament = read_tournament(imported.tournament)
    found = {c.name: c for c in tournament.candidates if isinstance(c, RecordedCandidate)}
    reading.tool, reading.notes = imported.format, list(imported.notes)
    chosen = _choose(reading, list(found), list(found), imported.format)
    return read_tasks(tournament.tasks, base), [found[name] for name in chosen], base


def _from_tables(
    upload: Upload, root: Path, reading: Reading
) -> tuple[TaskSet, Sequence[_Candidate], Path]:
    path = root / "files" / next(iter(upload.files))
    tables = [glance(path)]
    with blaming("outputs", root):
        tables += [glance(root / "outputs" / name) for name in upload.outputs]
    reading.tables, present = tables, tables[0].columns
    columns = _columns(path, tables, reading)
    free = [name for name in present if name not in columns.values()]
    if reading.choices.missing not in ("lose", "skip"):
        reading.choices = replace(reading.choices, missing="error")
    # The readers' own message for a gap names a flag, so `_submission` words that one.
    rule: dict[str, Any] = {"missing": reading.choices.missing.replace("error", "skip")}
    candidates: list[_Candidate]
    if upload.kind == "sheet":
        chosen = _choose(reading, present, free if len(free) == 2 else [], _stem(path.name))
        if both := [name for name in chosen if name not in free]:
            raise FieldError("candidates", f'"{short(both[0])}" is also a column of the tasks.')
        candidates = [ColumnCandidate(name=_name(c), column=c, **rule) for c in chosen]
    else:
        rule["columns"] = OutputColumns(output=reading.choices.columns.get("output"))
        files = list(upload.outputs)
        candidates = [
            RecordedCandidate(name=_name(_stem(file)), outputs=file, **rule)
            for file in _choose(reading, files, files, _stem(path.name))
        ]
    if "prompt" not in columns:
        raise FieldError("prompt", "Choose the column that holds the questions.")
    # Every other column is passed as one of outputs, so that none is read for its name alone.
    file = TaskFile(path=path.name, columns=TaskColumns(**columns))
    tasks = read_tasks(file, path.parent, free)
    return tasks, candidates, path.parent if upload.kind == "sheet" else root / "outputs"


def _columns(path: Path, tables: Sequence[Glance], reading: Reading) -> dict[str, str]:
    """The tasks' columns as chosen or, until one for the questions is, by their names."""
    asked = reading.choices.columns
    columns = {m: asked[m] for m in MEANINGS if asked.get(m) in tables[0].columns}
    if "prompt" not in columns:
        with suppress(InputError):
            columns = {m: names[0] for m, names in find_columns(path, (), {}).items()} | columns
    has_output = any(asked.get("output") in table.columns for table in tables[1:])
    output = {"output": asked["output"]} if has_output else {}
    reading.choices = replace(reading.choices, columns=columns | output)
    return columns


def _choose(reading: Reading, offered: list[str], default: list[str], name: str) -> list[str]:
    """The candidates, with the incumbent first."""
    asked, reading.candidates = reading.choices, offered
    chosen = [each for each in offered if each in asked.candidates] or default
    incumbent = asked.incumbent if asked.incumbent in offered else ""
    name = _name(asked.name.strip() or name)
    reading.choices = replace(asked, name=name, candidates=tuple(chosen), incumbent=incumbent)
    if len(chosen) < 2:
        raise FieldError("candidates", "Choose two candidates or more.")
    if incumbent and incumbent not in chosen:
        raise FieldError("incumbent", "Choose one of the ticked candidates.")
    return sorted(chosen, key=lambda each: each != incumbent)


def _submission(
    tasks: TaskSet, candidates: Sequence[_Candidate], base: Path, reading: Reading
) -> Submission:
    submitted = []
    for each in candidates:
        if isinstance(each, ColumnCandidate):
            outputs, notes = read_column(each, tasks, base)
        else:
            outputs, notes = read_outputs(each, tasks, base)
        if not reading.tool:  # An import has noted the same of the tool's own files.
            reading.notes += notes
            _check_gaps(each.name, outputs, tasks, reading.choices)
        rows = [_output(output) for output in outputs if output.crash is None]
        submitted.append({"name": each.name, "outputs": rows, "missing": each.missing})
    body = {
        "name": reading.choices.name,
        "judge": reading.choices.judge,
        "tasks": [
            t.model_dump(include={*SubmittedTask.model_fields}) for t in tasks.chosen.values()
        ],
        "candidates": submitted,
        "incumbent": candidates[0].name,
        "control": "length" if reading.choices.equal_length else None,
        "stop": "when_decided" if reading.choices.stop_early else "at_end",
    }
    try:
        return Submission.model_validate(body)
    except ValidationError as error:
        found = error.errors()[0]
        place = " ".join(str(key + 1 if isinstance(key, int) else key) for key in found["loc"])
        raise InputError(f"In {short(place)}: {found['msg']}.\nCorrect the file.") from None


def _check_gaps(name: str, outputs: Sequence[Output], tasks: TaskSet, choices: Choices) -> None:
    expected = len(tasks.chosen) * len({output.trial for output in outputs})
    if choices.missing == "error" and len(outputs) < expected:
        raise FieldError(
            "missing",
            f'"{name}" lacks {expected - len(outputs):,} of {count(expected, "output")}.\n'
            "Add them to the file, or choose here how they count.",
        )


def _output(output: Output) -> dict[str, Any]:
    return output.model_dump(include={*SubmittedOutput.model_fields}) | {"output": output.text}


def _stem(file: str) -> str:
    return Path(file.removesuffix(".gz")).stem


def _name(text: str) -> str:
    return short(text, 120) or "unnamed"
