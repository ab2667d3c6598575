"""How often the drift checks quarantine a healthy judge, and miss a changed one.

    python benchmarks/drift.py [--batches 1000] [--first-seed 0] [--jobs N] [--data DIR]

Each batch has 50 anchors (five critical) and 2,000 pairs, and drives the product's `Monitor`.
Verdicts past the first 100 pairs feed only rates, which never quarantine, so they are not
simulated. Prints the Markdown tables of docs/methods/drift.md.
"""

import argparse
import gc
import random
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import mean

from drift_judges import (
    CHARS_PER_TOKEN,
    RUBRIC_CHARS,
    Cutting,
    Replay,
    read_anchors,
    read_winners,
)

from pairwise.checks.check import Context
from pairwise.checks.context_window import pair_size
from pairwise.checks.monitor import Monitor
from pairwise.records.judging.pairs import Pair, Question, Side
from pairwise.records.settings.tournament import Calibration

PAIRS, ANCHORS, CRITICAL, FLOOR = 2000, 50, 5, 0.9
SIMULATED_PAIRS, STEP = 100, 20
NOISES = 0.0, 0.05
GPT4 = "GPT-4/Vanilla"
OTHER_PROMPT = "GPT-4/CoT"
OTHERS = "PaLM2/Vanilla", "ChatGPT/Vanilla", "LLaMA2/Vanilla", "Falcon/Vanilla", OTHER_PROMPT
PACKET_TOKENS = 4500, 6000, 16384
CUTS = "start", "middle", "end"


@dataclass
class Result:
    quarantined: bool
    at_opening: bool
    by_plain_floor: bool
    """The first answer to each anchor in both orders, before the batch, was under the floor."""
    added: float
    """The checks' calls, as a share of the tournament's."""
    pairs_sent: int


def play(monitor, earliest, judges, ask) -> tuple[bool, int]:
    """From the opening to the close. `judges[0]` answers, and is replaced halfway by the last."""
    passed, sent = True, 0
    while passed and sent < PAIRS:
        if sent >= PAIRS // 2:
            judges[0] = judges[-1]
        for orders in earliest[sent : sent + STEP]:
            for question in orders:
                monitor.observe(question, judges[0](question))
        sent += STEP
        for question in monitor.interleave(sent):
            monitor.observe(question, *ask([question]))
        passed = not monitor.suspicious or monitor.confirm(ask)
    return passed and monitor.close(ask), sent


class World:
    def __init__(self, root: Path) -> None:
        self.anchors = read_anchors(root)
        self.winners = {judge: read_winners(root, judge) for judge in (GPT4, *OTHERS)}
        self.winners["labels"] = [(a.expected_winner,) * 2 for a in self.anchors]
        self.right = {
            judge: {i for i, both in enumerate(winners) if both == self.winners["labels"][i]}
            for judge, winners in self.winners.items()
        }
        self.questions = [
            [Question(pair=a.pair, swapped=s, purpose="pair", subject=a.id) for s in (False, True)]
            for a in self.anchors
        ]
        self.longest = max((a.pair for a in self.anchors), key=pair_size)

    def draw_anchors(self, rng: random.Random, *judges: str) -> list:
        pool = sorted(set.intersection(*(self.right[judge] for judge in judges)))
        return [
            self.anchors[index].model_copy(update={"critical": n < CRITICAL})
            for n, index in enumerate(rng.sample(pool, ANCHORS))
        ]

    def batch(self, rng, anchors, baseline, judge, halfway=None, longest=None):
        """Drive the checks as a batch does. `halfway` replaces the judge after half the pairs."""
        seed, answered = rng.getrandbits(32), []
        judges = [judge, halfway or judge]

        def ask(questions):
            replies = list(map(judges[0], questions))
            answered.extend(zip(questions, replies, strict=True))
            return replies

        def check_counts(pair):
            """Two calls that show no window. cuts.py measures what counts can show."""
            answered.extend([None, None])
            return False

        context = Context(
            settings=Calibration(min_accuracy=FLOOR),
            anchors=anchors,
            baseline=baseline,
            pairs=PAIRS,
            seed=seed,
            longest=longest or self.longest,
            check_counts=check_counts,
        )
        monitor = Monitor(context)
        opened = monitor.open(ask)
        earliest = rng.sample(self.questions, SIMULATED_PAIRS)
        passed, sent = play(monitor, earliest, judges, ask) if opened else (False, 0)
        hits = sum(self.is_right(*call) for call in answered[: 2 * ANCHORS])
        under_floor = hits / (2 * ANCHORS) < FLOOR
        return monitor, Result(
            not passed, not opened, under_floor, len(answered) / (2 * PAIRS), sent
        )

    def is_right(self, question, reply) -> bool:
        label = self.anchors[int(question.subject)].expected_winner
        return hasattr(reply, "winner") and reply.unswapped(question.swapped) == label

    def baseline(self, rng, anchors, judge):
        """As in use, the first batch that passes sets it. Also gives the very first result."""
        monitor, first = self.batch(rng, anchors, None, judge)
        result = first
        while result.quarantined:
            monitor, result = self.batch(rng, anchors, None, judge)
        return monitor.baseline(), first


