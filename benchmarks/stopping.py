"""What `stop: when_decided` saves, and how often it is wrong: python -m benchmarks.stopping PART

The targets, over 1,000 seeded runs of 1,000 tasks: a true win rate of 65% passes a 50% gate for at
most 20% of the calls at the median, and a true 50% passes at most 2.5% of the time. Runs take the
product's looks, rule and gate interval, on simulated outcomes. Calls are counted in whole batches
against a judge on loopback, with the checks, and without Ray.
"""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from itertools import combinations
from pathlib import Path
from statistics import median_high
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from benchmarks.people import Labelling, outcomes_of
from pairwise.batch.judging.stopping_rule import StoppingRule
from pairwise.batch.results.rankings import score_frame
from pairwise.ranking.bounds import duel_scores, mean_of
from pairwise.ranking.people.verdict import Comparison
from pairwise.ranking.rank import rank_outcomes
from pairwise.ranking.schedules.looks import Looks, look_sizes
from pairwise.ranking.uncertainty import POINTS
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.settings.tournament import Tournament
from tests.arena import Arena
from tests.judge_server import JudgeServer
from tests.memory_transport import MemoryTransports

TASKS = 1000


def coins(rate):
    return lambda rng, tasks: (rng.random((tasks, 1)) < rate) * 1.0


def drawn(scores, chances):
    return lambda rng, tasks: rng.choice(scores, (tasks, 1), p=chances)


def trials(rng, tasks):
    """Three trials of each task, which mostly agree."""
    return (rng.random((tasks, 3)) < rng.beta(0.3, 0.3, (tasks, 1))) * 1.0


AT_THRESHOLD = {
    "coin tosses at 90%": (coins(0.9), 0.9),
    "many narrow losses, a few wins": (drawn([0.25, 1], [2 / 3, 1 / 3]), 0.5),
    "many narrow wins, a few losses": (drawn([0.75, 0], [2 / 3, 1 / 3]), 0.5),
    "90% ties, else losses": (drawn([0.5, 0], [0.9, 0.1]), 0.45),
    "three trials that mostly agree": (trials, 0.5),
}


def tournament(names, **settings):
    candidates = [{"name": name, "outputs": "none"} for name in names]
    judge = {"provider": "openai", "model": "none"}
    return Tournament.model_validate(
        {"name": "n", "tasks": "none", "candidates": candidates, "judge": judge, **settings}
    )


def play(rules, by_task, seed, *, in_jobs=False):
    """The outcomes that a batch would have when it stops, and where that is."""
    tags, outcomes = dict.fromkeys(by_task, ()), []
    names = [candidate.name for candidate in rules.candidates]
    rule = StoppingRule(rules, names, tags, lambda *_: (), score_frame)
    looks = Looks(tags, look_sizes(len(tags), in_jobs=in_jobs), str(seed), {})

    def judge(tasks):
        outcomes.extend(outcome for task in sorted(tasks) for outcome in by_task[task])
        return True

    looks.play(judge, lambda stopping: rule.undecided(outcomes, stopping))
    return outcomes, looks.stopping.overall


def gated_runs(scores_of, threshold, runs, *, tasks=TASKS, in_jobs=False):
    """For each seed: the tasks judged, the gate's interval, and the outcomes."""
    rules = tournament(["old", "new"], incumbent="old", gates=[{"win_rate_above": threshold}])
    for seed in range(runs):
        by_task = {
            f"t{n}": [Outcome(f"t{n}", t, "new", "old", s, "judge") for t, s in enumerate(row)]
            for n, row in enumerate(scores_of(np.random.default_rng(seed), tasks).tolist())
        }
        outcomes, look = play(rules, by_task, seed, in_jobs=in_jobs)
        bounds = mean_of(duel_scores(outcomes, "new", ())[0], 0.95, look.risk_share)
        yield look.tasks, bounds, outcomes


def report(name, found, truth, threshold):
    """The median of the tasks judged, and the share of passes."""
    tasks, bounds, _ = zip(*found, strict=True)
    answers = [each.reaches(threshold) for each in bounds]
    passes, fails = (answers.count(answer) / len(answers) for answer in ("pass", "fail"))
    print(
        f"{name}: passes {passes:.1%}, fails {fails:.1%}; tasks {median_high(tasks)} at the "
        f"median, {np.mean(tasks):.0f} on average; interval holds "
        f"{np.mean([each.low <= truth <= each.high for each in bounds]):.1%}; "
        f"mean rate shown {np.mean([each.value for each in bounds]):.1%}",
        flush=True,
    )
    return median_high(tasks), passes


