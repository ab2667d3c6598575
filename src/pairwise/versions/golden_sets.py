"""Putting a golden set before a judge."""

from collections.abc import Sequence
from typing import TypeVar

from pairwise.checks.questions import Ask, answer_of
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import SCORE_OF_A, Question, Reply, Verdict
from pairwise.records.review.agreement import GoldenOutput, GoldenPair, Label, Labelled
from pairwise.records.settings.judges import CriterionExample

Golden = TypeVar("Golden", GoldenPair, GoldenOutput)


def without_examples(
    rows: Sequence[Golden], examples: Sequence[Anchor | CriterionExample]
) -> list[Golden]:
    """Leave out the rows whose answer the judge is shown. They are told by content, not by id."""
    shown = set(map(_content, examples))
    return [row for row in rows if _content(row) not in shown]


def _content(row: GoldenPair | GoldenOutput | Anchor | CriterionExample) -> tuple[str, ...]:
    if isinstance(row, GoldenPair | Anchor):
        pair = row.pair
        return pair.task.strip(), *sorted(side.text.strip() for side in (pair.a, pair.b))
    return row.task.strip(), row.output.strip()


def judge_golden_pairs(rows: Sequence[GoldenPair], ask: Ask) -> list[Labelled]:
    """Label each pair as a tournament would: by the mean of both orders."""
    replies = ask(
        [
            Question(pair=row.pair, swapped=swapped, purpose="golden", subject=row.id)
            for row in rows
            for swapped in (False, True)
        ]
    )
    return [
        Labelled(
            id=row.id,
            human=row.human,
            critical=row.critical,
            judge=_label(straight, swapped),
            reasons=(
                *answer_of(straight).reasons,
                *(f"With A and B swapped: {reason}" for reason in answer_of(swapped).reasons),
            ),
        )
        for row, straight, swapped in zip(rows, replies[::2], replies[1::2], strict=True)
    ]


def _label(straight: Reply, swapped: Reply) -> Label | None:
    if not (isinstance(straight, Verdict) and isinstance(swapped, Verdict)):
        return None
    mean = (SCORE_OF_A[straight.winner] + SCORE_OF_A[swapped.unswapped(True)]) / 2
    return "tie" if mean == 0.5 else "A" if mean > 0.5 else "B"
