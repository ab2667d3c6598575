"""The order in which a page shows a scorecard's outline, and what it folds."""

import re
from dataclasses import replace

from pairwise.records.results.scorecards import Scorecard
from pairwise.records.service.tokens import Role
from pairwise.report.outline import Block, Detail, Outline, Paragraph, Section, warnings
from pairwise.report.outlines.scorecard import scorecard_outline
from pairwise.report.wording import count

_OF_A_FILE = re.compile(r"[^:]*\w\.\w+: ")
_MOST_INPUT_WARNINGS = 3


def laid_out(card: Scorecard, role: Role) -> tuple[Outline, list[Paragraph]]:
    """The outline without its next steps, and those steps, which the page sets in a row."""
    outline = scorecard_outline(card)
    steps = [b for b in outline.ending if isinstance(b, Paragraph) and b.command]
    ending = [block for block in outline.ending if block not in steps]
    if role == "operator" and card.result.status == "incomplete":  # The form stands for the step.
        steps = [step for step in steps if not step.command.startswith("pairwise resume")]
    beside = _folded(list(outline.beside), warnings(filter(_OF_A_FILE.match, card.result.warnings)))
    sections = sorted(outline.sections, key=_place)
    return replace(outline, beside=beside, ending=ending, sections=sections), steps


def _folded(blocks: list[Block], of_inputs: list[Paragraph]) -> list[Block]:
    """A benchmark's files can bring a screenful of notes, which would bury the ranking."""
    if len(of_inputs) <= _MOST_INPUT_WARNINGS:
        return blocks
    rest = [block for block in blocks if block not in of_inputs]
    return [*rest, Detail(f"{count(len(of_inputs), 'warning')} about the input files", of_inputs)]


def _place(section: Section) -> int:
    """What a terminal shows at once comes first; then where a candidate is worse, and how."""
    if not section.detail:
        return 0
    return 1 if section.key.startswith(("by-tag", "explanation-")) else 2
