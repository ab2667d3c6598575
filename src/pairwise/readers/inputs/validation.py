"""Typed-in data to a record, with pydantic's findings as messages that name line and remedy.

No message repeats a value, since any of them could be a key pasted in the wrong place.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_date, as_flag, squash
from pairwise.readers.formats.yaml_files import Keys, shown_key
from pairwise.readers.problems import Problems, closest

M = TypeVar("M", bound=BaseModel)

KEY_REMEDY = "Keep the key in an environment variable, and give its name as `api_key_env`."

_SHAPES = {
    "string_type": ("text", "Put it in quotes if it starts with `[` or `{`, or holds `: `."),
    "tuple_type": ("a list", "Write it like [first, second], or one item a line after `- `."),
    "model_type": ("a mapping", "Write its settings as indented `key: value` lines."),
    "dict_type": ("a mapping", "Write its entries as indented `key: value` lines."),
    "int": ("a whole number", "Write it in plain digits, like 1000."),
    "float": ("a number", "Write it like 0.9, without a unit or a percent sign."),
    "bool": ("true or false", "Write one of the two."),
}


def validate(model: type[M], data: Any, place: Callable[[Keys], str]) -> M:
    """Build the record. `data` is changed where a value has another spelling of a valid one."""
    while True:
        try:
            record = model.model_validate(data)
        except ValidationError as failure:
            errors = _relevant(failure.errors(include_url=False), data)
        else:
            _refuse_thousands(record, data, (), place)
            return record
        if not [error for keys, error in errors if _respell(data, keys, error)]:
            break
    meant = {
        (*keys[:-1], closest(str(keys[-1]), _known_keys(model, error["loc"][:-1])))
        for keys, error in errors[:100]
        if error["type"] == "extra_forbidden"
    }
    with Problems() as problems:
        for keys, error in errors:
            if error["type"] != "missing" or keys not in meant:
                problems.add(f"{place(keys)}: {_explain(model, keys, error)}")
    raise AssertionError("pydantic refused the data without naming an error")


def _refuse_thousands(value: Any, typed: Any, keys: Keys, place: Callable[[Keys], str]) -> None:
    """pydantic takes `1.000` for the whole number 1."""
    if type(value) is int and isinstance(typed, str) and re.fullmatch(r"[1-9]\d{0,2}\.000", typed):
        raise InputError(
            f"{place(keys)}: the point in `{keys[-1]}` could mark thousands or decimals.\n"
            + _SHAPES["int"][1]
        )
    if isinstance(value, BaseModel) and isinstance(typed, dict):
        for key, item in typed.items():
            _refuse_thousands(vars(value).get(key), item, (*keys, key), place)
    elif isinstance(value, tuple) and isinstance(typed, list):
        for index, (each, item) in enumerate(zip(value, typed, strict=False)):
            _refuse_thousands(each, item, (*keys, index), place)


def _relevant(errors: list[ErrorDetails], data: Any) -> list[tuple[Keys, ErrorDetails]]:
    """One error a place. A union reports each of its members; the deepest is the one meant."""
    found: dict[Keys, ErrorDetails] = {}
    for error in errors:
        keys = _keys(error, data)
        if keys not in found or found[keys]["type"].endswith("_type") > error["type"].endswith(
            "_type"
        ):
            found[keys] = error
    above = {keys[:length] for keys in found for length in range(len(keys))}
    return [(keys, error) for keys, error in found.items() if keys not in above]


def _keys(error: ErrorDetails, data: Any) -> Keys:
    """The error's location without pydantic's labels for the members of unions."""
    keys = []
    for step in error["loc"]:
        if (isinstance(data, dict) and step in data) or (
            isinstance(data, list) and step in range(len(data))
        ):
            keys.append(step)
            data = data[step]  # type: ignore[index]
    return (*keys, error["loc"][-1]) if error["type"] == "missing" else tuple(keys)


def _respell(data: Any, keys: Keys, error: ErrorDetails) -> bool:
    kind, typed = error["type"], error["input"]
    if not keys or kind in ("missing", "extra_forbidden"):
        return False
    for key in keys[:-1]:
        data = data[key]
    if typed is None and isinstance(data, dict) and data[keys[-1]] is None:
        del data[keys[-1]]  # A key with nothing under it, as when its lines are commented out.
        return True
    if not isinstance(typed, str) or data[keys[-1]] != typed:
        return False
    value: Any = None
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        choices = {squash(choice): choice for choice in re.findall(r"'([^']*)'", expected)}
        value = choices.get(squash(typed)) if choices else as_flag(typed)
    elif kind == "bool_parsing":
        value = as_flag(typed)
    elif kind.startswith("date_"):
        try:
            value = as_date(typed)
        except ValueError as reason:
            error["ctx"] = {"reason": str(reason)}
    if value is None or value == typed:
        return False
    data[keys[-1]] = value
    return True


def _explain(model: type[BaseModel], keys: Keys, error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    key = next((key for key in reversed(keys) if isinstance(key, str)), "")
    name = shown_key(key) if key else "the file"
    if keys and isinstance(keys[-1], int):
        name = f"item {keys[-1] + 1} of {name}"
    if kind == "extra_forbidden":
        return _unknown_key(key, _known_keys(model, error["loc"][:-1]))
    if kind == "missing":
        return f"{name} is missing or has no value.\nAdd it."
    if kind == "value_error":
        return f"{context['error']}."
    if kind == "string_pattern_mismatch" and key.endswith("url"):
        return (
            f"{name} must start with http:// or https://, and hold no user name or password.\n"
            "Write it like http://127.0.0.1:8000/v1."
        )
    if kind == "string_pattern_mismatch" and key.endswith("env"):
        return (
            f"{name} must be the name of an environment variable, not its value.\n"
            "Write it like JUDGE_API_KEY, without `$`, and set that variable."
        )
    if kind.startswith("date_"):
        return f"{name} {context.get('reason', 'is not a date')}.\nWrite it as YYYY-MM-DD."
    if shape := _SHAPES.get(kind) or _SHAPES.get(kind.split("_")[0]):
        return f"{name} must be {shape[0]}.\n{shape[1]}"
    if kind.endswith("_kind") and isinstance(error["input"], dict):
        known = _known_keys(model, error["loc"])
        for typed in error["input"]:
            if typed not in known and closest(typed, known):
                return f"{error['msg']}, and {_unknown_key(typed, known)}"
    should, found = re.subn(r"^\w+ should", "must", error["msg"].replace(" after validation", ""))
    return f"{name} {should}.\nChange it." if found else f"{name}: {error['msg']}.\nChange it."


def _unknown_key(key: str, known: list[str]) -> str:
    cause = f"{shown_key(key)} is not a known key here."
    if re.fullmatch(r"(api|access|auth)?(key|token)|secret|password", squash(key)):
        return f"{cause}\n{KEY_REMEDY}"
    if meant := closest(key, known):
        return f"{cause}\nDid you mean `{meant}`?"
    return f"{cause}\nCheck its indentation, or use one of: {', '.join(known)}."


def _known_keys(model: type[BaseModel], location: Keys) -> list[str]:
    models = [model]
    for step in location:
        fields = [
            field
            for each in models
            for name, field in each.model_fields.items()
            if step in (name, field.alias)
        ]
        if fields:
            models = [inner for field in fields for inner in _models_in(field.annotation)]
        elif str(step).startswith("<"):  # The tag of a union's member names one of its keys.
            models = [each for each in models if str(step)[1:-1] in each.model_fields] or models
    names = (field.alias or name for each in models for name, field in each.model_fields.items())
    return list(dict.fromkeys(names))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
