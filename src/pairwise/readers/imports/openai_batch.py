"""OpenAI batches: the file of requests, and those of outputs and errors, joined on `custom_id`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_text
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered, Shape, shaped
from pairwise.readers.inputs.conversations import has_media, readable, text_of, turns_of
from pairwise.readers.problems import short
from pairwise.records.inputs.tasks import Turn

Message = dict[str, Any]


class _Body(Shape):
    """Of a request for chat completions, responses or completions."""

    messages: list[Message] | None = None
    input: str | list[Message] | None = None
    instructions: str | None = None
    prompt: str | None = None

    def as_messages(self) -> list[Message]:
        asked = self.messages or self.input or self.prompt or ""
        system = [{"role": "system", "content": self.instructions}] if self.instructions else []
        return system + ([{"content": asked}] if isinstance(asked, str) else asked)


class _Request(Shape):
    custom_id: str
    body: _Body


class _Choice(Shape):
    message: Message | None = None
    text: str | None = None
    finish_reason: str | None = None


class _Reply(Shape):
    model: str | None = None
    choices: list[_Choice] = Field(default_factory=list)
    output: list[Message] | None = None
    incomplete_details: Message | None = None
    error: Any = None


class _Response(Shape):
    status_code: int
    body: _Reply | None = None


class _Result(Shape):
    custom_id: str
    response: _Response | None = None
    error: Any = None


def gather(gathered: Gathered) -> None:
    slots = _gather_tasks(gathered)
    for source in gathered.need("outputs", "the batch's output file"):
        trials: Counter[str] = Counter()
        rows = [(r.place, shaped(_Result, r.values, r.place)) for r in read_rows(source.path)]
        replies = (result.response.body for _, result in rows if result.response)
        model = next((reply.model for reply in replies if reply and reply.model), None)
        # Rows come in any order, and repeats of a request are numbered in that of their ids.
        for place, result in sorted(rows, key=lambda row: row[1].custom_id):
            task = slots.get(result.custom_id, result.custom_id)
            reply = (result.response and result.response.body) or _Reply()
            answers = list(_answers(reply))
            if not (answers and result.response and result.response.status_code == 200):
                why = _cause(result.error or reply.error)
                if model:
                    gathered.run(model, source).errors[task, -1] = why
                else:  # A file of errors does not say whose they are.
                    gathered.tally(f"{source.shown}: left out {{}} of the provider", "error", task)
                continue
            run = gathered.run(model, source)
            for ending, fields in answers:
                trial = trials[task]
                trials[task] += 1
                if ending == "content_filter":
                    run.errors[task, trial] = "the provider's content filter stopped it"
                    continue
                if ending in ("length", "max_output_tokens"):
                    gathered.tally(f"{run.name}: kept {{}} that the token cap cut", "output", task)
                run.add(place, task_id=task, trial=trial, **fields)


def _gather_tasks(gathered: Gathered) -> dict[str, str]:
    """The task of each `custom_id`. Requests that ask the same are one task."""
    asked: dict[str, tuple[list[Turn], str]] = {}
    for source in gathered.need("tasks", "the batch's input file, which holds the prompts"):
        for row in read_rows(source.path):
            request = shaped(_Request, row.values, row.place)
            id, messages = request.custom_id, request.body.as_messages()
            if has_media(messages):
                gathered.tally("Left out {} with an image or a file", "request", id)
                continue
            turns = turns_of(messages, row.place)
            earlier, place = asked.setdefault(id, (turns, row.place))
            if turns == earlier:
                continue
            if (shared := _without_system(turns)) != _without_system(earlier):
                raise InputError(
                    f'{row.place}: the request "{short(id)}" differs from that at {place}.\n'
                    "If both ask the same, name only the input file whose wording the judge "
                    "should see. Otherwise import the batches apart."
                )
            if shared != earlier:
                gathered.tally("Left out the system prompts of {}, which differ", "task", id)
            asked[id] = shared, place
    first: dict[str, str] = {}
    for id, (turns, place) in asked.items():
        if (key := readable(turns)) not in first:
            first[key] = gathered.add_task(id, turns, place)
    return {id: first[readable(turns)] for id, (turns, _) in asked.items()}


def _without_system(turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != "system"]


def _answers(reply: _Reply) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Why each answer ended, and its fields as an output. A refusal is the candidate's answer."""
    for choice in reply.choices:
        message = choice.message or {"content": choice.text}
        text = text_of(message.get("content") or message.get("refusal"))
        acts = message.get("tool_calls") or message.get("function_call")
        yield choice.finish_reason, {"text": text, "messages": [message] if acts else None}
    if reply.output is not None and not reply.error:
        said = [item.get("content") for item in reply.output if item.get("type") == "message"]
        parts = [part for content in said if isinstance(content, list) for part in content]
        text = text_of([p.get("refusal") or p if isinstance(p, dict) else p for p in parts])
        calls = [item for item in reply.output if item.get("type") == "function_call"]
        ending = (reply.incomplete_details or {}).get("reason")
        yield ending, {"text": text, "messages": calls or None}


def _cause(error: Any) -> str:
    if isinstance(error, dict):
        error = error.get("code") or error.get("type") or error.get("message")
    return as_text(error) or "no answer"
