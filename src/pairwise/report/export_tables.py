"""The tables that `pairwise export` writes. docs/reference/reports.md lists their columns."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from pairwise.batch.outputs.entries import content_of
from pairwise.ranking.text_features import FEATURES, text_features
from pairwise.readers.inputs.comparisons import OUTCOME_ID, STATUS
from pairwise.records.files.formats import ExportTable
from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Failure, Grade
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import Standing
from pairwise.records.review.queue import Scope
from pairwise.report.task_table import TaskTable
from pairwise.review.labels.revised_ranking import revised_ranking
from pairwise.review.labels.sides import is_swapped
from pairwise.store.store import Store
from pairwise.writers.table_files import Row, Table

RANKED = ("rankings", "battles", "evalica", "tasks")
"""A ranking, and what others would make one from without a look at the batch's status."""

_ARENA, _EVALICA = ("model_a", "model_b"), ("left", "right")
_TEXT, _WHOLE, _NUMBER, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_TASK = {"task_id": _TEXT, "trial": _WHOLE}
_PAIR = _TASK | {"left": _TEXT, "right": _TEXT}
_COUNTS = {f"{side}_{feature}": _WHOLE for side in ("left", "right") for feature in FEATURES}
_RANKINGS = {
    **dict.fromkeys(("part", "name", "control"), _TEXT),
    **dict.fromkeys(Standing.model_fields, _WHOLE),
    "candidate": _TEXT,
    **dict.fromkeys(("rating", "low", "high"), _NUMBER),
    "refuted": _FLAG,
}
_OUTCOMES = {
    **_PAIR,
    "score": _NUMBER,
    "basis": _TEXT,
    **dict.fromkeys(("judge_score", "confidence"), _NUMBER),
    **dict.fromkeys(("flip", "disagreement"), _FLAG),
    **_COUNTS,
}
_VERDICTS = {
    **dict.fromkeys(("judge", "judge_version", "purpose", "subject"), _TEXT),
    **_PAIR,
    "swapped": _FLAG,
    **dict.fromkeys(("verdict", "preferred"), _TEXT),
    "confidence": _NUMBER,
    "reasons": pa.list_(_TEXT),
    "dimensions": pa.map_(_TEXT, _TEXT),
    **dict.fromkeys(("failure", "detail", "raw", "model", "reused_from"), _TEXT),
    "cut": _FLAG,
    **dict.fromkeys(("input_tokens", "output_tokens"), _WHOLE),
    **dict.fromkeys(("cost", "seconds"), _NUMBER),
}
_LABELS = {
    "item": _TEXT,
    **_PAIR,
    **dict.fromkeys(("candidate", "criterion", "reviewer", "label", "judge_label"), _TEXT),
    **dict.fromkeys(("random", "drawn", "blind", "current"), _FLAG),
    "note": _TEXT,
    "at": pa.timestamp("us", "UTC"),
    "swapped": _FLAG,
}


