"""One sample of an Inspect log. Its metadata, store and events are never read."""

import json
import re
from string import ascii_uppercase
from typing import Any

from pydantic import Field

from pairwise.readers.formats.cells import as_text
from pairwise.readers.imports.collected import Shape, shaped
from pairwise.readers.inputs.conversations import text_of, turns_of
from pairwise.records.inputs.tasks import Turn

_ATTACHMENT = re.compile(r"(?:attachment|tc)://(.+)")
_READ = ("input", "messages", "output")
_NO_ANSWER = {
    "model_length": "the prompt was over the model's context window",
    "content_filter": "the provider's content filter stopped it",
}
"""By `stop_reason`. Inspect records the provider's error text as what the model said."""


class _Problem(Shape):
    message: str = ""


class _Call(Shape):
    id: str
    function: str
    arguments: Any = None


class _Message(Shape):
    role: str
    content: Any = None
    source: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: Any = None
    error: _Problem | None = None

    def as_openai(self) -> dict[str, Any]:
        """Without the model's private reasoning."""
        message: dict[str, Any] = {"role": self.role, "content": text_of(self.content)}
        if self.role == "tool":
            message["tool_call_id"] = as_text(self.tool_call_id)
        if self.error:
            message |= {"content": self.error.message, "is_error": True}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.function, "arguments": json.dumps(call.arguments)},
                }
                for call in self.tool_calls
            ]
        return message


class _Choice(Shape):
    message: _Message
    stop_reason: str | None = None


class _Output(Shape):
    choices: list[_Choice] = Field(default_factory=list)
    completion: str | None = None
    error: Any = None


class _Score(Shape):
    value: Any


class Sample(Shape):
    id: str
    epoch: int = Field(default=1, ge=1)
    input: str | list[dict[str, Any]]
    choices: list[str] | None = None
    target: str | list[str] = ""
    messages: list[_Message] = Field(default_factory=list)
    output: _Output = Field(default_factory=_Output)
    scores: dict[str, _Score] | None = None
    error: _Problem | None = None
    invalidation: Any = None
    total_time: float | None = Field(default=None, ge=0)

    @property
    def fault(self) -> str | None:
        """Why this says nothing about the model."""
        if self.error:
            return self.error.message or "an error"
        if self.invalidation:
            return "it was invalidated"
        return as_text(self.output.error) or _NO_ANSWER.get(self.stop_reason or "")

    @property
    def stop_reason(self) -> str | None:
        return self.output.choices[0].stop_reason if self.output.choices else None

    @property
    def reference(self) -> str | None:
        targets = [self.target] if isinstance(self.target, str) else self.target
        return "\n".join(target.strip() for target in targets).strip() or None

    @property
    def text(self) -> str:
        said = [text_of(choice.message.content) for choice in self.output.choices]
        return self.output.completion or next(iter(said), "")

    def turns(self, place: str) -> list[Turn]:
        turns = turns_of([self.input] if isinstance(self.input, str) else self.input, place)
        if self.choices and turns:
            options = zip(
                [*ascii_uppercase, *range(1, len(self.choices))], self.choices, strict=False
            )
            text = "\n".join([turns[-1].content, "", *(f"{n}) {option}" for n, option in options)])
            turns[-1] = turns[-1].model_copy(update={"content": text})
        return turns

    def trajectory(self) -> list[dict[str, Any]] | None:
        """What happened after the input, where that is more than one answer."""
        own = [m for m in self.messages if m.source != "input" and m.role != "system"]
        acted = len(own) > 1 or any(message.tool_calls for message in own)
        return [message.as_openai() for message in own] if acted else None


def read_sample(value: Any, place: str) -> Sample:
    if isinstance(value, dict) and isinstance(attachments := value.get("attachments"), dict):
        value |= {key: _resolved(value[key], attachments) for key in _READ if key in value}
    return shaped(Sample, value, place)


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    found = _ATTACHMENT.fullmatch(value) if isinstance(value, str) else None
    return attachments.get(found[1], value) if found else value
