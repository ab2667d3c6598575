"""Simulated judges for benchmarks/drift.py, replayed from LLMBar's recorded verdicts."""

import gzip
import json
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import MIRRORED, Failure, Question, Verdict

SUBSETS = ["Natural", *(f"Adversarial/{s}" for s in ("Neighbor", "GPTInst", "GPTOut", "Manual"))]
WINNERS = {"1": "A", "2": "B", None: None}
REPLIES = {
    **{w: Verdict(winner=w, confidence=0.8, reasons=("replayed",)) for w in ("A", "B", "tie")},
    None: Failure(kind="empty", detail="the recorded reply names no winner"),
}
CHARS_PER_TOKEN = 4
RUBRIC_CHARS = 600 * CHARS_PER_TOKEN


class QuickAnchor(Anchor):
    """Builds its pair once, not in each of many thousand batches."""

    @cached_property
    def pair(self):
        return super().pair


def read_records(root: Path, name: str, subsets=SUBSETS) -> list[dict]:
    records = []
    for subset in subsets:
        path = root / subset / name
        packed = path.with_name(path.name + ".gz")
        data = path.read_bytes() if path.exists() else gzip.decompress(packed.read_bytes())
        records += json.loads(data)
    return records


def read_anchors(root: Path, subsets=SUBSETS) -> list[Anchor]:
    """Each pair with its human label. Its id is its index."""
    return [
        QuickAnchor(
            id=str(index),
            task=row["input"],
            candidate_a=row["output_1"],
            candidate_b=row["output_2"],
            expected_winner=WINNERS[str(row["label"])],
        )
        for index, row in enumerate(read_records(root, "dataset.json", subsets))
    ]


def read_winners(root: Path, judge: str, subsets=SUBSETS) -> list[tuple]:
    """A judge's winner on each pair, unswapped and swapped, in the pair's own terms."""
    rows = read_records(root, f"evaluators/{judge}/result.json", subsets)
    return [
        tuple(WINNERS[row["results"][-1][f"swap = {order}"]["winner"]] for order in (False, True))
        for row in rows
    ]


@dataclass
class Replay:
    """Gives the recorded winner or, with probability `noise`, the other one."""

    winners: list[tuple]
    noise: float
    rng: random.Random

    def __call__(self, question: Question):
        if question.purpose == "wordier":
            return REPLIES["tie"]
        winner = self.winners[int(question.subject)][question.swapped]
        if winner and question.swapped != (self.rng.random() < self.noise):
            winner = MIRRORED[winner]
        return REPLIES[winner]


@dataclass
class Cutting:
    """A server that silently drops what is past its window.

    Its judge is generous: it answers as recorded while it can still read either output,
    and otherwise tosses a coin.
    """

    judge: Replay
    anchors: list[Anchor]
    drops: str
    window: int = 4096 * CHARS_PER_TOKEN

    def __call__(self, question: Question):
        pair, anchor = question.pair, self.anchors[int(question.subject)]
        sides = [(pair.a.text, anchor.candidate_a), (pair.b.text, anchor.candidate_b)]
        spans, length = [], RUBRIC_CHARS + len(pair.task)
        for shown, own in reversed(sides) if question.swapped else sides:
            start = length + (0 if shown.startswith(own) else len(shown) - len(own))
            spans.append((start, start + len(own)))
            length += len(shown)
        lost = length - self.window
        cut = {"start": 0, "middle": self.window // 2, "end": self.window}[self.drops]
        if lost <= 0 or any(end <= cut or start >= cut + lost for start, end in spans):
            return self.judge(question)
        return REPLIES[self.judge.rng.choice("AB")]
