"""How good and how fast an embedded judge is. The figures of docs/reference/embedded-judge.md.

python -m benchmarks.embedded accuracy [--model NAME] [--llmbar Natural/dataset.json]
python -m benchmarks.embedded speed [--model NAME]
"""

import argparse
import json
import time
from pathlib import Path

from pairwise.judges.embedded_prompt import PAIR_OPTIONS, pair_prompt
from pairwise.providers.local.model import LocalModel, Odds
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.records.judging.pairs import Pair, Side

LLMBAR_PAIRS = 30
SPEED_PAIRS = 6


def starter_cases():
    """Each case is a task, its better output and its worse one."""
    return [
        (anchor.task, anchor.candidate_a, anchor.candidate_b)
        if anchor.expected_winner == "A"
        else (anchor.task, anchor.candidate_b, anchor.candidate_a)
        for anchor in read_anchors("starter", Path())
    ]


def llmbar_cases(path):
    cases = [
        (row["input"], row[f"output_{row['label']}"], row[f"output_{3 - row['label']}"])
        for row in json.loads(path.read_text(encoding="utf-8"))
    ]
    return sorted(cases, key=lambda case: len("".join(case)))[:LLMBAR_PAIRS]


def both_orders(cases):
    """The better output is A in every even prompt, and B in every odd one."""
    return [
        pair_prompt(Pair(task=task, a=Side(text=a), b=Side(text=b)), None, ())
        for task, better, worse in cases
        for a, b in ((better, worse), (worse, better))
    ]


def report_accuracy(model, title, cases):
    replies = model.odds(both_orders(cases), PAIR_OPTIONS)
    right = [
        isinstance(reply, Odds) and reply.shares[PAIR_OPTIONS[index % 2]] > 0.5
        for index, reply in enumerate(replies)
    ]
    both = sum(a and b for a, b in zip(right[::2], right[1::2], strict=True))
    failed = sum(not isinstance(reply, Odds) for reply in replies)
    print(
        f"{title}: {sum(right)} of {len(right)} calls right, {failed} failed; "
        f"{both} of {len(cases)} pairs right in both orders"
    )


def plain_reader(name):
    """A function that reads odds the usual way: one whole float32 pass for each prompt."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from pairwise.providers.local.chat import Chat

    chat = Chat(AutoTokenizer.from_pretrained(name))
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    @torch.inference_mode()
    def share_of_a(prompt):
        chances = network(torch.tensor([chat.encode(prompt)])).logits[0, -1].softmax(dim=0)
        a, b = (chances[chat.spellings(option)].sum().item() for option in PAIR_OPTIONS)
        return a / (a + b)

    return share_of_a


def report_speed(model, cases):
    warm_up, _, *prompts = both_orders(cases[: SPEED_PAIRS + 1])
    plain = plain_reader(model.name)

    def shares(batch):
        return [odds.shares["A"] for odds in model.odds(batch, PAIR_OPTIONS)]

    designs = {
        "plain float32 passes": lambda batch: [plain(prompt) for prompt in batch],
        "one prompt at a time": lambda batch: [shares([prompt])[0] for prompt in batch],
        "prompts together": shares,
    }
    baseline = None
    for title, design in designs.items():
        design([warm_up])
        start = time.process_time()
        found = design(prompts)
        seconds = (time.process_time() - start) / len(prompts)
        baseline = baseline or (seconds, found)
        gap = max(abs(a - b) for a, b in zip(found, baseline[1], strict=True))
        print(
            f"{title}: {seconds:.2f} CPU s a call, {baseline[0] / seconds:.1f} times plain speed, "
            f"odds within {gap:.0e} of plain"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--llmbar", type=Path, help="LLMBar's Natural/dataset.json")
    arguments = parser.parse_args()

    model = LocalModel(arguments.model)
    print(f"{model.name} in {model.precision}")
    if arguments.measure == "speed":
        report_speed(model, starter_cases())
        return
    report_accuracy(model, "starter", starter_cases())
    if arguments.llmbar:
        report_accuracy(model, "shortest of LLMBar", llmbar_cases(arguments.llmbar))


if __name__ == "__main__":
    main()
