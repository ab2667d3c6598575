"""Message lists, in a task or in an output."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_text, is_blank, normalise
from pairwise.readers.formats.json_files import parse_json
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.columns import CONVERSATIONS
from pairwise.records.inputs.tasks import Turn

_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "developer": "system"}
_MEDIA = ("image", "audio", "video", "file", "document")


def prompt_of(row: Row, columns: Sequence[str]) -> tuple[str, list[Turn]]:
    """A row's prompt as text, with its turns if it is a conversation."""
    if len(columns) != 1 or not _is_conversation(row, columns[0]):
        return "\n\n".join(row.text(name) or "" for name in columns if row.label(name)), []
    turns = turns_of(list_in(row, columns[0]), row.place)
    return asked_in(turns), turns


def asked_in(turns: list[Turn]) -> str:
    """A conversation as a prompt: without an answer at its end, and a lone question bare."""
    asked = list(turns)
    while asked and asked[-1].role == "assistant":
        asked.pop()
    return asked[0].content if [turn.role for turn in asked] == ["user"] else readable(asked)


def list_in(row: Row, column: str | None) -> list[Any]:
    """A list, or the JSON text of one, as a CSV cell holds it. Empty where the cell is blank."""
    value = row.values.get(column or "")
    if is_blank(value):
        return []
    if isinstance(value, str):
        value = parse_json(value, f"{row.place}: `{column}`", row.path, row.line)
    if not isinstance(value, list):
        raise InputError(f"{row.place}: `{column}` must be a list.\nWrite it as a JSON array.")
    return value


def listed(value: Any) -> list[Any] | None:
    """As `list_in`, for a cell that may as well be plain text: then None."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(InputError):
            value = parse_json(value, "")
    return value if isinstance(value, list) else None


def by_turn(answers: list[Any]) -> str:
    """One text for the answers to each of a task's turns."""
    numbered = enumerate(answers, start=1)
    return "\n\n".join(f"Turn {n}: {as_text(text)}" for n, text in numbered if not is_blank(text))


def turns_of(items: list[Any], place: str) -> list[Turn]:
    """Chat messages, or plain texts, which are each a user's turn."""
    turns = []
    for number, item in enumerate(items, start=1):
        message = item if isinstance(item, dict) else {"role": "user", "content": item}
        role = role_of(message.get("role", message.get("from", "user")))
        content = message.get("content", message.get("value"))
        if has_media([message]):
            raise InputError(
                f"{place}: turn {number} holds an image or a file, and judges are shown only "
                "text.\nReplace it with a description."
            )
        text = text_of(content) or as_text(message.get("tool_calls"))
        if not text or role not in ("system", "user", "assistant", "tool"):
            raise InputError(
                f"{place}: turn {number} has no text, or an unknown role.\n"
                'Write it like {"role": "user", "content": "..."}.'
            )
        turns.append(Turn.model_validate({"role": role, "content": text}))
    return turns


def role_of(typed: Any) -> str:
    role = normalise(str(typed))
    return _ROLES.get(role, role)


def readable(turns: list[Turn]) -> str:
    return "\n\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in turns)


def final_answer(messages: list[dict[str, Any]]) -> str:
    """The last thing that the assistant said."""
    said = (text_of(m.get("content")) for m in reversed(messages) if m.get("role") == "assistant")
    return next(filter(None, said), "")


def text_of(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(content, dict) and "answer" in content:  # Arena-Hard
        content = content["answer"]
    return as_text(content) or ""


def _is_conversation(row: Row, column: str) -> bool:
    value = row.values[column]
    if column in CONVERSATIONS:
        return not isinstance(value, str) or value.lstrip().startswith("[")
    items = listed(value) or ()
    return any(isinstance(item, dict) and "role" in item for item in items)


def has_media(messages: list[Any]) -> bool:
    contents = (message.get("content") for message in messages if isinstance(message, dict))
    return any(
        isinstance(part, dict) and any(kind in str(part.get("type")) for kind in _MEDIA)
        for content in contents
        if isinstance(content, list)
        for part in content
    )
