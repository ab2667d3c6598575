"""What a command or an endpoint is sent, and what it may answer."""

import json

from pydantic import ConfigDict, Field, JsonValue, ValidationError

from pairwise.records.base import Record
from pairwise.records.inputs.tasks import Output, Task

_STDERR_CHARS = 4_000


class _Answer(Record):
    model_config = ConfigDict(extra="ignore")

    output: JsonValue
    messages: tuple[dict[str, JsonValue], ...] | None = None
    cost: float | None = Field(default=None, ge=0)


def request_for(task: Task, trial: int) -> bytes:
    """One line of JSON. The reference is left out: it is the answer."""
    fields = task.model_dump(include={"id", "prompt", "tags"}) | {"trial": trial}
    if task.turns:
        fields["turns"] = [turn.model_dump() for turn in task.turns]
    return json.dumps(fields).encode() + b"\n"


def with_answer(output: Output, answer: bytes, *, is_json: bool) -> Output:
    """`output` with the answer's text, trajectory and cost, or with the reason it has none."""
    try:
        text = answer.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        return output.model_copy(update={"crash": "answered with bytes that are not UTF-8 text"})
    if not is_json:
        return output.model_copy(update={"text": text.rstrip("\r\n")})

    try:
        reply = _Answer.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f"`{problem['loc'][0]}`: " if problem["loc"] else ""
        crash = f"the answer is not a JSON object with `output` ({place}{problem['msg']})"
        return output.model_copy(update={"crash": crash, "stderr": output.stderr + text})
    value = "" if reply.output is None else reply.output
    return output.model_copy(
        update={
            "text": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
            "messages": reply.messages or (),
            "cost": reply.cost,
        }
    )


def with_stderr_cut(output: Output) -> Output:
    """Keep the end of stderr, from the start of a word: half a secret could not be masked."""
    if len(output.stderr) <= _STDERR_CHARS:
        return output
    _, *rest = output.stderr[-_STDERR_CHARS:].split(maxsplit=1) or [""]
    return output.model_copy(update={"stderr": "[…] " + "".join(rest)})