def run_seed(world: World, seed: int):
    """One batch of every case. Cases with the same anchors share a baseline."""
    rng = random.Random(seed)

    def judge(name, noise):
        return Replay(world.winners[name], noise, rng)

    def healthy(name, noise, anchors):
        baseline, first = world.baseline(rng, anchors, judge(name, noise))
        yield ("healthy", name, noise, "first"), first
        yield ("healthy", name, noise, "later"), run(anchors, baseline, judge(name, noise))
        return baseline

    def run(*arguments, **options):
        return world.batch(rng, *arguments, **options)[1]

    yield from healthy("labels", 0.05, world.draw_anchors(rng, "labels"))
    for noise in NOISES:
        old, usual = judge(GPT4, noise), world.draw_anchors(rng, GPT4)
        usual_baseline = yield from healthy(GPT4, noise, usual)
        for name in OTHERS:
            new, case = judge(name, noise), ("change", name, "GPT-4 right", noise)
            yield (*case, "before"), run(usual, usual_baseline, new)
            yield (*case, "halfway"), run(usual, usual_baseline, old, halfway=new)
            if name == OTHER_PROMPT:
                continue
            easy, case = world.draw_anchors(rng, GPT4, name), ("change", name, "both right", noise)
            baseline, _ = world.baseline(rng, easy, old)
            yield (*case, "before"), run(easy, baseline, new)
            yield (*case, "halfway"), run(easy, baseline, old, halfway=new)
            yield (*case, "first"), run(easy, None, old, halfway=new)
    for tokens in PACKET_TOKENS:
        side = Side(text="x" * ((tokens * CHARS_PER_TOKEN - RUBRIC_CHARS) // 2))
        longest = Pair(task="", a=side, b=side)
        for drops in CUTS:
            server = Cutting(judge(GPT4, 0.05), world.anchors, drops)
            yield ("cut", tokens, drops), run(usual, None, server, longest=longest)


@cache
def load(root: Path) -> World:
    gc.set_threshold(100_000)  # The batches make many small objects, and hardly any cycles.
    return World(root)


def all_cases(root: Path, seed: int) -> list:
    return list(run_seed(load(root), seed))


def share(runs: list[Result], field: str) -> str:
    return f"{mean(getattr(run, field) for run in runs):.1%}" if runs else ""


def table(header: list[str], rows: list[list[str]]) -> None:
    for cells in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(cells) + " |")
    print()


def report_unchanged(results: dict[tuple, list[Result]]) -> None:
    rows = []
    for _, name, noise, batch in (case for case in results if case[0] == "healthy"):
        runs = results["healthy", name, noise, batch]
        alarms = [share(runs, "quarantined"), share(runs, "by_plain_floor")]
        over = f"{mean(run.added > 0.12 for run in runs):.1%}"
        most = f"{max(run.added for run in runs):.1%}"
        rows.append([name, f"{noise:.0%}", batch, *alarms, share(runs, "added"), over, most])
    costs = ["calls added, mean", "batches over 12%", "most added"]
    table(["unchanged judge", "noise", "batch", "quarantined", "plain floor", *costs], rows)


def report_changes(results: dict[tuple, list[Result]]) -> None:
    rows = []
    for case in sorted({case[:4] for case in results if case[0] == "change"}):
        _, name, pool, noise = case
        before, halfway, first = (results.get((*case, m)) for m in ("before", "halfway", "first"))
        rows.append([
            name, pool, f"{noise:.0%}",
            share(before, "at_opening"), share(before, "by_plain_floor"),
            share(halfway, "quarantined"), share(first, "quarantined"),
            share(halfway, "by_plain_floor"), f"{mean(run.pairs_sent for run in halfway):,.0f}",
        ])  # fmt: skip
    moments = ["before", "plain floor", "halfway", "halfway, no baseline", "plain floor"]
    table(["GPT-4 becomes", "anchors", "noise", *moments, "pairs sent"], rows)


def report_cuts(results: dict[tuple, list[Result]]) -> None:
    rows = []
    for tokens in PACKET_TOKENS:
        cases = [results["cut", tokens, drops] for drops in CUTS]
        floor = share([run for runs in cases for run in runs], "by_plain_floor")
        rows.append([f"{tokens:,}", *(share(runs, "at_opening") for runs in cases), floor])
    table(["longest packet, tokens", *(f"{drops} cut" for drops in CUTS), "plain floor"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batches", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, help="processes; one per core by default")
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data" / "llmbar"
    parser.add_argument("--data", type=Path, default=beside_checkout, help="LLMBar's folder")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.batches)
    results = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        for done, cases in enumerate(pool.map(partial(all_cases, options.data), seeds), start=1):
            for case, result in cases:
                results[case].append(result)
            print(f"{done} of {len(seeds)} seeds", end="\r", file=sys.stderr)
    report_unchanged(results)
    report_changes(results)
    report_cuts(results)


if __name__ == "__main__":
    main()
