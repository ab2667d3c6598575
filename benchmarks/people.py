"""What random labels can show: python -m benchmarks.people

Coverage of people's ratings, the errors of the verdict when it is looked at after every label, the
labels that it takes, and the time that it adds to a ranking.
"""

import argparse
import gzip
import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit, logit

import pairwise
from benchmarks.simulation import World
from pairwise.ranking.fit import fit_strengths
from pairwise.ranking.outcomes import Labels, Outcomes, encode
from pairwise.ranking.people.conclusion import verdict_on
from pairwise.ranking.people.draws import draw_pairs
from pairwise.ranking.people.ratings import people_scale
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import Comparison, labels_to_settle, weigh
from pairwise.ranking.schedules import fixed
from pairwise.ranking.tally import tally
from pairwise.ranking.uncertainty import POINTS
from tests.shared_data import ROOT

JUDGES = {"GPT-4": "gpt-4-0125-preview", "Claude 3 Opus": "claude-3-opus-20240229"}


class Labelling:
    """Outcomes whose labels are known here, and revealed as they are drawn."""

    def __init__(self, outcomes, rng, claim=None):
        self.seed = int(rng.integers(2**32))
        self.human, count = outcomes.labels.human, len(outcomes)
        self.drawn, self._evidence = np.zeros(count, bool), None
        labels = Labels(
            np.full(count, np.nan), outcomes.labels.judged, np.zeros(count, bool), np.arange(count)
        )
        self.sample = Sample.of(replace(outcomes, labels=labels))
        self.claim = claim or lead(strengths_of(outcomes))

    def reveal(self, rows, aimed=False):
        labels = self.sample.labels
        labels.human[rows], labels.aimed[rows], self.drawn[rows] = self.human[rows], aimed, True
        self.sample, self._evidence = replace(self.sample), None

    def uniform(self, count, rng):
        free = np.flatnonzero(~self.drawn & self.sample.labels.judged)
        self.reveal(rows := rng.choice(free, min(count, len(free)), replace=False))
        return len(rows)

    def aimed(self, count, _=None):
        rows = draw_pairs(self.sample, self.evidence(), self.drawn, count, seed=self.seed)
        self.reveal(rows, aimed=True)
        return len(rows)

    def evidence(self):
        self._evidence = self._evidence or [weigh(self.sample, each) for each in self.claim]
        return self._evidence

    def verdict(self):
        return verdict_on(self.sample, [self.evidence()])

    def until_decided(self, draw, rng, step, most):
        """The verdict, and the labels that it took."""
        while self.drawn.sum() < most and draw(self, step, rng):
            if (verdict := self.verdict()) != "undecided":
                return verdict, self.drawn.sum()
        return "undecided", np.inf


def lead(strengths):
    leader, *rivals = map(int, np.argsort(-strengths))
    chances = expit(strengths[leader] - strengths)
    return [Comparison(leader, each, chances[each], by_rating=len(rivals) > 1) for each in rivals]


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


def simulated(people, judge, tasks, rng, incumbent=None):
    """A round robin, or all against one. People and the judge see the same outputs."""
    count = len(people.strengths)
    pairings = np.array(list(fixed.round_robin(tasks, count)))
    if incumbent is not None:
        pairings = pairings[(pairings[:, 1:] == incumbent).any(axis=1)]
    qualities = people.qualities(tasks, rng)
    human = people.judge(qualities, pairings, rng)
    score = people.judge(qualities + judge, pairings, rng)
    return outcomes_of(count, *pairings.T, score, human)


def outcomes_of(count, task, left, right, score, human, judged=True):
    rows = len(score)
    labels = Labels(human, np.broadcast_to(judged, rows), np.zeros(rows, bool), np.arange(rows))
    return Outcomes.arrange(count, task, left, right, score, labels=labels)


def duel(rate, tasks, rng, *, trials=1, ties=0.0, verified=0.0, judge=0.7):
    """Two candidates. The judge ignores the outputs, and a task's trials mostly go one way."""
    won = (rng.random(tasks) < rate).repeat(trials)
    won ^= rng.random(len(won)) < 0.2 * (trials > 1)
    human = np.where(rng.random(len(won)) < ties, 0.5, won)
    task, left = np.arange(tasks).repeat(trials), np.zeros(len(won), int)
    judged = rng.random(len(won)) >= verified
    score = np.where(judged, rng.random(len(won)) < judge, human)
    return outcomes_of(2, task, left, left + 1, score, human, judged)


