"""A batch against its release gates."""

from collections.abc import Iterator

from pairwise.records.settings.gates import GateResult
from pairwise.report.outline import Block, Cell, Outline, Paragraph, Tone, paragraphs, tables
from pairwise.report.wording import ANSWERS

_TONES: dict[str, Tone] = {"fail": "bad", "inconclusive": "warn", "pass": "good", "blocked": "bad"}
"""The worst first."""


def gates_outline(gates: GateResult) -> Outline:
    beside = [*paragraphs(gates.reasons), *conditions(gates)]
    return Outline(verdict(gates), beside, ending=[Paragraph(f"Batch {gates.batch}.", "quiet")])


def verdict(gates: GateResult) -> Paragraph:
    return Paragraph(gates.summary, _TONES[gates.verdict])


def conditions(gates: GateResult) -> Iterator[Block]:
    order = list(_TONES)
    yield from tables(
        {
            "result": Cell(ANSWERS[each.verdict], "informs only", "quiet")
            if each.inform
            else Cell(ANSWERS[each.verdict], tone=_TONES[each.verdict]),
            "for": each.subject,
            "condition": each.name,
            "evidence": each.detail,
        }
        for each in sorted(gates.conditions, key=lambda c: (c.inform, order.index(c.verdict)))
    )
    yield from paragraphs(gates.notes, "quiet")
