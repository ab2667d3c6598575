"""False and true regressions among 20 tags: python -m benchmarks.regressions

The targets: where no tag is truly worse, at most 5% of batches flag one; and a tag with 0 wins,
1 tie and 14 losses is flagged in every batch. A flagged tag fails `no_regression`.
"""

import argparse
import sys

import numpy as np

from pairwise.ranking.regressions import compare_tags
from pairwise.records.judging.outcomes import Outcome

TAGS = 20
BILLING = [0.5] + [0.0] * 14
SCORES = [0, 0.25, 0.5, 0.75, 1]


def coins(rng, tasks, rate=0.5):
    return (rng.random((tasks, 1)) < rate) * 1.0


def ties(rng, tasks):
    return rng.choice(SCORES, (tasks, 1), p=[0.15, 0.1, 0.5, 0.1, 0.15])


def skewed(rng, tasks):
    """Many narrow losses and a few clear wins, which average one half."""
    return np.where(rng.random((tasks, 1)) < 1 / 3, 1, 0.25)


def trials(rng, tasks):
    """Three trials, which mostly agree within a task."""
    return (rng.random((tasks, 3)) < rng.beta(0.3, 0.3, (tasks, 1))) * 1.0


WORLDS = {  # How scores are drawn, the tasks of each tag, and the challengers.
    "15 tasks a tag": (coins, [15] * TAGS, 1),
    "100 tasks a tag": (coins, [100] * TAGS, 1),
    "2 to 116 tasks a tag": (coins, range(2, 120, 6), 1),
    "half of the pairs tie": (ties, [40] * TAGS, 1),
    "narrow losses, clear wins": (skewed, [40] * TAGS, 1),
    "3 trials": (trials, [15] * TAGS, 1),
    "5 challengers": (coins, [15] * TAGS, 5),
}


def flagged(by_candidate, sequential=False):
    """The (candidate, tag) that are flagged. Each candidate has scores by tag, task and trial."""
    outcomes, tags = [], {}
    for name, by_tag in by_candidate.items():
        for tag, tasks in enumerate(by_tag):
            for number, scores in enumerate(tasks):
                tags[task := f"{tag}/{number}"] = [str(tag)]
                outcomes += (
                    Outcome(task, n, name, "old", s, "judge") for n, s in enumerate(scores)
                )
    found = compare_tags(outcomes, tags, "old", list(by_candidate), sequential=sequential)
    return {(each.candidate, each.tag) for each in found.results if each.verdict == "worse"}


def rates(draw, sizes, challengers, runs):
    """How often any tag is flagged, and how often the first one is once it is 0-1-14."""
    rng, false, true = np.random.default_rng(0), 0, 0
    for _ in range(runs):
        batch = {f"c{c}": [draw(rng, n).tolist() for n in sizes] for c in range(challengers)}
        false += bool(flagged(batch))
        for by_tag in batch.values():
            by_tag[0] = draw(rng, len(BILLING)).tolist()
        batch["c0"][0] = [[score] for score in BILLING]
        true += ("c0", "0") in flagged(batch)
    return false / runs, true / runs


def stopped_at_the_worst(runs):
    """Each batch stops after the round in which some tag looks worst, as no schedule could."""
    rng, false = np.random.default_rng(0), 0
    for _ in range(runs):
        scores = np.array([coins(rng, 60) for _ in range(TAGS)])
        lead = (scores[..., 0] - 0.5).cumsum(axis=1) / np.sqrt(np.arange(1, 61))
        false += bool(flagged({"c0": scores[:, : lead.min(axis=0).argmin() + 1].tolist()}, True))
    return false / runs


def power(rate, tasks, runs):
    rng, others = np.random.default_rng(0), [[[0.5]] * 15] * (TAGS - 1)
    draws = (coins(rng, tasks, rate).tolist() for _ in range(runs))
    return np.mean([("c0", "0") in flagged({"c0": [own, *others]}) for own in draws])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs, missed = parser.parse_args().runs, False
    print(f"{'no tag is worse':32}  any flagged  0-1-14 flagged")
    for name, world in WORLDS.items():
        false, true = rates(*world, runs)
        missed |= false > 0.05 or true < 1
        print(f"{name:32}  {false:11.1%}  {true:14.1%}")
    false = stopped_at_the_worst(runs)
    print(f"{'stopped when a tag looks worst':32}  {false:11.1%}")
    print("\none tag is worse: its true win rate, and how often it is flagged by its tasks")
    for rate in 0.1, 0.2, 0.3, 0.4:
        found = (f"{n}: {power(rate, n, runs // 4):.0%}" for n in (15, 30, 100, 300))
        print(f"{rate:.0%}  {', '.join(found)}")
    return int(missed or false > 0.05)


if __name__ == "__main__":
    sys.exit(main())
