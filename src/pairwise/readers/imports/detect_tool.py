"""Tell from each file's first record which tool wrote it, and read it with that tool's module."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.files import CSV, JSON, WORKBOOK, relative, suffix
from pairwise.readers.formats.json_files import json_members, json_values
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports import (
    alpaca_eval,
    fastchat,
    inspect_logs,
    llmbar,
    openai_batch,
    promptfoo,
    swe_bench,
    tau_bench,
)
from pairwise.readers.imports.collected import Gathered, Source
from pairwise.readers.notes import collecting_notes
from pairwise.readers.problems import count, some
from pairwise.records.files.formats import ImportFormat

Kind = tuple[ImportFormat, str]

_TOOLS: dict[ImportFormat, Callable[[Gathered], None]] = {
    "alpaca-eval": alpaca_eval.gather,
    "arena-hard": fastchat.gather,
    "mt-bench": fastchat.gather,
    "promptfoo": promptfoo.gather,
    "inspect": inspect_logs.gather,
    "openai-batch": openai_batch.gather,
    "swe-bench": swe_bench.gather,
    "tau-bench": tau_bench.gather,
    "llmbar": llmbar.gather,
}
_ROWS = ("results", "results.results", "samples")
_KINDS: dict[str, Kind] = {
    "generator_1 generator_2 preference": ("alpaca-eval", "judgments"),
    "instruction output": ("alpaca-eval", "outputs"),
    "model games": ("arena-hard", "judgments"),
    "uid model messages": ("arena-hard", "outputs"),
    "uid prompt": ("arena-hard", "tasks"),
    "model_1 g1_winner": ("mt-bench", "judgments"),
    "question_id model_id choices": ("mt-bench", "outputs"),
    "question_id turns": ("mt-bench", "tasks"),
    "eval version": ("inspect", "log"),
    "results.results": ("promptfoo", "log"),
    "version results": ("promptfoo", "log"),
    "prompt success testIdx": ("promptfoo", "rows"),
    "custom_id body": ("openai-batch", "tasks"),
    "custom_id response": ("openai-batch", "outputs"),
    "custom_id error": ("openai-batch", "outputs"),
    "instance_id model_patch": ("swe-bench", "outputs"),
    "instance_id problem_statement": ("swe-bench", "tasks"),
    "resolved_ids": ("swe-bench", "results"),
    "resolved": ("swe-bench", "results"),
    "task_id traj reward": ("tau-bench", "outputs"),
    "input output_1 output_2 label results": ("llmbar", "runs"),
    "input output_1 output_2 label": ("llmbar", "labels"),
}
"""By the keys that a first record has. The first match counts."""
_KEYED_BY_ID: dict[str, Kind] = {
    "model_patch": ("swe-bench", "outputs"),
    "resolved": ("swe-bench", "results"),
    "resolved_submissions": ("swe-bench", "submissions"),
}


def gather(paths: Sequence[Path], format: ImportFormat | None) -> Gathered:
    gathered = Gathered(*_find_sources(paths, format))
    with collecting_notes(_shared_folder(paths)) as notes:
        _TOOLS[gathered.sources[0].format](gathered)
    gathered.notes += notes
    judged = gathered.files("judgments")
    gathered.unread += (source.shown for source in judged)
    names = (source.path.name for source in judged)
    gathered.tally("Left out {} of judgments, which `pairwise rank` reads", "file", *names)
    return gathered


def _find_sources(
    paths: Sequence[Path], wanted: ImportFormat | None
) -> tuple[list[Source], list[str], list[str]]:
    """The files of one tool among these files and folders, the rest, and notes on the rest."""
    if not paths:
        raise InputError("There is nothing to import.\nName a file or a folder.")
    root = _shared_folder(paths)
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    sources, others = [], defaultdict(list)
    for file in files.values():
        shown = relative(file, root)
        try:
            kind = _kind(file)
        except InputError as error:
            if file in paths:
                raise
            others[f"that cannot be read: {str(error).splitlines()[0].rstrip('.')}"].append(shown)
            continue
        if kind and wanted in (None, kind[0]):
            sources.append(Source(file, shown, *kind))
        elif kind:
            others[f"of {kind[0]}"].append(shown)
        elif file in paths:
            raise _unknown(str(file))
        else:
            others["that no import reads"].append(shown)
    notes = [
        f"Left out {count(len(of), 'file')} {why} ({_names(of)})." for why, of in others.items()
    ]
    if not sources:
        raise _unknown(some(list(map(str, paths))), *notes)
    if len(formats := {source.format: source.shown for source in reversed(sources)}) > 1:
        found = " and ".join(f"{format} ({shown})" for format, shown in sorted(formats.items()))
        raise InputError(f"These are results of {found}.\nChoose one with --format.")
    return sources, [shown for of in others.values() for shown in of], notes


def _shared_folder(paths: Sequence[Path]) -> Path:
    folders = [(path if path.is_dir() else path.parent).absolute() for path in paths]
    return Path(os.path.commonpath([os.path.normpath(folder) for folder in folders] or ["."]))


def _names(shown: Sequence[str]) -> str:
    return some(dict.fromkeys(path.rpartition("/")[2] for path in shown), 6)


def _files_in(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.\nCheck the path.")
    if not path.is_dir():
        yield path
        return
    found: list[Path] = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if name[0] != "." and name != "node_modules"]
        found += (Path(folder, name) for name in names if name[0] != ".")
        if len(found) > limits.FOLDER_FILES:
            raise InputError(
                f"{path} is over the limit of {limits.FOLDER_FILES:,} files.\n"
                "Name the files or folders that hold the results."
            )
    yield from sorted(found)


def _kind(path: Path) -> Kind | None:
    if path.suffix.lower() == ".eval":
        return "inspect", "archive"
    head = _head(path)
    kind = next((kind for keys, kind in _KINDS.items() if head.keys() >= set(keys.split())), None)
    match kind, head, next(iter(head.values()), None):
        # Early Arena-Hard differs from MT-Bench only in that a turn is an object.
        case ("mt-bench", role), {"turns": [dict(), *_]} | {
            "choices": [{"turns": [dict(), *_]}, *_]
        }, _:
            return "arena-hard", role
        case None, _, dict(entry):
            return next((kind for key, kind in _KEYED_BY_ID.items() if key in entry), None)
    return kind


def _head(path: Path) -> dict[str, Any]:
    """The first record; of a log, what comes before its rows."""
    if suffix(path) in (*CSV, *WORKBOOK, ".parquet") and suffix(path) != ".txt":
        expected = {key for keys in _KINDS for key in keys.split()}
        return next((row.values for row in read_rows(path, expected)), {})
    if suffix(path) not in JSON:
        return {}
    head = {}
    for key, _, value in json_members(path, _ROWS):
        head[key] = value
        if key in _ROWS and not head.keys().isdisjoint(("version", "results.results")):
            break
    first = head or next((value for _, value in json_values(path)), {})
    return first if isinstance(first, dict) else {}


def _unknown(place: str, *notes: str) -> InputError:
    return InputError(
        " ".join([f"{place} holds no results that pairwise can import.", *notes])
        + "\nIt takes those of AlpacaEval, Arena-Hard, MT-Bench, promptfoo, Inspect, OpenAI "
        "batches, SWE-bench, tau-bench and LLMBar. Other tables need no import: name them in a "
        "tournament file (`pairwise init`), or give them to `pairwise rank`."
    )
