"""The exported table with a row for each task, which joins to the user's own sheet by id."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from pairwise.batch.outputs.entries import content_of
from pairwise.ranking.regressions import task_scores
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import Result
from pairwise.report.examples import opinions_in
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store
from pairwise.writers.table_files import Row

_WITHOUT_JUDGE = {
    "identical": "The outputs are identical.",
    "failed": "The judge or a verifier gave no usable answer.",
    "pending": "The judge was not asked.",
}


class TaskTable:
    """Every candidate's outputs, and its outcome against one opponent."""

    def __init__(self, store: Store, result: Result) -> None:
        self._store, self._batch = store, result.batch
        self._names = [each.name for each in result.candidates]
        wanted = store.batches.setup(result.batch).tournament.opponent
        self._opponent = wanted if wanted in self._names else self._names[0]
        self._others = [name for name in self._names if name != self._opponent]

    @property
    def columns(self) -> dict[str, Any]:
        text = pa.string()
        columns = dict.fromkeys(("task_id", "prompt", "tags", "opponent"), text)
        for name in self._others:
            columns |= {f"outcome_{name}": text, f"score_{name}": pa.float64()}
            columns[f"reason_{name}"] = text
        return columns | {f"output_{name}": text for name in self._names}

    def rows(self) -> Iterator[Row]:
        """In the order of the tasks file."""
        store, batch, opponent = self._store, self._batch, self._opponent
        outcomes = store.outcomes.of_candidate(batch, opponent)
        scores, said = task_scores(outcomes, opponent), self._judges_reasons()
        outputs: dict[tuple[str, str], dict[int, StoredOutput]] = defaultdict(dict)
        for each in store.outputs.of(batch):
            outputs[each.candidate, each.output.task_id][each.output.trial] = each
        reasons: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        for outcome in outcomes:
            sides = [outputs[n, outcome.task][outcome.trial] for n in (outcome.left, outcome.right)]
            name = outcome.left if outcome.right == opponent else outcome.right
            reasons[name, outcome.task][outcome.trial] = _reason(outcome, sides, said)

        for task in store.batches.tasks(batch):
            row: Row = {"task_id": task.id, "prompt": task.prompt, "opponent": opponent}
            row["tags"] = ", ".join(task.tags)
            for name in self._others:
                row[f"score_{name}"] = score = scores.get((name, task.id))
                row[f"outcome_{name}"] = _outcome(score)
                row[f"reason_{name}"] = _by_trial(reasons[name, task.id])
            for name in self._names:
                own = outputs[name, task.id].items()
                row[f"output_{name}"] = _by_trial({n: content_of(e.output) for n, e in own})
            yield row

    def _judges_reasons(self) -> dict[PairId, list[str]]:
        said: dict[PairId, list[str]] = defaultdict(list)
        for call in self._store.calls.of(self._batch):
            if call.pair and self._opponent in (call.pair.left, call.pair.right):
                said[call.pair] += (
                    f"{each.describe()}: {' '.join(each.reasons)}".removesuffix(": ")
                    for each in opinions_in([call])
                )
        return said


def _outcome(score: float | None) -> str:
    if score is None:
        return "not compared"
    return "win" if score > 0.5 else "loss" if score < 0.5 else "tie"


def _reason(outcome: Outcome, sides: list[StoredOutput], said: Mapping[PairId, list[str]]) -> str:
    if outcome.basis == "judge":
        return "\n".join(sorted(said[outcome.pair]))
    return _WITHOUT_JUDGE.get(outcome.basis) or "\n".join(
        f"{side.candidate} fails {finding.verifier}: {finding.evidence}"
        for side in sides
        for finding in side.findings
        if finding.status == "fail"
    )


def _by_trial(texts: Mapping[int, str]) -> str | None:
    if len(texts) < 2:
        return next(iter(texts.values()), None)
    return "\n\n".join(f"[trial {trial}]\n{texts[trial]}" for trial in sorted(texts))
