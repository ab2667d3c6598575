"""What a quarter of the calls costs in error: python -m benchmarks.sparse_schedule

The target, for 20 candidates and 200 tasks, is at most 1.25 times a round robin's error.
With `opponents`, the targets are at most 1.1 times the error of the schedule without, and a 21st
candidate that pays for at most 1.5 times its own pairs.
"""

import argparse
import sys

import numpy as np

from benchmarks.simulation import scale_of, worlds
from pairwise.ranking.schedules import fixed
from pairwise.ranking.schedules.keyed import keyed_sparse
from pairwise.ranking.uncertainty import POINTS

CANDIDATES, TASKS = 20, 200
UNITS = [f"t{number}" for number in range(TASKS)]
NAMES = [f"c{number}" for number in range(CANDIDATES)]


def errors(world, schedules, runs):
    """Root mean square error in rating points, by schedule. All judge the same outputs."""
    rng, truth = np.random.default_rng(0), world.truth()
    plans = [np.array(list(schedule)) for schedule in schedules]
    squares = [[] for _ in plans]
    for _ in range(runs):
        qualities = world.qualities(TASKS, rng)
        for pairings, found in zip(plans, squares, strict=True):
            scale = scale_of(pairings, world.judge(qualities, pairings, rng), CANDIDATES)
            found.append((scale.strengths - truth) ** 2)
    return [POINTS * np.sqrt(np.mean(found)) for found in squares]


def full_and_quarters():
    """A round robin, and for a quarter of its calls: a sparse schedule, and fewer tasks."""
    everything = list(fixed.round_robin(TASKS, CANDIDATES))
    sparse = fixed.sparse(TASKS, CANDIDATES, max_pairs=len(everything) // 4)
    return everything, sparse, [pairing for pairing in everything if pairing[0] < TASKS // 4]


def quarter_of_the_calls(runs):
    for name, world in worlds(CANDIDATES).items():
        full, thin, fewer = errors(world, full_and_quarters(), runs)
        print(
            f"{name:9} round robin {full:.1f} points; for a quarter of its calls: "
            f"sparse {thin / full:.2f}x, a quarter of the tasks {fewer / full:.2f}x"
        )
        yield thin / full <= 1.25


def named_pairs(names, opponents):
    schedule = keyed_sparse(UNITS, names, opponents=opponents)
    return {(unit, frozenset((names[a], names[b]))) for unit, a, b in schedule}


def with_opponents(runs):
    for opponents in 1, 2, 3, 4:
        keyed = keyed_sparse(UNITS, NAMES, opponents=opponents)
        both = keyed, fixed.sparse(TASKS, CANDIDATES, max_pairs=len(keyed))
        ratio = max(np.divide(*errors(world, both, runs)) for world in worlds(CANDIDATES).values())
        before, after = named_pairs(NAMES, opponents), named_pairs(["new", *NAMES], opponents)
        paid = len(after - before) / sum("new" in pair for _, pair in after)
        print(
            f"opponents: {opponents}: at most {ratio:.2f}x the error; "
            f"a 21st candidate pays for {paid:.2f}x its own pairs"
        )
        yield ratio <= 1.1 and paid <= 1.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    met = [*quarter_of_the_calls(runs), *with_opponents(runs)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
