"""Read an exported batch a line at a time. Anyone may have written it, so all is checked."""

import codecs
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import ValidationError

from pairwise.errors import InputError
from pairwise.judges.trait_prompts import SHOWN_BY
from pairwise.readers.problems import short
from pairwise.records.base import Record
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Files
from pairwise.records.judging.calls import Call, PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Result
from pairwise.records.results.explanations import Explanation, TraitCall
from pairwise.records.review.batch_exports import MAX_LINE, OPENING, ExportHead, ExportLine
from pairwise.records.review.promotions import QueueDump
from pairwise.records.review.queue import Case, Item
from pairwise.records.versions.history import PUBLISHED
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.schema import MAX_INTEGER

R = TypeVar("R", bound=Record)

_ID = re.compile(r"\w[\w.-]{0,99}")
"""Ids go into commands, addresses and file names."""
_RULINGS = "release", "reject", "rejudge"


class ExportFile:
    """An `Arrival`. What it has handed out refers only to its own batch, tasks and outputs."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self._path, self._stream, self._number = path, stream, 0
        self._seen: set[tuple[str, Hashable]] = set()
        self._ahead: tuple[str, Any] | None = None
        self.counts: Counter[str] = Counter()
        opening = stream.read(len(codecs.BOM_UTF8 + OPENING))
        if not opening.removeprefix(codecs.BOM_UTF8).startswith(OPENING):
            raise InputError(
                f"{path} is not a file from `pairwise review export`.\n"
                "Check the path. If the file is compressed, its name must end in .gz."
            )
        stream.seek(opening.index(OPENING))
        head = self._read(ExportHead)
        setup = head.setup.model_copy(update={"file": None})
        self.head = head.model_copy(update={"setup": setup})
        self._check_head()

    def inputs(self) -> Inputs:
        head, tasks = self.head, []
        folders: dict[str, Files] = {name: {} for name in head.folders}
        for task in self._section("task"):
            self._once("task", task.id)
            self._require(task.workspace in (None, *folders), "the task's workspace is missing")
            tasks.append(task)
        for each in self._section("file"):
            self._require(each.folder in folders, "the file belongs to no folder")
            folders[each.folder][each.path] = each.file
        # The tournament whose commands and addresses are shown is the only one that is kept.
        return Inputs(
            tournament=head.setup.tournament,
            tasks=tuple(tasks),
            outputs={},
            anchors=head.anchors,
            folders=folders,
            notes=head.notes,
        )

    def outputs(self) -> Iterator[StoredOutput]:
        """Without a key for reuse, so that none can stand in for a candidate's own."""
        names = {candidate.name for candidate in self.head.setup.tournament.candidates}
        for each in self._section("output"):
            output = each.output
            known = each.candidate in names and ("task", output.task_id) in self._seen
            self._require(known and output.trial <= MAX_INTEGER, "the output is not the batch's")
            self._once("output", (each.candidate, output.task_id, output.trial))
            yield StoredOutput(each.candidate, output, each.findings, paid=each.paid)

    def calls(self) -> Iterator[Call]:
        for call in self._section("call"):
            self._require(call.judge in self.head.setup.versions, "the judge is not the batch's")
            tokens = call.usage.input_tokens, call.usage.output_tokens
            self._require(all(0 <= n <= MAX_INTEGER for n in tokens), "the usage is impossible")
            if call.pair:
                self._check_pair(call.pair)
            if call.key and not isinstance(call.reply, Failure):
                self._once("reply", call.key)
            yield call

    def outcomes(self) -> Iterator[Outcome]:
        for outcome in self._section("outcome"):
            self._check_pair(outcome.pair)
            self._once("outcome", outcome.pair)
            shares = outcome.score, outcome.judge_score, outcome.confidence
            unscored = outcome.basis in ("failed", "pending")
            possible = all(0 <= (share or 0) <= 1 for share in shares)
            self._require(possible and unscored == (outcome.score is None), "the score is wrong")
            yield outcome

    def explanations(self) -> Iterator[Explanation]:
        result = self.head.result
        names = {candidate.name for candidate in self.head.setup.tournament.candidates}
        for each in self._section("explanation"):
            both = frozenset((each.candidate, each.opponent))
            own = each.batch == result.batch and len(both & names) == 2
            own &= all(trait.more_in in both for trait in each.traits)
            self._require(own, "the explanation is not the batch's")
            self._require(0 <= each.spend.calls <= MAX_INTEGER, "the usage is impossible")
            wins = any(trait.wins_with or trait.wins_otherwise for trait in each.traits)
            self._require(bool(result.rankings) or not wins, "a batch without a ranking has wins")
            self._once("explanation", both)
            yield each

    def trait_calls(self) -> Iterator[TraitCall]:
        for call in self._section("trait_call"):
            answers = call.reply if call.step == "measure" else ()
            possible = isinstance(answers, Failure) or SHOWN_BY.keys() >= set(answers)
            self._require(possible, "no model can have answered this")
            yield call

    def queue(self) -> QueueDump:
        """The last part, so this also sees that the file ends where it should."""
        items = tuple(self._checked_item(each.item, each.case) for each in self._section("item"))
        labels, promotions = tuple(self._section("label")), tuple(self._section("promotion"))
        kind, lines = self._peek()
        self._require(kind == "end", f"no {kind} belongs here")
        self._require(lines == self._number - 1, "lines before this one were added or removed")
        self._require(not self._stream.read(1000).strip(), "there is more after the end")
        return QueueDump(audit=self.head.audit, items=items, labels=labels, promotions=promotions)

    def count_rest(self) -> None:
        while (kind := self._peek()[0]) != "end":
            self.counts[kind] += 1
            self._ahead = None

    def _check_head(self) -> None:
        head, result = self.head, self.head.result
        named = _ID.fullmatch(result.batch) and result.batch != "latest"
        self._require(bool(named), "no batch can have this id")
        self._check_result(result)
        judges = list(head.setup.tournament.judges)
        self._require(judges == list(head.setup.versions), "the judges are not the tournament's")
        held = head.quarantine
        if result.status == "quarantined":
            number = 1 + sum(decision.kind in _RULINGS for decision in result.decisions)
            self._require(bool(held and held.view.number == number), "the quarantine is missing")
        if held:
            whole = held.view.batch == result.batch and held.view.judges
            self._require(bool(whole), "the quarantine is not the batch's")
            self._check_result(held.if_released)
            ends = held.if_released.status in ("released", "incomplete")
            self._require(ends, "a release cannot end like this")

    def _check_result(self, result: Result) -> None:
        self._require(result.batch == self.head.result.batch, "a result is another batch's")
        published = result.status in PUBLISHED
        ranked = {result.ranking is not None, result.rankings is not None} == {published}
        stopped = result.status not in ("queued", "running")
        self._require(ranked and stopped, f"the result is not that of a {result.status} batch")
        judges = [judge.name for judge in result.judges]
        self._require(judges == list(self.head.setup.versions), "the judges are not the batch's")
        self._require(result.created.tzinfo is not None, "a time has no zone")

    def _checked_item(self, item: Item, case: Case) -> tuple[Item, Case]:
        own = item.batch == self.head.result.batch and not item.collection
        sides = {len(item.candidates), len(case.outputs), len(case.plain)}
        whole = sides == {2 if item.kind == "pair" else 1} and _ID.fullmatch(item.id)
        self._require(bool(own and whole), "the item is not the batch's")
        if item.kind == "pair":
            self._check_pair(item.pair)
        return item, case

    def _check_pair(self, pair: PairId) -> None:
        sides = (("output", (name, pair.task, pair.trial)) for name in (pair.left, pair.right))
        known = pair.left != pair.right and self._seen.issuperset(sides)
        self._require(known, "the pair's outputs are missing")

    def _section(self, kind: str) -> Iterator[Any]:
        while (ahead := self._peek())[0] == kind:
            self._ahead = None
            self.counts[kind] += 1
            yield ahead[1]

    def _peek(self) -> tuple[str, Any]:
        if self._ahead is None:
            found = [field for field in self._read(ExportLine) if field[1] is not None]
            self._require(len(found) == 1, "a line must hold one record")
            self._ahead = found[0]
        return self._ahead

    def _read(self, model: type[R]) -> R:
        line = self._stream.readline(MAX_LINE + 1)
        self._number += 1
        self._require(bool(line), "the file was cut short")
        self._require(len(line) <= MAX_LINE, f"it is over the limit of {MAX_LINE:,} bytes")
        try:
            return model.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
        field = short(".".join(map(str, problem["loc"])), 200)
        if problem["type"] == "extra_forbidden" or field == "version":
            raise InputError(
                f"{self._path}, line {self._number}: this release does not know this `{field}`.\n"
                "If a newer release of pairwise wrote the file, upgrade."
            )
        raise self._damaged(f"`{field}`: " * bool(field) + short(problem["msg"], 200))

    def _once(self, kind: str, key: Hashable) -> None:
        self._require((kind, key) not in self._seen, f"this {kind} is there twice")
        self._seen.add((kind, key))

    def _require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise self._damaged(otherwise)

    def _damaged(self, cause: str) -> InputError:
        return InputError(
            f"{self._path}, line {self._number}: {cause}.\n"
            "Nothing was imported. Copy the file again, or export the batch again."
        )
