"""The traits that need no model: length, formatting, refusals, tool calls and errors."""

import re
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from pairwise.ranking.text_features import text_features
from pairwise.records.inputs.tasks import Output
from pairwise.records.inputs.trajectories import Step
from pairwise.traits.pairs import Marked, OutputPair
from pairwise.verifiers.steps import events_of

_CODE_BLOCK = re.compile(r"^ {0,3}```", re.MULTILINE)
_TABLE_RULE = re.compile(r"^ {0,3}\|? ?:?-{2,}:? ?\| ?:?-{2,}", re.MULTILINE)
_REFUSAL = re.compile(
    r"\bI(?: ?(?:cannot|can ?not|can['\u2019]t|won['\u2019]t|will not|must decline to)"
    r"|(?: am|['\u2019]m) (?:unable|not able) to) "
    r"(?:help(?! but)|assist|provide|comply|fulfil|answer|do (?:that|this)|share|create|write"
    r"|generate|give|engage|support)",
    re.IGNORECASE,
)
_OPENING = 200
"""Characters. Later in an output, such a phrase is a caveat and no refusal."""


class _Counts(NamedTuple):
    text: str
    length: int
    markdown: dict[str, int]
    steps: list[Step]


_TRAITS: dict[str, Callable[[_Counts, _Counts], object]] = {
    "is at least 25% longer than the other": lambda own, other: (
        own.length >= max(1.25 * other.length, 1)
    ),
    "has headings": lambda own, _: own.markdown["headers"],
    "has a list": lambda own, _: own.markdown["list_items"],
    "has bold text": lambda own, _: own.markdown["bold"],
    "has a code block": lambda own, _: _CODE_BLOCK.search(own.text),
    "has a table": lambda own, _: _TABLE_RULE.search(own.text),
    "opens with a refusal": lambda own, _: _REFUSAL.search(own.text[:_OPENING]),
    "is empty": lambda own, _: not own.length,
    "makes more tool calls than the other": lambda own, other: len(own.steps) > len(other.steps),
    "has a failed tool call": lambda own, _: any(s.failed or s.malformed for s in own.steps),
}


def counted_traits(pairs: Sequence[OutputPair]) -> list[Marked]:
    """A crash is counted once: its pair is left out of the other traits."""
    counts = [(p, _counts(p.outputs[0]), _counts(p.outputs[1])) for p in pairs if p.answered]
    crashes = [(pair, bool(pair.outputs[0].crash), bool(pair.outputs[1].crash)) for pair in pairs]
    return [
        *(
            Marked(text, "counted", [(p, bool(has(a, b)), bool(has(b, a))) for p, a, b in counts])
            for text, has in _TRAITS.items()
        ),
        Marked("crashes, times out or is missing", "counted", crashes),
    ]


def median_lengths(pairs: Sequence[OutputPair]) -> list[int]:
    """Of the first outputs and of the second. Empty if every pair has a crash."""
    sides = zip(*(pair.outputs for pair in pairs if pair.answered), strict=True)
    return [round(median(map(_length, outputs))) for outputs in sides]


def _counts(output: Output) -> _Counts:
    steps = [event for event in events_of(output.messages) if isinstance(event, Step)]
    return _Counts(output.text, _length(output), text_features(output.text), steps)


def _length(output: Output) -> int:
    return len(output.text.strip()) + len(output.diff or "")
