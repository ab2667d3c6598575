"""How often a small batch's light check quarantines a healthy judge, and misses a changed one.

    python benchmarks/light_checks.py [--batches 1000] [--first-seed 0] [--data DIR]

The anchors and judges are those of drift.py. A batch of 60 pairs sets the baseline with a full
check, and a batch of 6 pairs follows it. Prints the table of docs/methods/drift.md.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from drift import FLOOR, GPT4, NOISES, OTHERS, load, table
from drift_judges import Replay

from pairwise.checks.check import Context, FullCheck
from pairwise.checks.monitor import Monitor
from pairwise.records.settings.tournament import Calibration

SWAPS = OTHERS[:4]
FIRST_PAIRS, CHANGED_PAIRS = 60, 6


def batch(world, rng, anchors, judge, pairs, baseline=None, light=False):
    """The monitor after a batch, and the calls that its checks made."""
    calls = []

    def ask(questions):
        calls.extend(questions)
        return list(map(judge, questions))

    context = Context(
        settings=Calibration(min_accuracy=FLOOR),
        anchors=anchors,
        baseline=baseline,
        pairs=pairs,
        seed=rng.getrandbits(32),
        full_check=FullCheck("first", 0) if light else None,
    )
    monitor = Monitor(context)
    if monitor.open(ask):
        for orders in rng.sample(world.questions, pairs):
            for question in orders:
                monitor.observe(question, judge(question))
        monitor.close(ask)
    return monitor, len(calls)


def run_seed(world, seed):
    rng = random.Random(seed)
    for noise in NOISES:
        old = Replay(world.winners[GPT4], noise, rng)
        # With anchors that both judges get right, only the baseline's pairs can show the change.
        cases = [("GPT-4 right", [GPT4, *SWAPS], ()), *(("both right", [s], [s]) for s in SWAPS)]
        for pool, judges, also_right in cases:
            anchors = world.draw_anchors(rng, GPT4, *also_right)
            while (first := batch(world, rng, anchors, old, FIRST_PAIRS)[0]).report().alarms:
                pass
            baseline = first.baseline()
            for name in judges:
                judge = Replay(world.winners[name], noise, rng)
                monitor, calls = batch(world, rng, anchors, judge, CHANGED_PAIRS, baseline, True)
                health = monitor.report()
                yield (name, pool, noise), (bool(health.alarms), health.depth == "full", calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batches", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data" / "llmbar"
    parser.add_argument("--data", type=Path, default=beside_checkout, help="LLMBar's folder")
    options = parser.parse_args()
    results = defaultdict(list)
    for seed in range(options.first_seed, options.first_seed + options.batches):
        for case, result in run_seed(load(options.data), seed):
            results[case].append(result)
    rows = []
    for (name, pool, noise), runs in sorted(results.items()):
        quarantined, full, calls = zip(*runs, strict=True)
        shares = f"{mean(quarantined):.1%}", f"{mean(full):.1%}"
        rows.append([name, pool, f"{noise:.0%}", *shares, f"{median(calls):.0f}"])
    table(["judge", "anchors", "noise", "quarantined", "became full", "median calls"], rows)


if __name__ == "__main__":
    main()
