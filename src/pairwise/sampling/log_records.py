"""What was asked and what was answered, in a record of a log."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label, as_text, is_blank, normalise
from pairwise.readers.formats.json_files import load_json
from pairwise.readers.formats.log_files import Unusable, read_log
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.columns import PROMPT
from pairwise.readers.notes import note

_REQUESTS = ("messages", "request", "request_body", "body", "contents", "conversation")
_RESPONSES = ("response", "response_body", "choices")
_COLUMNS = {
    "prompt": (*PROMPT, "query", "user_message", *_REQUESTS, "conversations", "turns", "text"),
    "output": ("output", "answer", "completion", *_RESPONSES, "assistant_message"),
    "system": ("system", "system_prompt"),
    "id": ("id", "request_id", "trace_id", "task_id", "question_id", "uuid", "custom_id"),
    "time": ("timestamp", "time", "created_at", "created", "ts", "@timestamp"),
}
_ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    "developer": "system",
    "human": "user",
    "function": "tool",
    **dict.fromkeys(("ai", "gpt", "model", "bot"), "assistant"),
}
_MEDIA = re.compile(r"(input_)?(image|audio|video|file|document)(_url)?|(inline|file)_?[Dd]ata")
_PRIVATE_REASONING = ("thinking", "redacted_thinking", "reasoning")

Message = tuple[str, str]
"""A role and a text."""


@dataclass(frozen=True, slots=True)
class Exchange:
    row: Row
    id: str | None
    time: str | None
    asked: list[Message]
    answer: str | None


class _UnusableError(Exception):
    """Its message is a fixed reason, with none of the record's text."""


def read_exchanges(
    logs: Sequence[Path], columns: Mapping[str, str]
) -> Iterator[Exchange | Unusable]:
    """`columns` maps a meaning to a column, or to a dotted path into one."""
    if not columns.keys() <= _COLUMNS.keys():
        raise InputError(
            f"A column can be named only for {', '.join(_COLUMNS)}.\n"
            "Write it like --column prompt=event.text"
        )
    expected = {name for names in _COLUMNS.values() for name in names}
    expected |= {name for path in columns.values() for name in (path, path.partition(".")[0])}
    unseen, any_usable = dict(columns), False
    for row in chain.from_iterable(read_log(log, expected) for log in logs):
        if isinstance(row, Unusable):
            yield row
            continue
        unseen = {m: path for m, path in unseen.items() if _cell(row, m, path) is None}
        try:
            yield _exchange(row, columns)
            any_usable = True
        except _UnusableError as reason:
            yield Unusable(row.place, str(reason))
    # A mistyped id would give the records other keys, and the correction would repeat them.
    for meaning, path in unseen.items() if any_usable else ():
        raise InputError(f"No record has a value at {path}.\nCorrect --column {meaning}={path}")


def _exchange(row: Row, columns: Mapping[str, str]) -> Exchange:
    cells = {meaning: _cell(row, meaning, columns.get(meaning)) for meaning in _COLUMNS}
    asked = _request(_structure(cells["prompt"]))
    if cells["system"] is not None and all(role != "system" for role, _ in asked):
        asked.insert(0, ("system", _text(cells["system"])))
    answers = []
    while asked and asked[-1][0] == "assistant":
        answers.append(asked.pop()[1])
    if all(role == "system" for role, _ in asked):
        raise _UnusableError("it has no prompt")
    if cells["output"] is None:
        answer = "\n\n".join(reversed(answers))
    else:
        answer = _response(_structure(cells["output"]))
    id, time = as_label(cells["id"]), as_label(cells["time"])
    return Exchange(row, id, time, asked, None if is_blank(answer) else answer)


