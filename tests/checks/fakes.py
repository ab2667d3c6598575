"""Anchors, judges and a batch driver for the tests of the checks."""

import random
import re

from pairwise.checks.check import Context
from pairwise.checks.monitor import Monitor
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import MIRRORED, Pair, Question, Side, Verdict
from pairwise.records.settings.tournament import Calibration


def make_anchors(count=50, critical=(), start=0):
    anchors = []
    for n in range(start, start + count):
        good, bad = f"GOOD answer {n}.", f"BAD answer {n}."
        anchors.append(
            Anchor(
                id=f"a{n}",
                task=f"Task {n}.",
                candidate_a=bad if n % 2 else good,
                candidate_b=good if n % 2 else bad,
                expected_winner="B" if n % 2 else "A",
                reason="It is the good one.",
                critical=n in critical,
                category="odd" if n % 2 else "even",
            )
        )
    return anchors


def real_pair(n):
    return Pair(task=f"Real {n}.", a=Side(text=f"GOOD {n}"), b=Side(text=f"BAD {n}"))


def long_pair(chars):
    return Pair(task="Long.", a=Side(text="x" * (chars // 2)), b=Side(text="y" * (chars // 2)))


def shown_texts(question):
    a, b = question.pair.a.text, question.pair.b.text
    return (b, a) if question.swapped else (a, b)


def verdict(winner, reason="Looks right.", confidence=0.8):
    return Verdict(winner=winner, confidence=confidence, reasons=(reason,))


class Judge:
    """Picks the GOOD answer, except where `wrong` says otherwise or noise strikes."""

    def __init__(self, wrong=lambda question: False, noise=0.0, seed=0, confidence=0.8):
        self.wrong, self.noise, self.confidence = wrong, noise, confidence
        self.rng = random.Random(seed)
        self.asked = []

    def __call__(self, questions):
        self.asked += questions
        return [self.reply(question) for question in questions]

    def reply(self, question):
        first, second = ("GOOD" in text for text in shown_texts(question))
        winner = "tie" if first == second else "A" if first else "B"
        if self.wrong(question) or self.rng.random() < self.noise:
            return verdict(MIRRORED[winner], "Looks wrong.", self.confidence)
        return verdict(winner, confidence=self.confidence)

    def check_counts(self, longest):
        """As with a server whose window is far off, which takes two calls to see."""
        self.asked += [Question(pair=longest, swapped=False, purpose="padded", subject="")] * 2
        return False

    def calls(self, purpose):
        return sum(question.purpose == purpose for question in self.asked)


def misses(*subjects):
    return lambda question: question.subject in subjects


def differs_on_real_pairs(question):
    """A third of the real pairs, and no anchor."""
    return bool(real := re.match(r"Real (\d+)", question.pair.task)) and int(real[1]) % 3 == 0


def make_monitor(anchors, baseline=None, pairs=24, floor=0.9, settings=None, **more):
    settings = Calibration(min_accuracy=floor, **settings or {})
    return Monitor(
        Context(settings=settings, anchors=anchors, baseline=baseline, pairs=pairs, **more)
    )


def pair_questions(n):
    pair = real_pair(n)
    return [Question(pair=pair, swapped=s, purpose="pair", subject=f"p{n}") for s in (False, True)]


def run_batch(anchors, judge, baseline=None, pairs=24, halfway=None, **options):
    """Drive a monitor as a batch does, and return it with the number of pairs sent."""
    monitor = make_monitor(anchors, baseline, pairs, check_counts=judge.check_counts, **options)
    if not monitor.open(judge):
        return monitor, 0
    for sent in range(1, pairs + 1):
        if halfway and sent > pairs // 2:
            judge = halfway
        questions = pair_questions(sent) + monitor.interleave(sent)
        for question, reply in zip(questions, judge(questions), strict=True):
            monitor.observe(question, reply)
        if monitor.suspicious and not monitor.confirm(judge):
            return monitor, sent
    monitor.close(judge)
    return monitor, pairs


def fired(monitor):
    return [(alarm.check, alarm.stage) for alarm in monitor.report().alarms]
