"""Apply a mask to every part of an output."""

import re
from collections.abc import Callable

from pydantic import JsonValue

from pairwise.records.inputs.tasks import File, Output

Masker = Callable[[str, list[str]], str]
"""Returns the text masked, its lines kept, and appends the kind of each secret to the list."""

MARKER = re.compile(r"\[masked: [\w .-]{1,200}\]")


def marker(kind: str) -> str:
    return f"[masked: {kind}]"


def mask_output(output: Output, mask: Masker) -> Output:
    """Mask everything, but list in `secrets` only what the candidate itself wrote.

    A key that it was shown, by a user, a tool or the unchanged lines of a file, is not its leak.
    """
    written: list[str] = []
    shown: list[str] = []
    diff = output.diff and mask(output.diff, shown)
    if output.diff and diff != output.diff:
        mask(_new_text(output.diff), written)
    masked = {
        "text": mask(output.text, written),
        "diff": diff,
        "stderr": mask(output.stderr, written),
        "crash": output.crash and mask(output.crash, written),
        "messages": tuple(
            _mask_json(message, mask, written if _is_the_candidates(message) else shown)
            for message in output.messages
        ),
        "changes": {
            mask(path, written): file and mask_file(file, mask)
            for path, file in output.changes.items()
        },
    }
    return output.model_copy(update={**masked, "secrets": (*output.secrets, *sorted(set(written)))})


def mask_file(file: File, mask: Masker) -> File:
    text = mask(file.content.decode(errors="surrogateescape"), [])
    return File(content=text.encode(errors="surrogateescape"), executable=file.executable)


def _new_text(diff: str) -> str:
    return "\n".join(line for line in diff.split("\n") if not line.startswith((" ", "-", "@@")))


def _is_the_candidates(message: dict[str, JsonValue]) -> bool:
    return message.get("role") == "assistant" or message.get("type") == "function_call"


def _mask_json(value: JsonValue, mask: Masker, found: list[str]) -> JsonValue:
    if isinstance(value, str):
        return mask(value, found)
    if isinstance(value, list):
        return [_mask_json(item, mask, found) for item in value]
    if isinstance(value, dict):
        return {mask(key, found): _mask_json(item, mask, found) for key, item in value.items()}
    return value
