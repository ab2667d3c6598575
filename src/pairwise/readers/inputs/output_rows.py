"""One row of an outputs file."""

import re
from typing import Any

from pydantic import ValidationError

from pairwise.errors import InputError
from pairwise.readers.formats.cells import NO_NUMBER, as_amount, as_flag, as_text, is_blank
from pairwise.readers.formats.json_files import parse_json
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.columns import OUTPUT, PROMPT, TASK_ID, Found, column
from pairwise.readers.inputs.conversations import final_answer, list_in, role_of
from pairwise.readers.problems import short
from pairwise.records.inputs.tasks import Output

USUAL = {
    "task_id": TASK_ID,
    "output": OUTPUT,
    # Not `patch`: in SWE-bench's tasks, that is the benchmark's own answer.
    "diff": ("diff", "model_patch"),
    "messages": ("messages", "traj", "trajectory"),
    "trial": ("trial",),
    "checks": ("checks",),
    "seconds": ("seconds", "latency_s", "latency_seconds", "duration_s", "duration_seconds"),
    "milliseconds": ("milliseconds", "latency_ms", "duration_ms"),
    "cost": ("cost", "cost_usd"),
    "prompt": PROMPT,
}
FALLBACK = {"task_id": ("key",), "output": ("text",)}
CONTENT = ("output", "diff", "messages")


def output_of(row: Row, found: Found, task_id: str) -> Output | None:
    """None where the output is null, which says that there was none. Blank is an empty answer."""
    text = row.text(column(found, "output"))
    diff = row.text(column(found, "diff"))
    if is_blank(diff):
        # Among patches, null is how SWE-bench records an attempt that changed nothing.
        diff = None if "output" in found or "diff" not in found else ""
    messages = list_in(row, column(found, "messages"))
    if not all(isinstance(message, dict) for message in messages):
        raise _bad_messages(row)
    messages = [_with_plain_role(message) for message in messages]
    checks = _checks(row, found)
    if text is None and diff is None and not messages and not _is_tau_bench(row):
        return None
    seconds, milliseconds = _amount(row, found, "seconds"), _amount(row, found, "milliseconds")
    fields = {
        "trial": _trial(row, found) or None,
        "text": text or final_answer(messages),
        "diff": diff,
        "messages": messages or None,
        "checks": checks or None,
        "seconds": seconds if milliseconds is None else milliseconds / 1000,
        "cost": _amount(row, found, "cost"),
    }
    # pydantic keeps a set of the fields given, which past four adds 500 bytes to every output.
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return Output.model_validate({"task_id": task_id, **given})
    except ValidationError:
        raise _bad_messages(row) from None


def _with_plain_role(message: dict[str, Any]) -> dict[str, Any]:
    """`Assistant` and `gpt` are the assistant, whose last message may be the answer."""
    is_assistant = role_of(message.get("role")) == "assistant"
    return message | {"role": "assistant"} if is_assistant else message


def _trial(row: Row, found: Found) -> int:
    text = (row.label(column(found, "trial")) or "0").removesuffix(".0")
    if not (text.isdecimal() and len(text) < 19):
        raise InputError(
            f'{row.place}: the trial is "{short(text)}".\nNumber trials with 0, 1, 2 and so on.'
        )
    return int(text)


def _checks(row: Row, found: Found) -> dict[str, bool]:
    results: dict[str, Any] = {
        name.removeprefix("checks."): value
        for name, value in row.values.items()
        if name.startswith("checks.")
    }
    if _is_tau_bench(row):
        reward = _amount(row, {"reward": ("reward",)}, "reward")
        results["reward"] = None if reward is None else abs(reward - 1) <= 1e-6
    for name in found.get("checks", ()):
        value = row.values[name]
        if isinstance(value, str) and value.lstrip().startswith("{"):
            value = parse_json(value, f"{row.place}: `{name}`", row.path, row.line)
        results |= value if isinstance(value, dict) else {name: value}
    checks = {}
    for name, value in results.items():
        if (flag := as_flag(value)) is not None:
            checks[name.strip()] = flag
        elif not is_blank(value):
            raise InputError(
                f'{row.place}: the check `{short(name)}` is "{short(as_text(value) or "")}".\n'
                "Write true or false (or yes/no, pass/fail, 1/0)."
            )
    return checks


def _is_tau_bench(row: Row) -> bool:
    return "traj" in row.values and "reward" in row.values


def _amount(row: Row, found: Found, meaning: str) -> float | None:
    name = column(found, meaning)
    text = row.label(name)
    if text is None or text.casefold() in NO_NUMBER:
        return None
    try:
        typed = isinstance(row.values[name or ""], str)
        if meaning == "milliseconds" and typed and re.fullmatch(r"[1-9]\.\d{3}", text):
            raise ValueError("its point could mark thousands or decimals")
        return as_amount(text)
    except ValueError as reason:
        raise InputError(
            f'{row.place}: `{name}` is "{short(text)}", but {reason}.\n'
            "Write it like 1234.5, or leave it empty."
        ) from None


def _bad_messages(row: Row) -> InputError:
    return InputError(
        f"{row.place}: the messages must be a list of plain JSON objects.\n"
        'Write each like {"role": "assistant", "content": "..."}.'
    )
