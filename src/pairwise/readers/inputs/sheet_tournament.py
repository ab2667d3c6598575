"""A tournament without a file: one table, and settings from flags or arguments."""

import copy
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pairwise.errors import InputError
from pairwise.readers.formats.cells import normalise
from pairwise.readers.formats.files import TABLES, as_path, suffix
from pairwise.readers.formats.memory import FRAME, as_frame, is_frame
from pairwise.readers.inputs.sheet_columns import columns_in, describe, find_columns
from pairwise.readers.inputs.tournament import dotted, load_inputs, model_settings
from pairwise.readers.inputs.validation import validate
from pairwise.readers.problems import short, some
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.settings.candidates import Functions
from pairwise.records.settings.judges import Judge
from pairwise.records.settings.tournament import Tournament

_log = logging.getLogger("pairwise")

_SHORTCUTS = {
    "judge": ("base_url", "api_key_env", "rubric", "delivery"),
    "budget": ("max_calls", "max_cost"),
}
"""Settings that stand for a key of the tournament's `judge` or `budget`."""


class Sheet(NamedTuple):
    """What was read, and the function of each candidate that is one, which no record can hold."""

    inputs: Inputs
    functions: Functions


def is_sheet(given: object, settings: Mapping[str, Any]) -> bool:
    """Whether this is a table, and not a tournament. JSON may be either, so the settings decide."""
    if is_frame(given):
        return True
    ending = None if isinstance(given, Tournament) else suffix(_path_of(given))
    if settings and ending in (None, ".yaml", ".yml"):
        key = next(iter(settings))
        raise InputError(
            f"`{key}` (--{key.replace('_', '-')}) goes with a table, but a tournament was given.\n"
            "Set it in the tournament, or name a table, as in: pairwise run sheet.xlsx"
        )
    return bool(settings) or ending in TABLES


def read_sheet(table: object, settings: Mapping[str, Any]) -> Sheet:
    """`settings` has `candidates`, `judge`, and any of `columns`, `missing`, the shortcuts above
    and the other keys of a tournament file."""
    path, frame = (FRAME, as_frame(table)) if is_frame(table) else (_path_of(table), None)
    data = dict(settings)
    candidates, functions = _candidates(data.pop("candidates", ()), data.pop("missing", None))
    if len(candidates) < 2:
        raise InputError(
            f"{path} is a table, but a tournament needs two or more candidates.\n"
            "Name their columns, the incumbent first, as in --candidates A,B. "
            f"It has: {some(columns_in(path, (), frame), 30)}."
        )
    held = [candidate["column"] for candidate in candidates if "column" in candidate]
    found = find_columns(path, held, data.pop("columns", {}), frame)
    columns = {meaning: names if names[1:] else names[0] for meaning, names in found.items()}
    built = {
        "name": short(Path(path.name.removesuffix(".gz")).stem, 120),
        "tasks": {"path": str(path), "columns": columns},
        "candidates": candidates,
        "incumbent": candidates[0].get("name"),
    }
    data = _with_shortcuts(copy.deepcopy(data) | {"judge": _judge(data.get("judge"))})
    # Said before anything is spent on a wrong guess. Python shows warnings without being asked.
    _log.warning("%s: %s.", path.name, describe(found))
    return Sheet(load_inputs(validate(Tournament, built | data, dotted), frame), functions)


def functions_in(candidates: object) -> Functions:
    """The functions among `candidates`, under the names that `read_sheet` gives them."""
    return _candidates(candidates, None)[1]


def _path_of(given: object) -> Path:
    if isinstance(given, list) and not given:
        raise InputError("The list has no rows.\nGive a dict for each question.")
    return as_path(given, "a tournament file or a table, a frame, or a list of dicts")


def _judge(judge: object) -> object:
    if judge is None:
        raise InputError(
            "No judge is named.\nAdd --judge openai:MODEL (with --base-url for any compatible "
            "server), anthropic:MODEL or local:MODEL."
        )
    if isinstance(judge, Judge):
        return judge.model_dump(exclude_unset=True)
    return model_settings(judge) if isinstance(judge, str) else copy.deepcopy(judge)


def _with_shortcuts(data: dict[str, Any]) -> dict[str, Any]:
    for section, keys in _SHORTCUTS.items():
        if given := {key: data.pop(key) for key in keys if key in data}:
            data[section] = dict(data.get(section) or {}) | given
    return data


def _candidates(given: Any, missing: str | None) -> tuple[list[dict[str, Any]], Functions]:
    """Each as the tournament file has it. A mapping gives their names."""
    if isinstance(given, str) or callable(given):
        given = given.split(",") if isinstance(given, str) else [given]
    named = given.items() if isinstance(given, Mapping) else ((None, each) for each in given)
    candidates = [_candidate(each) | ({"name": name} if name else {}) for name, each in named]
    names = {candidate.get("name") for candidate in candidates}
    functions = {}
    for candidate in candidates:
        if callable(function := candidate.get("function")):
            candidate["function"] = _name_of(function)
            if "name" not in candidate:
                candidate["name"] = _unused(candidate["function"], names)
                names.add(candidate["name"])
            functions[str(candidate["name"]).strip()] = function
        elif "column" in candidate:
            candidate.setdefault("name", candidate["column"])
            candidate.update({"missing": missing} if missing and "missing" not in candidate else {})
    return candidates, functions


def _candidate(given: object) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    if callable(given):
        return {"function": given}
    if isinstance(given, str | int) and normalise(str(given)):
        return {"column": str(given).strip()}
    kind = "blank" if isinstance(given, str) else f"a {type(given).__name__}"
    raise InputError(
        f"One of the candidates is {kind}.\n"
        "Give a column's name, or in Python a function or a dict of a candidate's keys."
    )


def _name_of(function: Callable[..., object]) -> str:
    inner = getattr(function, "func", function)  # Of a functools.partial.
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


def _unused(name: str, taken: set[Any]) -> str:
    """Two lambdas have one name, and so have two closures from one factory."""
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)
