"""How often all checks together catch a judge that does not read, and accuse one that does.

    python benchmarks/planted.py [--batches 1000] [--first-seed 0] [--jobs N] [--data DIR]

Each batch has 2,000 pairs of one set of outputs, with 50 of LLMBar's pairs as anchors or with none,
and drives the product's own sampling, donor rules and `Monitor`. As in drift.py, only the first 100
pairs are simulated. Prints the Markdown tables of docs/methods/planted-pairs.md.
"""

import argparse
import gc
import random
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import mean

from drift import ANCHORS, CRITICAL, PAIRS, SIMULATED_PAIRS, play, table
from drift_judges import REPLIES, read_anchors
from planted_outputs import BatchOutputs, output_sets

from pairwise.batch.plan.estimates import sample_outputs
from pairwise.checks.check import Context
from pairwise.checks.monitor import Monitor
from pairwise.checks.planted import donors, subtle_defects
from pairwise.records.judging.pairs import MIRRORED, PARTS
from pairwise.records.settings.tournament import Calibration

NOISE = 0.05
SETTINGS = Calibration()


def better(a, b):
    return "A" if a > b else "B" if b > a else "tie"


def reader(outputs: BatchOutputs, parts, rng: random.Random, *, guesses: bool = False):
    """Knows which parts are right for a task, among the `parts` that it reads."""

    def judge(question):
        pair = question.pair
        if question.purpose == "wordier":
            return REPLIES["tie"]
        if question.subject.isdigit():  # An anchor, which is all text.
            winner = outputs.labels[int(question.subject)] if "text" in parts else "tie"
        else:
            winner = better(*(outputs.quality(pair.task, side, parts) for side in (pair.a, pair.b)))
        if winner == "tie" and guesses:
            winner = rng.choice("AB")
        elif rng.random() < NOISE:
            winner = rng.choice("AB") if winner == "tie" else MIRRORED[winner]
        return REPLIES[MIRRORED[winner] if question.swapped else winner]

    return judge


def faulty_judges(outputs: BatchOutputs, rng: random.Random):
    for part in outputs.parts:
        others = [other for other in PARTS if other != part]
        yield f"blind to the {part}, and ties", reader(outputs, others, rng)
        yield f"blind to the {part}, and guesses", reader(outputs, others, rng, guesses=True)
    yield "counts characters", lambda q: REPLIES[better(q.shown.a.size, q.shown.b.size)]
    yield "always picks the first", lambda _: REPLIES["A"]
    yield "always ties", lambda _: REPLIES["tie"]


def batch(judge, earliest, **known):
    """Whether it was quarantined, the share that checks added to its calls, and its monitor."""
    calls = 0

    def ask(questions):
        nonlocal calls
        calls += len(questions)
        return list(map(judge, questions))

    def check_counts(_):
        """Two calls that show no window, which leaves the padded probe to run."""
        nonlocal calls
        calls += 2
        return False

    monitor = Monitor(Context(settings=SETTINGS, pairs=PAIRS, check_counts=check_counts, **known))
    passed = monitor.open(ask) and play(monitor, earliest, [judge], ask)[0]
    return not passed, calls / (2 * PAIRS), monitor


def run_seed(root: Path, seed: int) -> list:
    pool, sets = load(root)
    rng, results = random.Random(seed), []
    drawn = rng.sample(pool, ANCHORS)
    anchors = [a.model_copy(update={"critical": n < CRITICAL}) for n, a in enumerate(drawn)]
    for name, outputs in sets.items():
        earliest = rng.sample(outputs.questions, min(SIMULATED_PAIRS, len(outputs.questions)))
        sample = sample_outputs(outputs.entries, seed)
        run = partial(batch, earliest=earliest, seed=seed, longest=outputs.longest, outputs=sample)
        for given in anchors, ():
            baseline = None
            for which in "first", "later":
                good = reader(outputs, PARTS, rng)
                *found, monitor = run(good, anchors=given, baseline=baseline)
                tested = monitor.report().claim("reads_outputs").status != "not_tested"
                results.append((("good", name, bool(given), which), (*found, tested)))
                if found[0]:  # No baseline comes of a quarantined batch.
                    break
                baseline = monitor.baseline() if which == "first" else None
            for fault, judge in faulty_judges(outputs, rng) if outputs.is_real else ():
                results.append(
                    (("faulty", name, fault, bool(given)), run(judge, anchors=given)[:2])
                )
    return results


@cache
def load(root: Path):
    anchors = read_anchors(root / "llmbar")
    sets = output_sets(root, [anchor.expected_winner for anchor in anchors])
    # Every seed reads the same texts, which a single batch does once.
    donors.content_words, donors.tokens = cache(donors.content_words), cache(donors.tokens)
    subtle_defects.content_words = donors.content_words
    gc.freeze()
    gc.set_threshold(100_000)
    return anchors, sets


def report(results: dict[tuple, list[tuple]]) -> None:
    def share(case, column):
        return f"{mean(run[column] for run in results[case]):.1%}"

    faulty = [case[1:3] for case in results if case[0] == "faulty" and case[3]]
    rows = [[*c, *(share(("faulty", *c, given), 0) for given in (True, False))] for c in faulty]
    table(["outputs", "judge", "caught with anchors", "caught without"], rows)
    rows = [
        [name, "50" if given else "none", which, f"{len(results[case]):,}"]
        + [share(case, column) for column in (2, 0, 1)]
        + [f"{mean(run[1] > 0.12 for run in results[case]):.1%}"]
        for case in results
        if case[0] == "good"
        for _, name, given, which in [case]
    ]
    figures = ["planted", "quarantined", "calls added, mean", "batches over 12%"]
    table(["outputs", "anchors", "batch", "batches", *figures], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batches", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, help="processes; one per core by default")
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser.add_argument("--data", type=Path, default=beside_checkout, help="the data sets' folder")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.batches)
    results = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        for done, cases in enumerate(pool.map(partial(run_seed, options.data), seeds), start=1):
            for case, result in cases:
                results[case].append(result)
            print(f"{done} of {len(seeds)} seeds", end="\r", file=sys.stderr)
    report(results)


if __name__ == "__main__":
    main()