class Tables:
    """A batch's tables. Those that grow with its pairs are read from the store as they are used."""

    def __init__(self, store: Store, result: Result) -> None:
        self._store, self._result, self._batch = store, result, result.batch

    def __getitem__(self, name: ExportTable) -> Table:
        tables: dict[ExportTable, tuple[Mapping[str, Any], Callable[[], Iterator[Row]]]] = {
            "rankings": (_RANKINGS, self._rankings),
            "outcomes": (_OUTCOMES, self._outcomes),
            "verdicts": (_VERDICTS, self._verdicts),
            "labels": (_LABELS, self._labels),
            "battles": (_battle_columns(*_ARENA), partial(self._battles, *_ARENA)),
            "evalica": (_battle_columns(*_EVALICA), partial(self._battles, *_EVALICA)),
        }
        if name == "tasks":
            by_task = TaskTable(self._store, self._result)
            tables[name] = by_task.columns, by_task.rows
        columns, rows = tables[name]
        origin = {"batch": self._batch, STATUS: self._result.status}
        return Table({**columns, **dict.fromkeys(origin, _TEXT)}, (row | origin for row in rows()))

    def _rankings(self) -> Iterator[Row]:
        if (rankings := self._result.rankings) is None:
            return
        revision, people = revised_ranking(self._store, self._result), self._result.people
        refuted = {"refuted": rankings.overall.refuted}
        for part, named in (
            ("overall", {None: rankings.overall}),
            ("revised", {None: revision.ranking} if revision else {}),
            ("tag", rankings.by_tag),
            ("dimension", rankings.by_dimension),
            ("judge", rankings.by_judge),
        ):
            for name, ranking in named.items():
                head = {"part": part, "name": name, "control": ranking.control} | refuted
                yield from (head | dict(standing) for standing in ranking.ranking)
        yield from ({"part": "raw"} | refuted | dict(each) for each in rankings.overall.raw or ())
        for each in people.ranking if people else ():
            yield {"part": "people", "refuted": False} | dict(each)

    def _outcomes(self) -> Iterator[Row]:
        for outcome in self._store.outcomes.each(self._batch):
            yield outcome._asdict() | {"task_id": outcome.task} | self._counts(outcome)

    def _verdicts(self) -> Iterator[Row]:
        versions = {judge.name: judge.version for judge in self._result.judges}
        for call in self._store.calls.of(self._batch):
            row = vars(call) | vars(call.usage) | vars(call.reply) | _said(call)
            # A criterion has a version of its own, which the batch's result gives.
            version = None if call.purpose == "criterion" else versions.get(call.judge)
            yield row | {"judge_version": version} | (_pair(call.pair) if call.pair else {})

    def _labels(self) -> Iterator[Row]:
        for each in self._store.queue.labelled(Scope(self._batch)):
            item = each.item
            head: Row = {"item": item.id, "random": item.random, "drawn": bool(item.drawn)}
            if item.kind == "pair":
                head |= _pair(item.pair)
            else:
                head |= {"task_id": item.task_id, "trial": item.trial}
                head |= {"candidate": next(iter(item.candidates), None)}
            for label in each.labels:
                row = vars(label) | head
                row["blind"] = label is each.blind[label.reviewer]
                row["current"] = label is each.current[label.reviewer]
                row["swapped"] = is_swapped(item, label.reviewer)
                if label.winner:
                    yield row | {"label": label.winner, "judge_label": item.judge_winner}
                for name, grade in label.grades.items():
                    judged = item.judge_grades.get(name)
                    yield row | {"criterion": name, "label": grade, "judge_label": judged}

    def _battles(self, left: str, right: str) -> Iterator[Row]:
        """Wins and ties whose mean is the outcome's score.

        Every outcome gets as many rows, one for each order of each judge, so all weigh the same.
        """
        rows = 2 * len(self._result.judges)
        for number, outcome in enumerate(self._store.outcomes.each(self._batch)):
            if outcome.score is None:
                continue
            row: Row = {left: outcome.left, right: outcome.right, "task_id": outcome.task}
            row |= {"trial": outcome.trial, OUTCOME_ID: f"{self._batch}/{number}"}
            row |= self._counts(outcome)
            wins = round(abs(2 * outcome.score - 1) * rows)
            yield from [row | {"winner": left if outcome.score > 0.5 else right}] * wins
            yield from [row | {"winner": "tie"}] * (rows - wins)

    def _counts(self, outcome: Outcome) -> Row:
        """Only where the judge decided, as in the batch's own controls."""
        if outcome.basis != "judge":
            return {}
        task, trial, left, right = outcome[:4]
        counts = self._features[task, trial, left] + self._features[task, trial, right]
        return dict(zip(_COUNTS, counts, strict=True))

    @cached_property
    def _features(self) -> dict[tuple[str, int, str], tuple[int, ...]]:
        return {
            (output.task_id, output.trial, name): (*text_features(content_of(output)).values(),)
            for name, output, *_ in self._store.outputs.of(self._batch)
        }


def _battle_columns(left: str, right: str) -> Row:
    return dict.fromkeys((left, right, "winner"), _TEXT) | _TASK | {OUTCOME_ID: _TEXT} | _COUNTS


def _pair(pair: PairId) -> Row:
    return dict(zip(_PAIR, pair, strict=True))


def _said(call: Call) -> Row:
    reply = call.reply
    if isinstance(reply, Failure):
        return {"failure": reply.kind}
    if isinstance(reply, Grade):
        return {"verdict": "pass" if reply.passed else "fail"}
    names = {"A": call.pair.left, "B": call.pair.right} if call.pair else {}
    return {"verdict": reply.winner, "preferred": names.get(reply.unswapped(call.swapped))}
