"""Tool calls in one form, whichever API recorded them, and the figures made from them."""

from pairwise.records.base import Record, Share


class Step(Record):
    """One tool call with its result."""

    tool: str
    """The name in snake_case, without a `functions.` or `mcp__server__` prefix."""
    arguments: str
    """JSON with sorted keys, or the raw text where that is not JSON."""
    malformed: bool = False
    """The call has no name, or its arguments are not a JSON object."""
    result: str | None = None
    """None when the trajectory holds no result for this call."""
    failed: bool = False
    """The result reports an error."""
    message: int
    """The index of the message that made the call. Parallel calls share it."""


class TrajectoryFigures(Record):
    """The counts for one output."""

    calls: int
    unnecessary_calls: int
    """Repeats of a call with nothing changed in between."""
    retries: int
    """Calls that try a tool again with other arguments after it refused the last ones."""
    malformed_calls: int


class TrajectorySummary(Record):
    """One candidate's trajectories. Counts are totals over `trajectories` outputs."""

    trajectories: int
    calls: int
    unnecessary_calls: int
    retries: int
    malformed_calls: int
    variation: Share | None
    """How much a task's calls differ between trials: 0 is not at all, 1 is entirely.

    None when no task has two trials.
    """
    repeated_tasks: int
    """The tasks with two or more trials, which `variation` rests on."""
