"""How often 95% intervals cover the truth: python -m benchmarks.interval_coverage

The target is at least 93% everywhere, at most 97% from 50 tasks on, and no interval of zero width.
"""

import argparse
import sys
from itertools import product

import numpy as np

from benchmarks.simulation import scale_of, worlds
from pairwise.ranking.schedules import fixed

CANDIDATES = (2, 4, 8, 20, 50)
TASKS = (13, 50, 200, 500)
SCHEDULES = ("round_robin", "incumbent", "sparse")


def pairings_of(schedule, candidates, tasks):
    everything = fixed.round_robin(tasks, candidates)
    if schedule == "round_robin":
        return np.array(list(everything))
    if schedule == "incumbent":
        return np.array(list(fixed.against_incumbent(tasks, candidates, candidates // 2)))
    # A quarter of a round robin, but enough for each candidate to play on each task.
    budget = max(len(everything) // 4, tasks * candidates // 2)
    return np.array(list(fixed.sparse(tasks, candidates, max_pairs=budget)))


def coverage(world, schedule, pairings, runs, seed=0):
    """The share of intervals that cover, and the narrowest one's half width."""
    candidates = len(world.strengths)
    truth = world.truth(candidates // 2 if schedule == "incumbent" else None)
    rng = np.random.default_rng([seed, candidates, len(pairings)])
    # Small tournaments are fitted side by side, as groups that never meet, to save time.
    together = max(48 // candidates, 1)
    tasks = pairings[:, 0].max() + 1
    shifts = np.arange(together)[:, None, None] * np.array([tasks, candidates, candidates])
    side_by_side = (pairings + shifts).reshape(-1, 3)
    covered, narrowest = [], np.inf
    for _ in range(-(-runs // together)):
        scores = np.concatenate([world.play(pairings, rng) for _ in range(together)])
        scale = scale_of(side_by_side, scores, together * candidates)
        covered.append(np.abs(scale.strengths - np.tile(truth, together)) <= scale.margins)
        narrowest = np.minimum(narrowest, scale.margins.min())
    return np.mean(covered), narrowest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=4000, help="to draw for each figure")
    parser.add_argument("--candidates", type=int, nargs="+", default=CANDIDATES)
    parser.add_argument("--tasks", type=int, nargs="+", default=TASKS)
    options = parser.parse_args()

    misses = 0
    print(f"{'schedule':12}candidates tasks", *(f"{name:>9}" for name in worlds(2)))
    for candidates, tasks, schedule in product(options.candidates, options.tasks, SCHEDULES):
        if candidates == 2 and schedule != "round_robin":
            continue  # With two candidates, the three schedules are the same.
        pairings, cells = pairings_of(schedule, candidates, tasks), []
        # Ratings average zero, so one interval of each run repeats what the others say.
        runs = options.intervals // (candidates - 1)
        for world in worlds(candidates).values():
            share, narrowest = coverage(world, schedule, pairings, runs)
            met = share >= 0.93 and (tasks < 50 or share <= 0.97) and narrowest > 0
            misses += not met
            cells.append(f"{share:8.1%}{' ' if met else '!'}")
        print(f"{schedule:12}{candidates:10}{tasks:6}", *cells, flush=True)
    print(f"{misses} figures miss the target")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
