"""Read OpenAI and Anthropic message lists into one form. No message list makes this raise."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pairwise.records.inputs.trajectories import Step

_NAMESPACE = re.compile(r"^(functions?\.|tools?\.|mcp__.+?__)")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s.-]+")
_ERROR = re.compile(
    r"""\s*(
        (\w*(error|exception)|failed|failure|fatal)\s*[:!(\[-]
      | error\ (executing|calling|invoking|while)\b | an\ error\ occurred | <tool_use_error>
      | invalid\ (argument|parameter|input|json) | missing\ required
      | \{\s*"(error"\s*:\s*(?!null|false|""|\s)
              | status"\s*:\s*"error" | (success|ok)"\s*:\s*false)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Speech:
    """What the user or the candidate said."""

    role: str
    text: str


@dataclass(frozen=True)
class _Call:
    id: Any
    name: Any
    arguments: Any


@dataclass(frozen=True)
class _Result:
    id: Any
    content: Any
    is_error: Any = None


def events_of(messages: Sequence[dict[str, Any]]) -> list[Speech | Step]:
    """Speech and tool calls in order, without system prompts and private reasoning."""
    events: list[Speech | dict[str, Any]] = []
    # Real logs reuse ids, and old ones have none, so a result goes to the oldest call that waits
    # under its id in the latest message to use that id.
    waiting: defaultdict[str, deque[dict[str, Any]]] = defaultdict(deque)
    for index, message in enumerate(messages):
        for part in _parts(message):
            if isinstance(part, Speech):
                events.append(part)
                continue
            calls = waiting[str(part.id)]
            if isinstance(part, _Call):
                if calls and calls[0]["message"] != index:
                    calls.clear()
                calls.append(_normalised(part) | {"message": index})
                events.append(calls[-1])
            elif calls:
                result = _text(part.content)
                failed = part.is_error is True or bool(_ERROR.match(result[:200]))
                calls.popleft().update(result=result, failed=failed)
    return [event if isinstance(event, Speech) else Step(**event) for event in events]


def _parts(message: dict[str, Any]) -> Iterator[Speech | _Call | _Result]:
    role, content = message.get("role"), message.get("content")
    if message.get("type") == "function_call":
        yield _Call(message.get("call_id"), message.get("name"), message.get("arguments"))
    elif message.get("type") == "function_call_output":
        yield _Result(message.get("call_id"), message.get("output"))
    elif role in ("tool", "function"):
        yield _Result(message.get("tool_call_id"), content, message.get("is_error"))
    elif role in ("user", "assistant"):
        for block in _listed(content):
            yield from _block(role, block)
        for call in _listed(message.get("tool_calls")):
            yield _openai_call(call)
        if call := message.get("function_call"):
            yield _openai_call({"function": call})


def _block(role: str, block: Any) -> Iterator[Speech | _Call | _Result]:
    if not isinstance(block, dict):
        block = {"text": block}
    kind = str(block.get("type"))
    if kind.endswith("tool_use"):
        yield _Call(block.get("id"), block.get("name"), block.get("input"))
    elif kind.endswith("tool_result"):
        yield _Result(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
    elif isinstance(text := block.get("text"), str) and text.strip():
        yield Speech(role, text)


def _openai_call(call: Any) -> _Call:
    match call:
        case {"function": dict(function)}:
            return _Call(call.get("id"), function.get("name"), function.get("arguments"))
        case {"custom": dict(custom)}:
            return _Call(call.get("id"), custom.get("name"), {"input": custom.get("input")})
        case dict():
            name = call.get("function") or call.get("name")
            return _Call(call.get("id"), name, call.get("arguments", call.get("args")))
    return _Call(None, None, call)


def _normalised(call: _Call) -> dict[str, Any]:
    name = call.name.strip() if isinstance(call.name, str) else ""
    tool = _WORD_BREAK.sub("_", _NAMESPACE.sub("", name)).lower()
    raw = "{}" if call.arguments in (None, "") else call.arguments
    raw = raw if isinstance(raw, str) else json.dumps(raw)
    try:
        value = json.loads(raw, parse_float=_number)
        arguments = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    except (ValueError, RecursionError):
        value, arguments = None, raw
    return {
        "tool": tool,
        # JSON can spell half of a surrogate pair, which is not text.
        "arguments": arguments.encode(errors="replace").decode(),
        "malformed": not tool or not isinstance(value, dict),
    }


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _text(content: Any) -> str:
    blocks = [
        block.get("text", block) if isinstance(block, dict) else block for block in _listed(content)
    ]
    return "\n".join(b if isinstance(b, str) else json.dumps(b, ensure_ascii=False) for b in blocks)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
