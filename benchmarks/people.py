"""What random labels can show: python -m benchmarks.people

Coverage of people's ratings, the errors of the verdict when it is looked at after every label, the
labels that it takes, and the time that it adds to a ranking.
"""

import argparse
import gzip
import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.simulation import World
from pairwise.ranking.schedules import fixed
from pairwise.ranking.fit import fit_strengths
from pairwise.ranking.outcomes import Labels, Outcomes, encode
from pairwise.ranking.people.draws import draw_pairs
from pairwise.ranking.people.ratings import people_scale
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import lead_claim, verdict_on, weigh
from pairwise.ranking.uncertainty import POINTS
from pairwise.ranking.tally import tally
from tests.shared_data import ROOT

JUDGES = {"GPT-4": "gpt-4-0125-preview", "Claude 3 Opus": "claude-3-opus-20240229"}


class Labelling:
    """Outcomes whose labels are known here, and revealed as they are drawn."""

    def __init__(self, outcomes):
        self.human, count = outcomes.labels.human, len(outcomes)
        self.drawn = np.zeros(count, bool)
        labels = Labels(
            np.full(count, np.nan), outcomes.labels.judged, np.zeros(count, bool), np.arange(count)
        )
        self.sample = Sample.of(replace(outcomes, labels=labels))
        self.claim = lead_claim(strengths_of(outcomes))

    def reveal(self, rows, aimed=False):
        labels = self.sample.labels
        labels.human[rows], labels.aimed[rows], self.drawn[rows] = self.human[rows], aimed, True
        self.sample = replace(self.sample)

    def uniform(self, count, rng):
        free = np.flatnonzero(~self.drawn & self.sample.labels.judged)
        self.reveal(rows := rng.choice(free, min(count, len(free)), replace=False))
        return len(rows)

    def aimed(self, count, rng):
        self.reveal(rows := draw_pairs(self.sample, self.evidence(), self.drawn, count, rng), True)
        return len(rows)

    def evidence(self):
        return [weigh(self.sample, comparison) for comparison in self.claim]

    def until_decided(self, draw, rng, step, most):
        """The verdict, and the labels that it took."""
        while self.drawn.sum() < most and draw(self, step, rng):
            if (verdict := verdict_on(self.evidence())) != "undecided":
                return verdict, self.drawn.sum()
        return "undecided", np.inf


def strengths_of(outcomes):
    return fit_strengths(tally(outcomes), outcomes.candidates).parameters


def arena(judge, rng):
    def votes(name):
        frame = pl.read_ndjson(gzip.decompress((ROOT / f"arena_votes/{name}.json.gz").read_bytes()))
        score = pl.col("winner").replace_strict({"model_a": 1.0, "model_b": 0.0}, default=0.5)
        return frame.select(task="question_id", left="model_a", right="model_b", score=score)

    people = votes("human")
    coin = pl.Series(rng.integers(0, 2, len(people)), dtype=pl.Float64)
    score = votes(JUDGES[judge])["score"] if judge in JUDGES else coin
    return encode(people.with_columns(human="score", score=score))[1]


def simulated(people, judge, tasks, rng):
    """A round robin. People and the judge see the same outputs, and the judge has favourites."""
    count = len(people.strengths)
    pairings = np.array(list(fixed.round_robin(tasks, count)))
    qualities = people.qualities(tasks, rng)
    human = people.judge(qualities, pairings, rng)
    score = people.judge(qualities + judge, pairings, rng)
    return outcomes_of(count, *pairings.T, score, human)


def outcomes_of(count, task, left, right, score, human):
    rows = len(score)
    labels = Labels(human, np.ones(rows, bool), np.zeros(rows, bool), np.arange(rows))
    return Outcomes.arrange(count, task, left, right, score, labels=labels)


def duel(rate, tasks, rng, *, trials=1, ties=0.0):
    """Two candidates. The judge says that the first wins, and a task's trials all go one way."""
    human = np.where(rng.random(tasks) < ties, 0.5, rng.random(tasks) < rate).repeat(trials)
    task, left = np.arange(tasks).repeat(trials), np.zeros(tasks * trials, int)
    return outcomes_of(2, task, left, left + 1, 1.0 * (rng.random(len(task)) < 0.7), human)


