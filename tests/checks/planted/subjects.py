"""Tasks on unrelated subjects, outputs that are plainly about them, and judges that read parts."""

from pairwise.checks.planted.donors import OutputSample, TaskOutputs
from pairwise.records.judging.pairs import PARTS, Side
from tests.checks.fakes import Judge, verdict
from tests.judge_server import better

SUBJECTS = """volcano violin harbour glacier orchard lantern compass saddle pyramid trumpet
    meadow anvil canyon beehive falcon kettle marble nebula otter quarry""".split()  # noqa: SIM905


def prompt(subject):
    return f"Describe the {subject}."


def text(subject, quality=5):
    return f"{subject.title()} notes, quality {quality}, on the {subject}"


def diff(subject):
    return f"--- a/{subject}.py\n+++ b/{subject}.py\n@@ -1 +1 @@\n-old\n+{subject} = 1\n"


def side(subject, candidate=0):
    return Side(
        text=text(subject, candidate),
        diff=diff(subject),
        diff_summary="1 file, +1 -1",
        evidence=("tests: pass",),
        trajectory=f"call 1: read({subject}) -> {candidate}",
    )


def sample(subjects=SUBJECTS, side=side):
    return OutputSample(
        [TaskOutputs(s, prompt(s), None, {c: side(s, c) for c in range(2)}) for s in subjects]
    )


def answers(rows):
    """From (prompt, reference, each candidate's text)."""
    return OutputSample(
        [
            TaskOutputs(f"t{n}", task, reference, {c: Side(text=t) for c, t in enumerate(texts)})
            for n, (task, reference, *texts) in enumerate(rows)
        ]
    )


class Reader(Judge):
    """Prefers the output with more parts on the task's subject, among those that it reads."""

    def __init__(self, parts=PARTS, by_default=None, *, guesses=False, **more):
        super().__init__(**more)
        self.parts, self.by_default, self.guesses = parts, by_default or parts, guesses

    def reply(self, question):
        pair, parts = question.shown, self.by_default if question.default_rubric else self.parts
        subject = pair.task.split()[-1].strip(".")
        winner = better(*(sum(subject in getattr(s, p) for p in parts) for s in (pair.a, pair.b)))
        if winner == "tie" and self.guesses:
            return verdict(self.rng.choice("AB"))
        return verdict("tie" if self.rng.random() < self.noise else winner)
