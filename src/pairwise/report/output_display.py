"""An output as a person is shown it: its text, its diff and its trajectory, each within bounds."""

from collections.abc import Iterator, Sequence

from pairwise.records.inputs.trajectories import Step
from pairwise.records.results.scorecards import Exhibit, Moment
from pairwise.records.review.queue import Said, Shown
from pairwise.report.wording import clipped
from pairwise.review.labels.display import shown
from pairwise.store.batches.outputs import StoredOutput

MOST_MOMENTS = 300
STDERR_CHARS = 2000
_LEAST_CHARS = 200


def exhibit_of(stored: StoredOutput, most: int) -> Exhibit:
    """With its candidate's name, and what the verifiers found."""
    output = stored.output
    named = {
        "candidate": stored.candidate,
        "findings": stored.findings,
        "stderr": clipped(output.stderr, STDERR_CHARS) if output.crash else "",
    }
    return blind_exhibit(shown(output), most).model_copy(update=named)


def blind_exhibit(output: Shown, most: int) -> Exhibit:
    """`most` is the characters for each of the text, the diff and, roughly, the trajectory."""
    return Exhibit(
        candidate="",
        text=clipped(output.text, most),
        diff=clipped(output.diff, most),
        trajectory=tuple(_moments(output.trajectory, most)),
        stderr="",
        findings=(),
    )


def _room_for_each(events: Sequence[Said | Step], most: int) -> int | None:
    """The length to which the longest texts must be cut for all to fit. None if they fit whole."""
    texts = ((e.text,) if isinstance(e, Said) else (e.arguments, e.result or "") for e in events)
    sizes = sorted(len(text) for own in texts for text in own)
    for index, size in enumerate(sizes):
        if size > (share := most // (len(sizes) - index)):
            return max(share, _LEAST_CHARS)
        most -= size
    return None


def _moments(events: Sequence[Said | Step], most: int) -> Iterator[Moment]:
    room = _room_for_each(events, most)
    each = room or most
    gap = range(MOST_MOMENTS // 2, len(events) - MOST_MOMENTS // 2 if room else 0)
    for index, event in enumerate(events):
        if index in gap:
            if index == gap.start:
                yield Moment(role="gap", text=f"[{len(gap):,} steps left out]")
        elif isinstance(event, Said):
            yield Moment(role=event.role, text=clipped(event.text, each))
        else:
            yield Moment(
                role="call",
                tool=event.tool[:_LEAST_CHARS],
                text=clipped(event.arguments, each),
                result=event.result and clipped(event.result, each),
                failed=event.failed or event.malformed,
            )
