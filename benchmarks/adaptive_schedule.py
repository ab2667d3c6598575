"""How often the adaptive schedule names a winner: python -m benchmarks.adaptive_schedule

The targets, for 20 candidates and 200 tasks: a leader 100 points ahead is named in 85% of runs
for a tenth of a round robin's calls, and with the best tied, anyone is named in at most 5%.
"""

import argparse
import sys
from math import comb

import numpy as np

from benchmarks.simulation import leaders_ahead
from pairwise.ranking.schedules.adaptive import AdaptiveSchedule

TASKS = 200
# Name, candidates, leaders, their lead in points, and the budget as a share of a round robin.
CASES = (
    ("one leader, capped at a tenth", 20, 1, 100, 0.1),
    ("one leader", 20, 1, 100, 1),
    ("top two tied, capped at a tenth", 20, 2, 100, 0.1),
    ("top two tied", 20, 2, 100, 1),
    ("all 20 tied", 20, 20, 0, 1),
    ("two candidates, tied", 2, 2, 0, 1),
    ("two candidates, one leader", 2, 1, 100, 1),
)


def play(world, tasks, seed, max_pairs=None):
    rng = np.random.default_rng(seed)
    qualities = world.qualities(tasks, rng)
    names = [f"c{i:02}" for i in range(len(world.strengths))]
    units = [str(task) for task in range(tasks)]
    schedule = AdaptiveSchedule(names, units, seed=seed, max_pairs=max_pairs)
    while pairings := schedule.next_round():
        scores = world.judge(qualities, np.array(pairings), rng)
        schedule.record(dict(zip(pairings, scores, strict=True)))
    return schedule.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs

    misses = 0
    print(f"{'case':32}{'right':>8}{'wrong':>8}{'calls':>8}")
    for name, candidates, leaders, points, budget in CASES:
        world, everything = leaders_ahead(candidates, points, leaders), TASKS * comb(candidates, 2)
        results = [play(world, TASKS, seed, int(budget * everything)) for seed in range(runs)]
        named = np.mean([result.winner is not None for result in results])
        right = np.mean([result.winner == "c00" for result in results]) if leaders == 1 else 0
        calls = np.mean([result.pairs for result in results]) / everything
        met = named - right <= 0.05
        if leaders == 1 and candidates == 20:
            met = met and right >= 0.85 and calls <= 0.1
        misses += not met
        print(
            f"{name:32}{right:8.1%}{named - right:8.1%}{calls:8.1%}", "" if met else "!", flush=True
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
