"""What a judge sees of an output, and of each step of its trajectory."""

from collections import deque
from collections.abc import Sequence

from pairwise.records.inputs.tasks import Output
from pairwise.records.inputs.trajectories import Step
from pairwise.records.judging.pairs import Side
from pairwise.records.settings.verifiers import Finding
from pairwise.verifiers.diffs import diff_of, read_diff
from pairwise.verifiers.steps import Speech, events_of
from pairwise.verifiers.text import one_line

_SPEECH_CHARS = 600
_CALL_CHARS = 200
_TRAJECTORY_LINES = 120
_RECENT_LINES = 8


def side_of(output: Output, findings: Sequence[Finding]) -> Side:
    """The same output and findings always give the same side, so its verdicts can be reused."""
    diff = diff_of(output)
    return Side(
        text=output.text,
        diff=output.diff or "",
        diff_summary=str(read_diff(diff)) if diff.strip() else "",
        evidence=tuple(
            f"{finding.verifier}: {finding.status}"
            + (f" ({finding.evidence})" if finding.evidence else "")
            for finding in findings
        ),
        trajectory=_compact(output),
    )


def step_views(output: Output) -> list[str]:
    """For each tool call, what a judge needs to say whether it was needed. Each is bounded."""
    views = []
    request = ""
    recent: deque[str] = deque(maxlen=_RECENT_LINES)
    last_same: dict[tuple[str, str], str] = {}
    for number, event in _numbered(output):
        line = _line(number, event)
        if isinstance(event, Step):
            call = event.tool, event.arguments
            sections = {
                "The user's latest message": "" if request in recent else request,
                "The same call was last made here": last_same.get(call),
                "Just before the call": "\n".join(recent),
                "The call to judge": _line(number, event, 3 * _CALL_CHARS),
            }
            views.append("\n\n".join(f"{key}:\n{text}" for key, text in sections.items() if text))
            last_same[call] = line
        elif event.role == "user":
            request = line
        recent.append(line)
    return views


def _compact(output: Output) -> str:
    events = _numbered(output)
    if events and events[-1][1] == Speech("assistant", output.text):
        events.pop()  # The side shows it as the text.
    if len(events) == 1 and isinstance(events[0][1], Speech):
        return ""  # One question and its answer: the packet holds both already.
    lines = [_line(number, event) for number, event in events]
    if (excess := len(lines) - _TRAJECTORY_LINES) > 0:
        half = _TRAJECTORY_LINES // 2
        lines[half:-half] = [f"[{excess} lines left out]"]
    return "\n".join(lines)


def _numbered(output: Output) -> list[tuple[int, Speech | Step]]:
    """Each event with the number of calls so far."""
    calls = 0
    return [(calls := calls + isinstance(e, Step), e) for e in events_of(output.messages)]


def _line(number: int, event: Speech | Step, limit: int = _CALL_CHARS) -> str:
    if isinstance(event, Speech):
        return f"{event.role}: {one_line(event.text, _SPEECH_CHARS)}"
    call = f"call {number}: {one_line(event.tool, 80)}({one_line(event.arguments, 2 * limit)})"
    marks = " [malformed]" * event.malformed + " [failed]" * event.failed
    result = "(no result)" if event.result is None else one_line(event.result, limit)
    return f"{call}{marks} -> {result}"
