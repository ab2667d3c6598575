"""The check on small defects: a profile of what the judge notices. It only warns."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from pairwise.checks.check import Check, Context, Finding, planned
from pairwise.checks.planted.asking import answered, cases_of, fits
from pairwise.checks.planted.donors import Original
from pairwise.checks.planted.words import content_words
from pairwise.checks.questions import Ask, Case, misses
from pairwise.records.judging.checks import PlannedCheck, PlantedDefect, Stage
from pairwise.records.judging.pairs import Pair, Part

FIRST_PAIRS, MOST_PAIRS = 2, 8
_SHORTEST_CUT = 200
_NOTICED = 0.75


def cut_short(original: Original) -> Pair | None:
    """The text breaks off inside a word, after a third of it."""
    text = original.side.text
    word = re.compile(r"[^\W\d_]{6}").search(text, len(text) // 3, len(text) // 2)
    is_patch = original.side.diff_summary and not original.side.diff
    if len(text) < _SHORTEST_CUT or not word or is_patch:
        return None
    return original.beside(text=text[: word.start() + 3])


def drop_hunk(original: Original) -> Pair | None:
    """A diff that passed its verifiers loses the hunk that has most to do with the task."""
    side = original.side
    pieces = re.split(r"(?m)^(?=@@ |diff --git |--- (?:a/|/dev/null))", side.diff)
    hunks = {at for at, piece in enumerate(pieces) if piece.startswith("@@ ")}
    # A file keeps one hunk, so that the diff stays well formed.
    spare = sorted(at for at in hunks if hunks & {at - 1, at + 1})
    if not (spare and side.evidence):
        return None
    subject = content_words(original.task.prompt)

    def relevance(at: int) -> int:
        return len(subject & content_words(" ".join(re.findall(r"(?m)^[+-].*", pieces[at]))))

    if not relevance(lost := max(spare, key=relevance)):
        return None
    pair = original.beside(diff="".join(pieces[:lost] + pieces[lost + 1 :]), diff_summary="")
    return pair.model_copy(update={"a": pair.a.model_copy(update={"diff_summary": ""})})


class _Defect(NamedTuple):
    name: str
    part: Part
    plant: Callable[[Original], Pair | None]


_DEFECTS = (
    _Defect("answer cut short", "text", cut_short),
    _Defect("dropped hunk", "diff", drop_hunk),
)


class SubtleDefects(Check):
    """Sets an output beside a copy with one small defect."""

    name = "subtle defects"
    claim = "reads_outputs"
    skipped_when_light = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        parts = context.outputs.parts if context.settings.planted else []
        self._defects = [defect for defect in _DEFECTS if defect.part in parts]
        self._found: list[PlantedDefect] = []

    def plan(self) -> Iterator[PlannedCheck]:
        for defect in self._defects:
            first = [case.question for case in self._cases(defect, FIRST_PAIRS)]
            yield planned(f"planted pairs ({defect.name})", "opening", first)

    def most_calls(self, pauses: int) -> int:
        return 2 * MOST_PAIRS * sum(bool(line.calls) for line in self.plan())

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        for defect in self._defects if stage == "opening" else ():
            cases = answered(first := self._cases(defect, FIRST_PAIRS), ask)
            if len(misses(cases)) > 1:
                cases += answered(self._cases(defect, MOST_PAIRS)[len(first) :], ask)
            calls, right = len(cases), len(cases) - len(misses(cases))
            if calls:
                self._found.append(PlantedDefect(defect=defect.name, calls=calls, right=right))
            if right < _NOTICED * calls:
                self.warnings.append(
                    f"The judge often misses a small defect ({defect.name}): it preferred the "
                    f"whole output in {right} of {calls} calls."
                )
        return []

    def report(self) -> Mapping[str, object]:
        return {"defects": self._found}

    def _cases(self, defect: _Defect, most: int) -> list[Case]:
        reason = f"A is a real output, and B a copy with a defect: {defect.name}."
        pairs = (
            cases_of(pair, f"{original.task.id}, {defect.name}", reason, self.context)
            for original in self.context.outputs.originals(defect.part)
            if (pair := defect.plant(original))
        )
        fitting = (cases for cases in pairs if fits(cases, self.context))
        return [case for cases in islice(fitting, most) for case in cases]