def coverage(name, make, truth, labels, aimed, runs, rng):
    covered, errors, alone = [], [], []
    for _ in range(runs):
        labelling = Labelling(make(), rng)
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
    """The leaders are level, so the claim is false, and the least lead would make it true."""
    three, five = (World(np.array([0, 0, *[-1.0] * n]), tie_band=0.5) for n in (1, 3))
    cases = {
        "two candidates, a coin as judge": (lambda: duel(0.5, 200, rng, judge=0.5), "aimed"),
        "5 trials a task": (lambda: duel(0.5, 60, rng, trials=5), "uniform"),
        "verifiers decide 60%": (lambda: duel(0.5, 300, rng, verified=0.6), "aimed"),
        "three candidates": (lambda: simulated(three, 0, 150, rng), "uniform"),
        "five that meet only the incumbent": (lambda: simulated(five, 0, 300, rng, 4), "aimed"),
    }
    for name, (make, draw) in cases.items():
        # The first case has the highest bound, so it takes more runs to tell it from 5%.
        seen, count = Counter(), runs * (4 if "coin" in name else 1)
        for _ in range(count):
            labelling, verdicts = Labelling(make(), rng), set()
            while labelling.drawn.sum() < 200 and getattr(labelling, draw)(1, rng):
                verdicts.add(labelling.verdict())
            seen.update(verdicts)
        wrong = {verdict: seen[verdict] / count for verdict in ("confirmed", "refuted")}
        text = ", ".join(f"ever {verdict} {share:.1%}" for verdict, share in wrong.items())
        yield report(f"{name}, {draw} draws: {text}", max(wrong.values()) <= 0.05)


def labels_needed(runs, rng):
    for name, rate, ties in ("70%", 0.7, 0), ("70% with 30% ties", 11 / 14, 0.3), ("60%", 0.6, 0):
        taken, forecast, covered = [], [], []
        truth = logit(rate * (1 - ties) + ties / 2) / 2
        for _ in range(runs):
            labelling = Labelling(duel(rate, 1000, rng, ties=ties, judge=expit(2 * truth)), rng)
            forecast.append(labels_to_settle(labelling.evidence())[0])
            taken.append(labelling.until_decided(Labelling.aimed, rng, 1, 1000)[1])
            scale = people_scale(labelling.sample)
            covered.append(abs(scale.strengths[0] - truth) <= scale.margins[0])
        yield report(
            f"a true {name} takes {np.median(taken):.0f} labels (forecast "
            f"{np.median(forecast):.0f}); the interval at that point covers {np.mean(covered):.1%}",
            rate < 0.7 or np.median(taken) <= 60,
        )


def wrong_leader(runs, rng):
    outcomes, medians = arena("Claude 3 Opus", rng), []
    for draw in Labelling.aimed, Labelling.uniform:
        made = (Labelling(outcomes, rng) for _ in range(runs // 5))
        ends = [each.until_decided(draw, rng, 100, len(outcomes)) for each in made]
        medians.append(np.median([n if verdict == "refuted" else np.inf for verdict, n in ends]))
        print(f"  {draw.__name__}: {dict(Counter(verdict for verdict, _ in ends))}")
    text = "Opus's leader is refuted after {:,.0f} aimed labels, or {:,.0f} uniform ones"
    yield report(text.format(*medians), medians[0] <= medians[1] / 2)


def speed(_, rng):
    rows, count = 2_000_000, 100
    left = rng.integers(0, count, rows)
    right = (left + rng.integers(1, count, rows)) % count
    winner, human = (
        np.where(rng.random(rows) < expit((left - right) / 50), "left", "right") for _ in range(2)
    )
    columns = {"left": left, "right": right, "winner": winner, "human": human}
    frame = pl.DataFrame({"task_id": rng.integers(0, rows // 20, rows), **columns})

    def seconds(votes, column):
        started = time.process_time()
        pairwise.rank(votes, human_column=column)
        return time.process_time() - started

    for labels in 1000, 100_000:
        votes = frame.with_columns(pl.when(pl.int_range(rows) < labels).then("human"))
        plain, both = np.min([[seconds(votes, c) for c in (None, "human")] for _ in range(3)], 0)
        text = f"{labels:,} labels add {both - plain:.2f} CPU s to the {plain:.2f} s of 2M rows"
        yield report(text, both - plain <= 1)


def report(text, met):
    print(text + ("" if met else "  MISSED"), flush=True)
    return met


def main():
    parts = {"coverage": coverages, "errors": errors, "labels": labels_needed}
    parts |= {"opus": wrong_leader, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    met = [m for name in options.only for m in parts[name](options.runs, np.random.default_rng(0))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
