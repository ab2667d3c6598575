"""How good and how fast an embedded judge is. The figures of docs/reference/embedded-judge.md.

python -m benchmarks.embedded Natural/dataset.json [--model NAME] [--results FILE]

Pairs come in a seeded random order, so a run that is stopped early has judged a fair sample.
"""

import argparse
import json
import random
import resource
import time
from pathlib import Path

from pairwise.judges.embedded_prompt import PAIR_OPTIONS, summed_prompt
from pairwise.providers.local.model import LocalModel, Odds
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.models import EMBEDDED_JUDGE


def llmbar_pairs(path):
    """Each with the better output as A."""
    pairs = [
        Pair(
            task=row["input"],
            a=Side(text=row[f"output_{row['label']}"]),
            b=Side(text=row[f"output_{3 - row['label']}"]),
        )
        for row in json.loads(path.read_text(encoding="utf-8"))
    ]
    random.Random(0).shuffle(pairs)
    return pairs


def judge(model, pair):
    """The better output's share by the sum, and in each order alone. None for a failure."""
    summed = summed_prompt(pair, None, ())
    alone = [
        summed.model_copy(update={"user": user, "other_order": None})
        for user in (summed.user, summed.other_order)
    ]
    start = time.process_time()
    replies = model.odds([summed, *alone], PAIR_OPTIONS)
    usages = [reply.usage for reply in replies[1:] if isinstance(reply, Odds)]
    shares = {
        name: reply.shares[better] if isinstance(reply, Odds) else None
        for name, better, reply in zip(("summed", "first", "second"), "AAB", replies, strict=True)
    }
    return shares | {
        "tokens": sum(usage.input_tokens - usage.cache_read_tokens for usage in usages),
        "cpu_seconds": time.process_time() - start,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,  # on Linux
    }


def summary(rows):
    def right(*names):
        return sum(all((row[name] or 0) > 0.5 for name in names) for row in rows)

    tokens, seconds = (sum(row[name] for row in rows) for name in ("tokens", "cpu_seconds"))
    return (
        f"Of {len(rows)} pairs, {right('summed')} right by the sum, {right('first', 'second')} in "
        f"both orders alone, {sum(row['summed'] is None for row in rows)} failed. "
        f"{tokens:,} tokens in {seconds:,.0f} CPU s, {max(r['peak_gb'] for r in rows):.1f} GB."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llmbar", type=Path, help="a dataset.json of LLMBar")
    parser.add_argument("--model", default=EMBEDDED_JUDGE)
    parser.add_argument("--results", type=Path, help="keeps each pair's odds, to resume from")
    arguments = parser.parse_args()

    kept = arguments.results
    rows = json.loads(kept.read_text()) if kept and kept.exists() else []
    model = LocalModel(arguments.model)
    print(f"{model.name} in {model.precision}")
    for pair in llmbar_pairs(arguments.llmbar)[len(rows) :]:
        rows.append(judge(model, pair))
        if kept:
            kept.write_text(json.dumps(rows))
        print(summary(rows), flush=True)


if __name__ == "__main__":
    main()