def coverage(name, make, truth, labels, aimed, runs, rng):
    covered, errors, alone = [], [], []
    for _ in range(runs):
        labelling = Labelling(make())
        labelling.uniform(labels - aimed, rng)
        for _ in range(4 * bool(aimed)):
            labelling.aimed(aimed // 4, rng)
        scale = people_scale(labelling.sample)
        ranked = scale.group == scale.group[scale.order()[0]]
        centred = truth[ranked] - truth[ranked].mean()
        errors += list(gaps := scale.strengths[ranked] - centred)
        covered += list(~(np.abs(gaps) > scale.margins[ranked]))
        alone += list(people_scale(labelling.sample, use_judge=False).strengths[ranked] - centred)
    error, plain = (POINTS * np.sqrt(np.mean(np.square(each))) for each in (errors, alone))
    share = np.mean(covered)
    text = f"{name}, {labels:,} labels, {aimed:,} aimed: covers {share:.1%}"
    return report(f"{text}, error {error:.1f} (labels alone {plain:.1f})", 0.93 <= share <= 0.98)


def coverages(runs, rng):
    for judge in *JUDGES, "a coin":
        outcomes = arena(judge, rng)
        truth = strengths_of(replace(outcomes, score=outcomes.labels.human))
        for labels, aimed in (300, 0), (1000, 0), (1000, 700):
            yield coverage(f"arena, {judge}", lambda o=outcomes: o, truth, labels, aimed, runs, rng)
    people = World(np.linspace(0.8, -0.8, 8), tie_band=0.5)
    favourites = np.array([0, 0.8, 0, 0, -0.5, 0, 0, 0.5])
    for labels, aimed in (300, 0), (1000, 0), (300, 200):
        make = lambda: simulated(people, favourites, 100, rng)  # noqa: E731
        yield coverage("28 pairs a task", make, people.truth(), labels, aimed, 3 * runs, rng)


def errors(runs, rng):
    level = World(np.array([0.0, 0.0, -1.0]), tie_band=0.5)
    cases = {
        "a true 50% is confirmed": ("confirmed", lambda: duel(0.5, 300, rng)),
        "a true 50.1% is refuted": ("refuted", lambda: duel(0.501, 300, rng)),
        "50% with 5 alike trials a task is confirmed": (
            "confirmed",
            lambda: duel(0.5, 60, rng, trials=5),
        ),
        "one of two level leaders among three is confirmed": (
            "confirmed",
            lambda: simulated(level, np.zeros(3), 100, rng),
        ),
    }
    for name, (wrong, make) in cases.items():
        count = 0
        for _ in range(runs):
            labelling = Labelling(make())
            for row in rng.permutation(len(labelling.drawn)):
                labelling.reveal(row)
                if verdict_on(labelling.evidence()) == wrong:
                    count += 1
                    break
        yield report(
            f"looking after each of 300 labels, {name}: {count / runs:.1%}", count <= runs / 20
        )


def labels_needed(runs, rng):
    for name, rate, ties in ("no ties", 0.7, 0), ("30% ties", 11 / 14, 0.3):
        made = (Labelling(duel(rate, 500, rng, ties=ties)) for _ in range(runs))
        median = np.median([each.until_decided(Labelling.aimed, rng, 1, 500)[1] for each in made])
        yield report(f"a true 70% with {name} takes {median:.0f} labels", median <= 60)
    outcomes, medians = arena("Claude 3 Opus", rng), []
    for draw, step in (Labelling.aimed, 100), (Labelling.uniform, 400):
        ends = [
            Labelling(outcomes).until_decided(draw, rng, step, 30_000) for _ in range(runs // 10)
        ]
        medians.append(np.median([n if verdict == "refuted" else np.inf for verdict, n in ends]))
    text = "Opus's leader is refuted after {:,.0f} aimed labels, or {:,.0f} uniform ones"
    yield report(text.format(*medians), medians[0] <= medians[1] / 2)


def speed(_, rng):
    rows, count = 2_000_000, 100
    left = rng.integers(0, count, rows)
    right = (left + rng.integers(1, count, rows)) % count
    chance = expit((left - right) / 50)
    score, human = (1.0 * (rng.random(rows) < chance) for _ in range(2))
    for labels in 1000, 100_000:
        known = np.where(np.arange(rows) < labels, human, np.nan)
        outcomes = outcomes_of(count, rng.integers(0, rows // 20, rows), left, right, score, known)
        strengths, started = strengths_of(outcomes), time.process_time()
        people_scale(sample := Sample.of(outcomes))
        verdict_on([weigh(sample, each) for each in lead_claim(strengths)])
        seconds = time.process_time() - started
        yield report(f"{labels:,} labels add {seconds:.2f} s to 2M comparisons", seconds <= 1)


def report(text, met):
    print(text + ("" if met else "  MISSED"), flush=True)
    return met


def main():
    parts = {"coverage": coverages, "errors": errors, "labels": labels_needed, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    met = [m for name in options.only for m in parts[name](options.runs, np.random.default_rng(0))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