def whole_batches(stop_after):
    """Calls with and without a stop after so many tasks, for a new judge and for a known one."""
    in_memory = patch(
        "pairwise.calls.transport.start_workers", lambda: nullcontext(MemoryTransports())
    )
    with tempfile.TemporaryDirectory() as folder, JudgeServer() as server, in_memory:
        arena = Arena(Path(folder), server)
        arena.field({"old": 5, "new": lambda n: 9 if n % 20 < 13 else 1}, tasks=TASKS)
        arena.settings |= {"incumbent": "old", "gates": [{"win_rate_above": 0.5}]}
        whole = [arena.run(fresh=True).spend.calls for _ in range(2)]
        for seed in range(100):
            arena.store = Path(folder, f"{seed}.db")
            arena.settings |= {"stop": "when_decided", "seed": seed}
            if (first := arena.run()).stopping.overall.tasks == stop_after:
                early = first.spend.calls, arena.run(fresh=True).spend.calls
                return zip(("first run", "later run"), early, whole, strict=True)
    raise SystemExit(f"No whole batch stopped after {stop_after} tasks.")


def targets(runs):
    tasks, passes = report("true 65%", gated_runs(coins(0.65), 0.5, runs), 0.65, 0.5)
    _, false = report("true 50%", gated_runs(coins(0.5), 0.5, runs), 0.5, 0.5)
    shares = []
    for name, early, whole in whole_batches(tasks):
        shares.append(early / whole)
        print(f"{name}, stopping after {tasks} tasks: {early} of {whole:,} calls, {shares[-1]:.1%}")
    return passes > 0.5 and max(shares) <= 0.2 and false <= 0.025


def rates(runs):
    for in_jobs, each in (False, (0.55, 0.6, 0.75)), (True, (0.5, 0.65)):
        for rate in each:
            found = gated_runs(coins(rate), 0.5, runs, in_jobs=in_jobs)
            report(f"true {rate:.0%}{' by provider job' * in_jobs}", found, rate, 0.5)
    return True


def shapes(runs):
    found = [
        report(name, gated_runs(scores_of, truth, runs), truth, truth)
        for name, (scores_of, truth) in AT_THRESHOLD.items()
    ]
    return all(passes <= 0.025 for _, passes in found)


def ratings(runs):
    """Without gates: four candidates on 400 tasks, whose outputs differ in quality by task."""
    names, strengths = list("abcd"), np.array([0, 0.5, -0.5, 0.8])
    rules, held, tasks = tournament(names, incumbent="a"), [], []
    for seed in range(runs):
        # The gap between two Gumbel draws is logistic, so ratings are the true strengths.
        quality = strengths + np.random.default_rng(seed).gumbel(size=(400, 4))
        by_task = {
            f"t{n}": [
                Outcome(f"t{n}", 0, names[i], names[j], float(row[i] > row[j]), "judge")
                for i, j in combinations(range(4), 2)
            ]
            for n, row in enumerate(quality.tolist())
        }
        outcomes, look = play(rules, by_task, seed)
        ranked = rank_outcomes(score_frame(outcomes), reference="a", risk_share=look.risk_share)
        truth = dict(zip(names, 1000 + POINTS * strengths, strict=True))
        held += [
            s.low <= truth[s.candidate] <= s.high for s in ranked.ranking if s.candidate != "a"
        ]
        tasks.append(look.tasks)
    print(
        f"win rates of {', '.join(f'{p:.0%}' for p in expit(strengths[1:]))}: "
        f"{median_high(tasks)} tasks at the median; a rating's interval holds {np.mean(held):.1%}"
    )
    return np.mean(held) >= 0.95


def people(runs):
    """The worst case for `confirm`: people repeat the verdicts that made the batch stop."""
    confirmed = []
    for seed, (_, _, outcomes) in enumerate(gated_runs(coins(0.5), 0.5, runs)):
        score, rng = np.array([o.score for o in outcomes]), np.random.default_rng(seed)
        task = np.arange(len(score))
        labelled = outcomes_of(2, task, 0 * task, 0 * task + 1, score, score)
        labelling = Labelling(labelled, rng, [Comparison(0, 1, 0.6)])
        confirmed.append(labelling.until_decided(Labelling.uniform, rng, 5, 300)[0] == "confirmed")
    print(f"true 50%: up to 300 labels confirm a win {np.mean(confirmed):.1%} of the time")
    return np.mean(confirmed) <= 0.025


def main():
    parts = {part.__name__: part for part in (targets, rates, shapes, ratings, people)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="targets")
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    sys.exit(not parts[options.part](options.runs))


if __name__ == "__main__":
    main()
