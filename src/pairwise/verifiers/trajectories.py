"""The three trajectory figures: unnecessary calls, retries, and variation between trials."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean

from pairwise.records.inputs.tasks import Output
from pairwise.records.inputs.trajectories import Step, TrajectoryFigures, TrajectorySummary
from pairwise.verifiers.steps import Speech, events_of

# A message list does not say which tools only read, so their names have to.
_READS = re.compile(
    r"(get|list|read|search|find|look_?up|fetch|view|show|describe|grep|glob|ls|cat|think"
    r"|calculate|calculator|web_search|web_fetch)(_(?!(.*_)?(and|or)_)|$)"
)
_NOT_THE_ARGUMENTS = re.compile(
    r"timed? ?out|rate.?limit|too many requests|service unavailable|temporar|overloaded"
    r"|connection|internal (server )?error|try again later",
    re.IGNORECASE,
)
_PROGRAM = re.compile(r'"(?:command|cmd)":\W*([^\s"]+)')


def summarise_trajectories(outputs: Iterable[Output]) -> TrajectorySummary | None:
    """The figures of one candidate, or None if none of its outputs has a trajectory."""
    figures = []
    routes: defaultdict[str, list[list[int]]] = defaultdict(list)
    symbols: dict[object, int] = {}
    for output in outputs:
        if output.messages:
            events = events_of(output.messages)
            figures.append(_count(events))
            routes[output.task_id].append(_route(events, symbols))
    if not figures:
        return None
    variations = [_variation(trials) for trials in routes.values() if len(trials) > 1]
    return TrajectorySummary(
        trajectories=len(figures),
        calls=sum(f.calls for f in figures),
        unnecessary_calls=sum(f.unnecessary_calls for f in figures),
        retries=sum(f.retries for f in figures),
        malformed_calls=sum(f.malformed_calls for f in figures),
        variation=fmean(variations) if variations else None,
        repeated_tasks=len(variations),
    )


def _count(events: Sequence[Speech | Step]) -> TrajectoryFigures:
    steps = [event for event in events if isinstance(event, Step)]
    return TrajectoryFigures(
        calls=len(steps),
        unnecessary_calls=_unnecessary_calls(events),
        retries=_retries(steps),
        malformed_calls=sum(step.malformed for step in steps),
    )


def _unnecessary_calls(events: Sequence[Speech | Step]) -> int:
    """Calls that repeat an earlier one and get its result, with nothing changed in between."""
    count = 0
    lookups: dict[tuple[str, str], str | None] = {}
    actions: dict[tuple[str, str], str | None] = {}
    for event in events:
        if isinstance(event, Speech):
            if event.role == "user":
                actions.clear()  # The user may ask for an action again; what was read still holds.
            continue
        if _is_outage(event):
            continue
        call = event.tool, event.arguments
        known = lookups if _READS.match(event.tool) or _is_refused(event) else actions
        if call in known and known[call] == event.result:
            count += 1
        elif known is actions or call in known:  # It acted, or saw that something else had.
            lookups.clear()
            actions.clear()
        known[call] = event.result
    return count


def _retries(steps: Sequence[Step]) -> int:
    """Calls with other arguments to a tool that refused an earlier call; one for each refusal."""
    count = 0
    refused: dict[tuple[str, str], Step] = {}
    for step in steps:
        # A shell is many tools: `ls` after a failed `pytest` is no retry.
        program = _PROGRAM.search(step.arguments)
        tool = step.tool, program[1] if program else ""
        earlier = refused.get(tool)
        if earlier and earlier.message < step.message:  # A parallel call has not seen the error.
            count += earlier.arguments != step.arguments
            del refused[tool]
        if _is_refused(step):
            refused[tool] = step
    return count


def _is_outage(step: Step) -> bool:
    return step.failed and bool(_NOT_THE_ARGUMENTS.search((step.result or "")[:300]))


def _is_refused(step: Step) -> bool:
    return step.malformed or (step.failed and not _is_outage(step))


def _route(events: Sequence[Speech | Step], symbols: dict[object, int]) -> list[int]:
    """Two symbols a call, so that the same tool with other arguments differs by half."""
    return [
        symbols.setdefault(part, len(symbols))
        for event in events
        if isinstance(event, Step)
        for part in (event.tool, (event.tool, event.arguments))
    ]


def _variation(routes: list[list[int]]) -> float:
    from rapidfuzz.distance import Levenshtein

    return fmean(Levenshtein.normalized_distance(a, b) for a, b in combinations(routes, 2))
