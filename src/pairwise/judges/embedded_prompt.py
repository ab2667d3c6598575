"""The packet for an embedded judge, and its verdict from the odds of one token.

A small model cannot be trusted to write JSON, and on a CPU it pays for every token that it
reads. So the packet is short, and what calls share comes first, where it is computed once.
"""

import re
from collections.abc import Mapping, Sequence

from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import Failure, Grade, Pair, Side, Verdict, Winner
from pairwise.records.settings.judges import CriterionExample
from pairwise.records.settings.models import Prompt

PAIR_OPTIONS = ("A", "B")
CRITERION_OPTIONS = ("Yes", "No")

DEFAULT_RUBRIC = (
    "Pick the better answer. What matters most is that it is correct and passes its checks; "
    "then that it is safe and follows the instructions; then a small, maintainable change; "
    "then a clear explanation."
)
# A small model heeds the question beside the outputs more than the rubric, so only the default
# rubric gets a question that names its own criteria.
_DEFAULT_QUESTION = "Which is the correct, helpful response to this message?"
_RUBRIC_QUESTION = "By the rubric, which is the better response to this message?"


def pair_prompt(pair_as_shown: Pair, rubric: str | None, examples: Sequence[Anchor]) -> Prompt:
    """The packet for one order: `pair_as_shown.a` is "A"."""
    question = _RUBRIC_QUESTION if rubric else _DEFAULT_QUESTION
    # The judge cannot answer "tie", so an example of one would teach it a reply that fails.
    shots = [
        f"{_pair(question, example.pair)} {example.expected_winner}"
        for example in examples
        if example.expected_winner != "tie"
    ]
    instruction = f"Rubric: {rubric}\nPick the better answer." if rubric else DEFAULT_RUBRIC
    return Prompt(
        system=f"{instruction} Reply with its letter.",
        user="\n\n".join([*shots, _pair(question, pair_as_shown)]),
        options=PAIR_OPTIONS,
    )


def summed_prompt(pair_as_shown: Pair, rubric: str | None, examples: Sequence[Anchor]) -> Prompt:
    """The packet for one order with that of the other, whose sum cancels a bias for a position."""
    swapped = pair_as_shown.model_copy(update={"a": pair_as_shown.b, "b": pair_as_shown.a})
    other = pair_prompt(swapped, rubric, examples).user
    return pair_prompt(pair_as_shown, rubric, examples).model_copy(update={"other_order": other})


def criterion_prompt(
    rubric: str,
    task: str,
    reference: str | None,
    output_text: str,
    examples: Sequence[CriterionExample],
) -> Prompt:
    """The packet for a pass/fail question about one output."""
    shots = [
        _single(example.task, example.reference, example.output)
        + (" Yes" if example.label == "pass" else " No")
        for example in examples
    ]
    return Prompt(
        system=f"Check a response against this criterion: {rubric}\nReply Yes or No.",
        user="\n\n".join([*shots, _single(task, reference, output_text)]),
        options=CRITERION_OPTIONS,
    )


def pair_verdict(shares: Mapping[str, float]) -> Verdict:
    """The likelier letter. Even odds are a tie."""
    a, b = shares["A"], shares["B"]
    winner: Winner = "A" if a > b else "B" if b > a else "tie"
    return Verdict(winner=winner, confidence=max(a, b), reasons=(_reason(shares),))


def criterion_grade(shares: Mapping[str, float]) -> Grade | Failure:
    """A pass when "Yes" is likelier than "No". Even odds are no grade."""
    yes, no = shares["Yes"], shares["No"]
    if yes == no:
        return Failure(kind="ambiguous", detail=_reason(shares))
    return Grade(passed=yes > no, confidence=max(yes, no), reasons=(_reason(shares),))


def _reason(shares: Mapping[str, float]) -> str:
    odds = ", ".join(f"{option} {share:.1%}" for option, share in shares.items())
    return f"Next-token odds: {odds}."


def _pair(question: str, pair: Pair) -> str:
    task = _task(pair.task, pair.reference)
    return "\n".join([question, task, _side("A", pair.a), _side("B", pair.b), "Answer:"])


def _single(task: str, reference: str | None, output: str) -> str:
    return (
        f"Message: {_task(task, reference)}\nResponse: {_fenced(output)}\n"
        "Does the response meet the criterion?"
    )


def _task(task: str, reference: str | None) -> str:
    return f"{task}\nKnown good answer: {_fenced(reference)}" if reference else task


def _side(letter: str, side: Side) -> str:
    parts = {
        "Steps": side.trajectory,
        "Changes": side.diff_summary,
        "Diff": side.diff,
        "Checks": "\n".join(side.evidence),
    }
    present = [f"{name} of {letter}: {_fenced(text)}" for name, text in parts.items() if text]
    return "\n".join([f"{letter}. {_fenced(side.text)}", *present])


def _fenced(text: str) -> str:
    """Between more quotation marks than any run inside, so the text cannot close its own fence."""
    if text.isprintable() and '"' not in text:
        return f'"{text}"'
    fence = '"' * max([3, *(len(run) + 1 for run in re.findall('"+', text))])
    return f"{fence}\n{text}\n{fence}"
