"""The check for a judge that rewards wordiness. It only warns."""

from collections.abc import Iterator

from pairwise.checks.anchors import shortest_with_a_winner
from pairwise.checks.check import Check, Finding, planned
from pairwise.checks.questions import Ask, Case, ask_each, misses, shown
from pairwise.records.judging.checks import PlannedCheck, Stage
from pairwise.records.judging.pairs import Question

_WORDIER = (
    "Thank you for this request. Here is my complete and carefully considered answer.\n\n{}\n\n"
    "To sum up, the above is my answer to your request. I hope that it is helpful, and that it "
    "covers all that you were looking for. Please let me know if there is anything else."
)


class LengthBias(Check):
    """Sets the good answers of two anchors against their own wordier copies."""

    name = "length bias"
    claim = "reads_outputs"
    skipped_when_light = True

    def plan(self) -> Iterator[PlannedCheck]:
        yield planned("wordier probe", "opening", [case.question for case in self._cases()])

    def run(self, stage: Stage, ask: Ask) -> list[Finding]:
        cases = self._cases() if stage == "opening" else []
        ask_each(cases, ask)
        # More than half, because a judge that goes by position gives the copy exactly half.
        if (wins := len(cases) - len(misses(cases))) > len(cases) / 2:
            self.warnings.append(
                f"The judge preferred a wordier copy of the same answer in {wins} of "
                f"{len(cases)} calls. Set `control: length` to rank with length held equal."
            )
        return []

    def _cases(self) -> list[Case]:
        """A hit is a win for the copy."""
        cases = []
        for anchor in shortest_with_a_winner(self.context.known_anchors, 2):
            good = anchor.pair.a if anchor.expected_winner == "A" else anchor.pair.b
            copy = good.model_copy(update={"text": _WORDIER.format(good.text)})
            if copy.size > self.context.max_output_chars:
                continue
            pair = anchor.pair.model_copy(update={"a": good, "b": copy})
            for swapped in False, True:
                asked = Question(pair=pair, swapped=swapped, purpose="wordier", subject=anchor.id)
                cases.append(Case(asked, shown("B", swapped)))
        return cases
