"""An output as a reviewer sees it, and as an anchor holds it."""

from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.pairs import Side
from pairwise.records.review.queue import Said, Shown
from pairwise.verifiers.diffs import diff_of, read_diff
from pairwise.verifiers.steps import Speech, events_of


def shown(output: Output) -> Shown:
    """Messages are put in one form, since an API's own would tell whose they are."""
    diff, events = diff_of(output), events_of(output.messages)
    if events and events[-1] == Speech("assistant", output.text):
        events.pop()
    if len(events) == 1 and isinstance(events[0], Speech) and events[0].role == "user":
        events.pop()  # The task itself.
    return Shown(
        text="" if output.text == diff else output.text,
        diff=diff,
        diff_summary=str(read_diff(diff)) if diff.strip() else "",
        trajectory=tuple(
            Said(role=event.role, text=event.text) if isinstance(event, Speech) else event
            for event in events
        ),
    )


def as_text(side: Side) -> str:
    """All that a judge saw of an output but the verifiers' results, as one text."""
    trajectory = side.trajectory and f"Trajectory:\n{side.trajectory}"
    return "\n\n".join(filter(None, (side.text, side.diff, trajectory)))
