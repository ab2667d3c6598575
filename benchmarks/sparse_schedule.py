"""What a quarter of the calls costs in error: python -m benchmarks.sparse_schedule

The target, for 20 candidates and 200 tasks, is at most 1.25 times a round robin's error.
"""

import argparse
import sys

import numpy as np

from benchmarks.simulation import scale_of, worlds
from pairwise.ranking.schedules import fixed
from pairwise.ranking.uncertainty import POINTS

CANDIDATES, TASKS = 20, 200


def errors(world, runs):
    """Root mean square error in rating points, by schedule. All judge the same outputs."""
    rng, truth = np.random.default_rng(0), world.truth()
    everything = np.array(list(fixed.round_robin(TASKS, CANDIDATES)))
    quarter = len(everything) // 4
    plans = {
        "round robin": everything,
        "sparse": np.array(list(fixed.sparse(TASKS, CANDIDATES, max_pairs=quarter))),
        "fewer tasks": everything[everything[:, 0] < TASKS // 4],
    }
    squares = {name: [] for name in plans}
    for _ in range(runs):
        qualities = world.qualities(TASKS, rng)
        for name, pairings in plans.items():
            scale = scale_of(pairings, world.judge(qualities, pairings, rng), CANDIDATES)
            squares[name].append((scale.strengths - truth) ** 2)
    return {name: POINTS * np.sqrt(np.mean(values)) for name, values in squares.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs

    ratios = []
    for name, world in worlds(CANDIDATES).items():
        error = errors(world, runs)
        full = error["round robin"]
        ratios.append(error["sparse"] / full)
        print(
            f"{name:9} round robin {full:.1f} points; for a quarter of its calls: "
            f"sparse {ratios[-1]:.2f}x, a quarter of the tasks {error['fewer tasks'] / full:.2f}x"
        )
    return 0 if max(ratios) <= 1.25 else 1


if __name__ == "__main__":
    sys.exit(main())
