"""Whether token counts show that a server cut a prompt, with real tokenizers.

    python benchmarks/cuts.py [--seeds 1] [--pairs 40] [--data DIR]

Drives the product's `CutCheck` over real packets. Prints a table of docs/methods/drift.md.
"""

import argparse
import random
from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

from drift_judges import read_anchors
from tokenizers import Tokenizer

from pairwise.checks.cut_prompts import Counted, Cut, CutCheck
from pairwise.judges.packets import Packets
from pairwise.providers.prices import size_of
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.judges import Judge

TOKENIZERS = (
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/xlm-roberta-base",
)
WINDOW, IN_FLIGHT, POOL = 4096, 8, 12
ROOT = Path(__file__).resolve().parents[1]
PACKETS = Packets(Judge(provider="openai", model="judge", max_output_chars=10**7))
HALF = WINDOW // 2

CUTTING = {
    "reports its window": lambda n, _: min(n, WINDOW),
    "reports half of it": lambda n, _: n if n <= WINDOW else HALF + 2,
    "reports up to 20 less than its window": lambda n, r: (
        n if n <= WINDOW else WINDOW - r.randint(0, 20)
    ),
    "drops blocks of half its window": lambda n, _: (
        n if n <= WINDOW else HALF + (n - WINDOW) % HALF
    ),
}
WHOLE = {
    "true counts": lambda n, _: n,
    "adds 400 to each count": lambda n, _: n + 400,
    "leaves a cached rubric out, at random": lambda n, r: max(n - r.choice([0, 400]), 1),
    "rounds up to 128": lambda n, _: -(-n // 128) * 128,
    "counts within 10%": lambda n, r: int(n * r.uniform(0.9, 1.1)),
    "constant count": lambda *_: 2050,
    "random counts": lambda _, r: r.randint(1, 5000),
    "no counts": lambda *_: 0,
}


def texts(data: Path) -> dict[str, str]:
    rng = random.Random(0)
    rows = (" | ".join(f"{rng.uniform(0, 9999):.2f}" for _ in range(8)) for _ in range(5000))
    sentences = "这个回答解释了问题的原因。|模型在测试中表现稳定。|我们比较两种方法的成本。"
    return {
        "prose": "\n\n".join(anchor.candidate_a for anchor in read_anchors(data)) * 2,
        "numbers": "\n".join(rows),
        "code": "\n".join(
            path.read_text() for path in sorted(ROOT.glob("src/pairwise/ranking/*.py"))
        )
        * 4,
        "Chinese": "".join(rng.choices(sentences.split("|"), k=20_000)),
        "dashes": "".join("-" * rng.randint(40, 200) + " " * 8 + "x\n" for _ in range(15_000)),
    }


class Prompts:
    """Packets of a chosen number of tokens under one tokenizer."""

    def __init__(self, name: str, corpus: dict[str, str]) -> None:
        tokenizer = Tokenizer.from_pretrained(name)
        self._count = cache(lambda text: len(tokenizer.encode(text)))
        self._corpus = corpus
        self.of = cache(self._of)

    def tokens(self, prompt) -> int:
        return self._count(prompt.system) + self._count(prompt.user) + 12

    def _of(self, kind: str, tokens: int):
        text, chars = self._corpus[kind][tokens * 7 % 20_000 :], 2000
        for _ in range(5):
            a, b = Side(text=text[: chars // 2]), Side(text=text[chars // 2 : chars])
            prompt = PACKETS.pair(Pair(task="Answer.", a=a, b=b)).prompt
            rubric = self._count(prompt.system)
            chars = int(chars * (tokens - rubric) / (self.tokens(prompt) - rubric))
        return prompt


def run(batch: list, prompts: Prompts, report, rng: random.Random) -> tuple[str, int]:
    """How the batch ends, and the calls that the check added."""
    calls = 0

    def count(sent):
        nonlocal calls
        calls += len(sent)
        return [report(prompts.tokens(prompt), rng) for prompt in sent]

    check, judged = CutCheck(lambda prompt: prompt, count), []
    cut = check.open(max(batch, key=lambda prompt: len(prompt.user)))
    for start in range(0, len(batch), IN_FLIGHT):
        if isinstance(cut, Cut):
            break
        for prompt in batch[start : start + IN_FLIGHT]:
            judged.append((prompts.tokens(prompt), report(prompts.tokens(prompt), rng)))
            check.observe(prompt, Counted(judged[-1][1], size_of(prompt)))
        cut = check.check(last=start + IN_FLIGHT >= len(batch))
    if not isinstance(cut, Cut):
        return "passed", calls
    left = any(true > WINDOW and not cut.covers(reported) for true, reported in judged)
    return "stopped, but a cut verdict stays" if left else "stopped", calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "llmbar")
    options = parser.parse_args()
    corpus, ends, added = texts(options.data), {}, {}
    fitting = range(900, 4000, 3100 // POOL)
    for name in TOKENIZERS:
        prompts = Prompts(name, corpus)
        mixes = [[kind] for kind in corpus] + [list(corpus)] * 3
        for seed, kinds in product(range(options.seeds), mixes):
            rng = random.Random(f"{name} {seed} {kinds} {sum(map(len, added.values()))}")
            cases = [("none", 0, 0)] + [
                ("some", int(share * options.pairs) or 1, tokens)
                for share, tokens in product((0, 0.7, 1), (4500, 12_000))
            ]
            for over, number, tokens in cases:
                batch = [
                    prompts.of(rng.choice(kinds), tokens + 50 * rng.randrange(3))
                    for _ in range(number)
                ]
                batch += (
                    prompts.of(rng.choice(kinds), rng.choice(fitting))
                    for _ in range(options.pairs - number)
                )
                rng.shuffle(batch)
                servers = CUTTING | (WHOLE if number <= 1 else {})
                for server, report in servers.items():
                    end, calls = run(batch, prompts, report, rng)
                    case = server, over if server in CUTTING else "none"
                    ends.setdefault(case, Counter())[end] += 1
                    added.setdefault(case, []).append(calls)
    print(
        "| server | prompts cut | batches | calls added, mean and most |\n| --- | --- | --- | --- |"
    )
    for case in sorted(ends, key=lambda case: case[1], reverse=True):
        fates = ", ".join(f"{n} {end}" for end, n in ends[case].most_common())
        calls = f"{sum(added[case]) / len(added[case]):.1f}, {max(added[case])}"
        print(f"| {' | '.join(case)} | {fates} | {calls} |")


if __name__ == "__main__":
    main()
