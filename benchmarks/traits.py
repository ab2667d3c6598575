"""What `explain` finds, and what it reports by chance: python -m benchmarks.traits

Both sides are random halves of one model's AlpacaEval outputs. A simulated model reads the real
prompts and writes replies for the real parser. It proposes chance differences and invented traits,
and it measures with errors and a bias for the first output.
"""

import argparse
import gzip
import json
import random
import re
import sys
from collections import Counter
from functools import cache

from pairwise.judges.trait_prompts import MOST_TRAITS, SHOWN_BY
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.results.explanations import DEFAULT_TASKS
from pairwise.traits.counted import counted_traits
from pairwise.traits.differences import held_up
from pairwise.traits.pairs import OutputPair
from pairwise.traits.proposed import ModelTraits
from tests.shared_data import ROOT

SENTENCE, PLANTED = " Your mileage may vary.", "says that mileage may vary"
SHARE = 0.4
FULL_SIZE = 130
"""The most tasks that the model reads by default."""
NOTICES = 0, 0.3, 0.7
"""The chance that a call proposes the planted trait, by whether 0, 1 or more outputs have it."""
WRONG, SAYS_FIRST = 0.1, 0.15
"""The chances of an error on one output, and of answering "A" without reading."""
ANSWERS = {shown: answer for answer, shown in SHOWN_BY.items()}
BLOCK = re.compile(r"<(\w+)-(\w{12})>\n(.*?)\n</\1-\2>", re.DOTALL)


@cache
def words(text):
    return frozenset(re.findall(r"[a-z]{4,}", text.removesuffix(SENTENCE).lower()))


class SimulatedModel:
    def __init__(self, rng):
        self.rng = rng

    def ask(self, questions):
        return [self.answer(question) for question in questions]

    def answer(self, question):
        blocks = {}
        for name, _, text in BLOCK.findall(question.prompt.user):
            blocks.setdefault(name, []).append(text)
        reply = getattr(self, question.step)(**blocks)
        return question.read(json.dumps(reply), question.prompt.user)

    def propose(self, **blocks):
        """The words that differ most in what it reads, and two traits that it makes up."""
        a, b = blocks["output_A"], blocks["output_B"]
        gaps = Counter(word for text in a for word in words(text))
        gaps.subtract(word for text in b for word in words(text))
        traits = [f"uses {w}" for w in sorted(gaps, key=lambda w: (-abs(gaps[w]), w))[:2]]
        traits += [f"has quirk {self.rng.randrange(10**6)}" for _ in range(2)]
        if self.rng.random() < NOTICES[min(sum(SENTENCE in text for text in a + b), 2)]:
            traits.append(PLANTED)
        self.rng.shuffle(traits)
        return {"traits": traits}

    def select(self, traits):
        """It does not know which is real, and keeps the first that fit."""
        return {"keep": list(range(1, len(traits[0].splitlines()) + 1))[:MOST_TRAITS]}

    def measure(self, traits, **blocks):
        answers = {}
        for number, _, trait in (line.partition(". ") for line in traits[0].splitlines()):
            sides = (self.shows(trait, blocks[f"output_{side}"][0]) for side in "AB")
            read = ANSWERS[tuple(shown != (self.rng.random() < WRONG) for shown in sides)]
            answers[number] = "A" if self.rng.random() < SAYS_FIRST else read
        return {"shown_by": answers}

    def shows(self, trait, text):
        if trait.startswith("has quirk"):
            return self.rng.random() < 0.5
        return SENTENCE in text if trait == PLANTED else trait.split()[1] in words(text)


def explained(rows, tasks, share, rng):
    """The traits that would be shown, and whether the model proposed the planted one."""
    drawn, pairs = rng.sample(rows, 2 * tasks), []
    for number, (first, second) in enumerate(zip(drawn[:tasks], drawn[tasks:], strict=True)):
        texts = first["output"] + SENTENCE * (rng.random() < share), second["output"]
        outputs = tuple(Output(task_id=str(number), text=text) for text in texts)
        pairs.append(OutputPair(Task(id=str(number), prompt=f"Task {number}"), outputs))
    found = ModelTraits.split(pairs, DEFAULT_TASKS, 100_000)
    found.find(SimulatedModel(rng).ask)
    traits = held_up([*counted_traits(pairs), *found.traits], ("a", "b"), "a")
    return traits, any(trait.text == PLANTED for trait in found.traits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    file = ROOT / "alpaca_eval/results/gpt-3.5-turbo-1106/model_outputs.json.gz"
    rows, rng, met = json.loads(gzip.decompress(file.read_bytes())), random.Random(0), True
    print("tasks  planted: measured  found  its mean rate  |  none planted: any trait shown")
    for tasks in FULL_SIZE, 60, 30:
        planted = [explained(rows, tasks, SHARE, rng) for _ in range(runs)]
        found = [t for traits, _ in planted for t in traits if t.text == PLANTED]
        rates = [trait.candidate.rate for trait in found if trait.more_in == "a"]
        measured = sum(proposed for _, proposed in planted) / runs
        false = sum(bool(explained(rows, tasks, 0, rng)[0]) for _ in range(runs)) / runs
        print(
            f"{tasks:5}  {measured:17.1%}  {len(rates) / runs:5.1%}  "
            f"{sum(rates) / max(len(rates), 1):13.1%}  |  {false:.1%}",
            flush=True,
        )
        met &= false <= 0.05 and (tasks < FULL_SIZE or len(rates) >= 0.9 * runs)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