def _cell(row: Row, meaning: str, path: str | None) -> Any:
    if path is not None:
        top, *steps = [path] if normalise(path) in row.values else path.split(".")
        value = row.values.get(normalise(top))
        for step in steps:
            value = _step(_parsed(value), step)
        return None if is_blank(value) else value
    names = [n for n in _COLUMNS[meaning] if n in row.values and not is_blank(row.values[n])]
    # As in a tasks file, the meaning's own name wins, and `text` is only a last resort.
    if meaning in ("prompt", "output") and meaning not in names and set(names[1:]) - {"text"}:
        raise _UnusableError(
            f"both `{names[0]}` and `{names[1]}` could be the {meaning} "
            f"(choose with --column {meaning}={names[0]})"
        )
    if len(names) > 1:
        note(row.path, f"the {meaning} is read from `{names[0]}`, not `{names[1]}`")
    return row.values[names[0]] if names else None


def _step(value: Any, step: str) -> Any:
    with suppress(LookupError, ValueError):
        if isinstance(value, dict | list):
            return value[step] if isinstance(value, dict) else value[int(step)]
    return None


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return load_json(value)
    return value


def _structure(value: Any) -> Any:
    """JSON in a cell is opened only if an API wrote it. A user's or a model's own JSON is text."""
    match parsed := _parsed(value):
        case [{"role": _} | {"from": _, "value": _} | {"message": {"role": _}}, *_]:
            return parsed
        case {"messages": list()} | {"contents": list()} | {"choices": list()} | {"role": _}:
            return parsed
        case {"model": _} | {"candidates": [{"content": _}, *_]} | {"error": {"message": _}}:
            return parsed
        case {"body": dict()}:
            return parsed
    return value


def _request(value: Any) -> list[Message]:
    match value:
        case {"body": body} if body:
            return _request(_structure(body))
        case list():
            return [message for item in value if (message := _message(item))[1].strip()]
        case {"role": _}:
            return _request([value])
        case dict():
            for key in "messages", "contents", "input", "prompt":
                if value.get(key):
                    keys = "system", "instructions", "systemInstruction", "system_instruction"
                    system = [("system", _text(value[key])) for key in keys if value.get(key)]
                    return system + _request(value[key])
    return [] if is_blank(value) or value == {} else [("user", as_text(value) or "")]


def _message(item: Any) -> Message:
    if not isinstance(item, dict):
        return "user", _text(item)
    kind = str(item.get("type"))
    # In OpenAI's Responses API, calls and their results are items without a role.
    unnamed = "tool" if kind.endswith("_output") else "assistant" if "call" in kind else "user"
    role = _ROLES.get(str(item.get("role") or item.get("from") or unnamed).strip().lower())
    if role is None:
        raise _UnusableError("a message has an unknown role")
    return role, _text(item)


def _response(value: Any) -> str:
    match value:
        case {"body": body} if body:
            return _response(_structure(body))
        case {"error": error} if error:
            return ""
        case {"choices": list(choices)} | {"candidates": list(choices)}:
            return _text(choices[:1])
        case [{"message": dict()} as choice, *_]:
            return _text(choice)
        case {"role": "assistant" | "model"} | {"message": {"role": "assistant"}}:
            return _text(value)
        case {"output": [{"type": _}, *_] as items}:
            return _text(items)
        case {"model": _, "response": str(text)}:
            return text
        case [{"role": "assistant"} | {"type": "text" | "tool_use" | "thinking" | "reasoning"}, *_]:
            return _text(value)
    return as_text(value) or ""


def _text(content: Any) -> str:
    """A message or its parts as text, with tool calls as JSON."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if not isinstance(content, dict):
        return as_text(content) or ""
    # Parquet gives every part the keys of all the others, as nulls.
    part = {key: value for key, value in content.items() if value is not None}
    kind = str(part.get("type") or next(iter(part), ""))
    if _MEDIA.fullmatch(kind):
        raise _UnusableError("it holds an image or a file, and judges are shown only text")
    if kind in _PRIVATE_REASONING or part.get("thought") is True:
        return ""
    keys = "message", "content", "parts", "text", "value", "refusal", "tool_calls", "function_call"
    if said := [part[key] for key in keys if key in part]:
        return _text(said)
    if "role" in part:
        return ""
    call = {key: value for key, value in part.items() if not key.endswith(("id", "type"))}
    return json.dumps(call, ensure_ascii=False, default=str) if call else ""
