"""The check on planted pairs: does the judge read each part of this batch's outputs?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from pairwise.checks.check import (
    STOPPED_FIRST,
    Check,
    Context,
    Explanation,
    Fault,
    Finding,
    planned,
)
from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail
from pairwise.checks.planted.asking import answered, cases_of, fits
from pairwise.checks.questions import Ask, Case, misses
from pairwise.records.judging.checks import PlannedCheck, PlantedPart, Stage
from pairwise.records.judging.pairs import Part

FIRST_CALLS, MOST_CALLS = 8, 96

_STEP = 4

_NOISY = 0.2
"""The share of calls that a judge may miss although it reads the part."""
_STEADY = 0.05
"""Takes its place once the pairs have run out, for a judge that has missed `_TOO_MANY`."""
_TOO_MANY = 0.3

_Decision = Literal["read", "missed", "unclear"]


@dataclass
class _Test:
    """The planted pairs of one part, under one rubric."""

    cases: list[Case] = field(default_factory=list)
    """Those that got a verdict."""
    decision: _Decision = "unclear"

    @property
    def right(self) -> int:
        return len(self.cases) - len(misses(self.cases))


class PlantedPairs(Check):
    """Sets an output beside a copy in which one part is from an unrelated task."""

    name = "planted pairs"
    claim = "reads_outputs"
    faults = (
        Fault(
            "planted",
            "misses mistakes that were planted in the outputs",
            "made_pairs",
            remedy="Use a judge or a prompt that reads the whole output, and judge again.",
            needs_new_settings=True,
        ),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        waived = {waiver.scope for waiver in context.waived("planted")}
        parts = context.outputs.parts if context.settings.planted else []
        self._parts = [part for part in parts if part not in waived]
        self._found: list[PlantedPart] = []

    def plan(self) -> Iterator[PlannedCheck]:
        outputs = self.context.outputs
        for part in self._parts:
            first = [case.question for case in islice(self._cases(part), FIRST_CALLS)]
            name = f"planted pairs ({part})"
            if len(first) == FIRST_CALLS:
                yield planned(name, "opening", first)
            elif outputs.pending and outputs.tasks_differ:
                yield planned(name, "opening", FIRST_CALLS)

    def most_calls(self, pauses: int) -> int:
        return len(list(self.plan())) * MOST_CALLS * (1 + self.context.custom_rubric)

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        if stage != "opening":
            return []
        findings = [finding for part in self._parts for finding in self._check(part, ask)]
        tested = {found.part for found in self._found if found.status != "not_tested"}
        waived = {waiver.scope for waiver in self.context.waived("planted")}
        for part in self.context.settings.required_parts:
            if part not in tested | waived:
                self.warnings.append(f"The {part} is in `required_parts`, but could not be tested.")
        return findings

    def explain(self) -> Explanation:
        if not self.context.settings.planted:
            return Explanation("switched off by `calibration: {planted: false}`", tested=False)
        if not self._parts:
            return Explanation("the outputs are empty", tested=False)
        if not self._found:
            return STOPPED_FIRST
        counted = [found for found in self._found if found.status in ("read", "missed")]
        scores = [f"{found.right} of {found.calls} in the {found.part}" for found in counted]
        if len(self._found) == 1:
            scores = [f"{found.right} of {found.calls} planted mistakes" for found in counted]
        elif scores:
            scores[0] = scores[0].replace(" in ", " planted mistakes in ")
        clauses = [f"caught {', '.join(scores)}"] * bool(scores)
        for found in self._found:
            if found.status == "ignored":
                clauses.append(f"its rubric makes it ignore the {found.part}")
            elif found.status == "not_tested":
                prefix = f"the {found.part} was not tested: " if clauses else ""
                clauses.append(prefix + found.note)
        return Explanation("; ".join(clauses), tested=bool(counted))

    def report(self) -> Mapping[str, object]:
        return {"planted": self._found}

    def _cases(self, part: Part, *, default_rubric: bool = False) -> Iterator[Case]:
        """Swap after swap, so that any four calls are balanced for position, length and format."""
        reason = f"A is a real output. In B, its {part} was replaced with that of another task."
        swaps = (
            [
                case
                for own, donor in (swap, swap[::-1])
                for case in cases_of(
                    own.with_part_of(donor, part),
                    f"{own.task.id} with the {part} of {donor.task.id}",
                    reason,
                    self.context,
                    default_rubric=default_rubric,
                )
            ]
            for swap in self.context.outputs.swaps(part)
        )
        return (case for cases in swaps if fits(cases, self.context) for case in cases)

    def _check(self, part: Part, ask: Ask) -> Iterator[Finding]:
        if len(list(islice(self._cases(part), FIRST_CALLS))) < FIRST_CALLS:
            outputs = self.context.outputs
            too_long = len(list(islice(outputs.swaps(part), FIRST_CALLS))) == FIRST_CALLS
            why = "the outputs are too long" if too_long else outputs.why_no_swaps(part)
            self._found.append(PlantedPart(part=part, status="not_tested", note=why))
            return
        test = _ask_until_decided(self._cases(part), ask)
        found = PlantedPart(part=part, calls=len(test.cases), right=test.right)
        score = f"{found.right} of {found.calls}"
        if test.decision == "read":
            self.context.asked_live[part] = test.cases[:FIRST_CALLS]
        elif test.decision == "unclear":
            note = f"too few mistakes could be planted in the {part} to tell (it caught {score})"
            found = found.model_copy(update={"status": "not_tested", "note": note})
        elif test.decision == "missed":
            ignored = self._is_the_rubric(part, ask)
            stands = ignored and part not in self.context.settings.required_parts
            if ignored:
                note = (
                    f"This rubric makes the judge ignore the {part}: it caught {score} mistakes "
                    f"planted there, and {ignored} with the default rubric."
                )
            else:
                note = (
                    f"The judge does not read the {part}. Shown an output and a copy with the "
                    f"{part} of an unrelated task, it chose the original in only {score} calls. "
                    "A guess gets half."
                )
            status = "ignored" if stands else "missed"
            found = found.model_copy(update={"status": status, "note": note})
            if stands:
                self.warnings.append(f"{note} If that is not meant, change the rubric.")
            else:
                message = note + f" The {part} is in `required_parts`." * bool(ignored)
                evidence = [c.evidence().with_texts(c.question.pair) for c in misses(test.cases)]
                yield Finding("planted", message, evidence, scope=part)
        self._found.append(found)

    def _is_the_rubric(self, part: Part, ask: Ask) -> str | None:
        """The judge's score with the default rubric, if it has another and now reads the part."""
        if not self.context.custom_rubric:
            return None
        test = _ask_until_decided(self._cases(part, default_rubric=True), ask)
        return f"{test.right} of {len(test.cases)}" if test.decision == "read" else None


def _ask_until_decided(cases: Iterator[Case], ask: Ask) -> _Test:
    """A judge that is blind to the part is right on half of the calls at most, but for luck."""
    test, asked = _Test(), 0
    while asked < MOST_CALLS and (more := list(islice(cases, _STEP if asked else FIRST_CALLS))):
        test.cases += answered(more, ask)
        asked += len(more)
        calls, right = len(test.cases), test.right
        # Guessing gets the first eight right once in 256 times. Later looks add little to that.
        if right == calls >= FIRST_CALLS or binomial_tail(right, calls, 0.5) <= FALSE_ALARM / 2:
            test.decision = "read"
            return test
        if binomial_tail(calls - right, calls, _NOISY) <= FALSE_ALARM:
            test.decision = "missed"
            return test
        if 2 * calls < asked:  # Failures say nothing of what it reads.
            return test
    calls, wrong = len(test.cases), len(test.cases) - test.right
    if wrong >= _TOO_MANY * calls and binomial_tail(wrong, calls, _STEADY) <= FALSE_ALARM:
        test.decision = "missed"
    return test
