"""The sets of outputs for benchmarks/planted.py, with what a judge that reads makes of them."""

import random
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import yaml

from pairwise.batch.outputs.entries import Entries
from pairwise.batch.outputs.verify import screened
from pairwise.readers.inputs.tournament import load_inputs
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.pairs import PARTS
from pairwise.store.batches.outputs import StoredOutput

LABELS = "positive", "negative", "neutral"


class BatchOutputs:
    """`truth` gives each prompt's right label. Without it, a part is right where it came from."""

    def __init__(self, tasks, names, stored, labels, truth=None):
        self.entries = entries = Entries(tasks, names, stored)
        self.labels, self.is_real, self._truth = labels, truth is None, truth
        self.longest = entries.longest_pair()
        self._own = defaultdict(set)
        for name in names:
            for unit, entry in entries.of(name):
                for part in PARTS:
                    self._own[entries.units[unit][0].prompt, part].add(getattr(entry.side, part))
        self.parts = [p for p in PARTS if any(any(v) for k, v in self._own.items() if k[1] == p)]
        pairings = (
            (unit, *two)
            for unit in range(len(entries.units))
            for two in combinations(range(len(names)), 2)
            if all(entries.available(unit, candidate) for candidate in two)
        )
        self.questions = [
            [request.case for request in entries.requests("judge", pairing, "pair")]
            for pairing in pairings
            if not self.is_real or entries.by_verifiers(pairing)[0] == "pending"
        ]

    def quality(self, prompt, side, parts):
        """Right parts count first. Among outputs that are all right, it has an arbitrary taste."""
        if self._truth:
            return side.text.lower().startswith(self._truth[prompt])
        right = taste = 0
        for part in parts:
            text = getattr(side, part)
            right += text in self._own[prompt, part]
            taste += len(text) * 7919 % 101
        return right, taste


def output_sets(root: Path, labels) -> dict[str, BatchOutputs]:
    alpaca = root / "alpaca_eval" / "results"
    models = "alpaca-7b", "claude-2.1", "gpt-3.5-turbo-1106"
    answers = [{"name": m, "outputs": str(alpaca / m / "model_outputs.json.gz")} for m in models]
    swe = root / "swe_bench_lite"
    patches = [
        {"name": results.parent.name, "outputs": str(next(results.parent.glob("*pred*")))}
        | {"results": str(results), "missing": "lose", "duplicates": "last"}
        for results in sorted(swe.glob("*/re*.json"))
    ]
    issues = swe / "princeton-nlp-SWE-bench_Lite-test.json.gz"
    return {
        "AlpacaEval": BatchOutputs(*read(answers[0]["outputs"], answers), labels),
        "SWE-bench": BatchOutputs(*read(issues, patches), labels),
        "tau-bench": BatchOutputs(*tau_bench(root / "tau_bench/gpt-4o-airline.json.gz"), labels),
        "three labels": classification(alpaca_tasks := read_prompts(answers), labels),
        "three labels, references": classification(alpaca_tasks, labels, references=True),
    }


def read(tasks, candidates):
    judge = {"provider": "openai", "model": "none"}
    settings = {"name": "planted", "tasks": str(tasks), "candidates": candidates, "judge": judge}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "tournament.yaml").write_text(yaml.safe_dump(settings))
        inputs = load_inputs(file)
    outputs = inputs.outputs
    stored = [screened(name, o, inputs.tournament) for name in outputs for o in outputs[name]]
    return inputs.tasks, list(outputs), stored


def read_prompts(answers) -> list[str]:
    return [task.prompt for task in read(answers[0]["outputs"], answers[:2])[0][:300]]


def tau_bench(path: Path):
    """Its four trials of one model stand for four candidates."""
    tasks, _, stored = read(path, [{"name": name, "outputs": str(path)} for name in "ab"])
    trials = [
        StoredOutput(
            str(each.output.trial), each.output.model_copy(update={"trial": 0}), each.findings
        )
        for each in stored
        if each.candidate == "a"
    ]
    return tasks, sorted({each.candidate for each in trials}), trials


def classification(texts, labels, *, references: bool = False) -> BatchOutputs:
    """Made-up labels on real texts. Candidates are right 90%, 70% and 50% of the time.

    Two give a bare label, and the weakest adds a sentence that quotes the text.
    """
    rng, tasks, stored, truth = random.Random(0), [], [], {}
    for number, text in enumerate(texts):
        prompt, right = f"Is this positive, negative or neutral?\n{text}", rng.choice(LABELS)
        truth[prompt] = right
        tasks.append(Task(id=f"t{number}", prompt=prompt, reference=right if references else None))
        for name, accuracy in ("best", 0.9), ("fair", 0.7), ("wordy", 0.5):
            label = right if rng.random() < accuracy else rng.choice(sorted({*LABELS} - {right}))
            said = f'{label.title()}, because it says "{text[:60]}".' if name == "wordy" else label
            stored.append(StoredOutput(name, Output(task_id=f"t{number}", text=said), ()))
    return BatchOutputs(tasks, ["best", "fair", "wordy"], stored, labels, truth)
