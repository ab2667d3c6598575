"""What gates read from a batch: scores by task, with every gap in them kept as a gap."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pairwise.batch.judging.replies import Replies
from pairwise.batch.outputs.entries import Entries, Entry
from pairwise.batch.results.figures import candidate_result
from pairwise.ranking.bounds import Scores, by_duel, duel_scores
from pairwise.ranking.regressions import compare_tags
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.batch import CandidateResult, Result
from pairwise.records.results.stopping import risk_share
from pairwise.records.results.tags import TagComparison
from pairwise.records.review.queue import Scope
from pairwise.records.settings.gates import Figure
from pairwise.records.settings.verifiers import CRASH, SecretsVerifier, Status
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.store import Store
from pairwise.verifiers.pass_rates import status_under

_SCORES: dict[Status | None, float] = {"pass": 1.0, "fail": 0.0}


class Measures:
    """One batch. Each part is read from the store when it is first needed."""

    def __init__(self, result: Result, store: Store) -> None:
        self.result, self.store = result, store
        self.candidates = {each.name: each for each in result.candidates}
        """Those that nobody excluded."""
        self._tag: str | None = None
        self._parts: dict[str, Measures] = {}
        self._tags_against: dict[str, TagComparison] = {}

    def on(self, tag: str | None) -> "Measures":
        """The same batch with only the tasks that have this tag."""
        if tag is None:
            return self
        if tag not in self._parts:
            self._parts[tag] = _TagMeasures(self, tag)
        return self._parts[tag]

    @cached_property
    def tags(self) -> dict[str, tuple[str, ...]]:
        """By task."""
        return {task.id: task.tags for task in self.inputs.tasks}

    def tags_against(self, incumbent: str) -> TagComparison:
        if incumbent not in self._tags_against:
            others = [name for name in self.candidates if name != incumbent]
            found = compare_tags(
                self.outcomes,
                self.tags,
                incumbent,
                others,
                sequential=self.result.is_adaptive,
                stopping=self.result.stopping,
            )
            self._tags_against[incumbent] = found
        return self._tags_against[incumbent]

    def figures(self, name: str) -> CandidateResult:
        """With the candidate's cost, time and trajectory figures."""
        return self.candidates[name]

    @cached_property
    def inputs(self) -> Inputs:
        return self.store.batches.inputs(self.result.batch)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.store.batches.outcomes(self.result.batch)

    @cached_property
    def labelled_pairs(self) -> int:
        """A pair counts once, however many people labelled it, and however often."""
        labelled = self.store.queue.labelled(Scope(self.result.batch))
        return sum(e.item.kind == "pair" and self._has(e.item.pair.task) for e in labelled)

    def _has(self, task: str) -> bool:
        return True

    def verified(self, name: str, verifier: str | None) -> Scores | None:
        """Under one verifier or all. None if no output of the candidate has such a result."""
        own = {finding.verifier for _, e in self._entries.of(name) for finding in e.findings}
        if not (own - {CRASH} if verifier is None else verifier in own | {CRASH}):
            return None
        scores: Scores = {}
        for task, entries in self._grid(name):
            if verifier is None:
                scores[task] = [self._overall(task, e) if e else None for e in entries]
                continue
            statuses = [status_under(verifier, e.findings) if e else None for e in entries]
            if verifier in self._asked[task] or any(statuses) or None in entries:
                scores[task] = [_SCORES.get(status) for status in statuses]
        return scores

    def graded(self, name: str, criterion: str) -> Scores | None:
        """Under a criterion. None if the batch has no such criterion."""
        if (found := self.candidates[name].criteria.get(criterion)) is None:
            return None
        asked = next(c for c in self.inputs.tournament.criteria if c.name == criterion)
        scores: Scores = defaultdict(list)
        for _, task, request in self._entries.criterion_requests(asked, found.version, [name]):
            mark = self._replies.marks.get(request.key or "")
            scores[task].append(mark.score if mark else None)
        for task, entries in self._grid(name):
            for entry in entries:
                if entry is None or (asked.per == "step" and not entry.output.messages):
                    scores[task].append(None)
                elif entry.output.crash:
                    scores[task].append(0.0 if asked.per == "output" else None)
        return dict(scores)

    def duel(self, name: str, opponent: str) -> tuple[Scores, int]:
        """The scores of `name`, and how many pairs are left out because both outputs failed."""
        met = self._meetings[frozenset((name, opponent))]
        return duel_scores(
            met, name, filter(self._was_reached, self._entries.unpaired(name, opponent))
        )

    @property
    def risk_share(self) -> float:
        """Of an interval on the pairs, if the batch could stop early."""
        return risk_share(self.result.stopping, self._tag)

    def _was_reached(self, task: str) -> bool:
        """Its pairs count. Its outputs do either way."""
        return self.result.stopping is None or self.result.stopping.has(task, self._tag)

    def secrets(self, name: str, verifier: str) -> dict[str, set[str]]:
        """By task, the kinds of secret that were exposed, if that is what the verifier seeks."""
        verifiers = self.inputs.tournament.verifiers
        if not any(isinstance(v, SecretsVerifier) and v.name == verifier for v in verifiers):
            return {}
        return {
            task: {kind for entry in entries if entry for kind in entry.output.secrets}
            for task, entries in self._grid(name)
        }

    def lacking(self, name: str, figure: Figure) -> tuple[int, int]:
        """The outputs that add nothing to a figure: those that crashed, and the others."""
        field = _SOURCES.get(figure, "messages")
        without = [
            entry
            for _, entries in self._grid(name)
            for entry in entries
            if entry is None or getattr(entry.output, field) in (None, ())
        ]
        crashed = sum(bool(entry and entry.output.crash) for entry in without)
        return crashed, len(without) - crashed

    def _overall(self, task: str, entry: Entry) -> float | None:
        # An output cannot fail a check that was not recorded for it, but has not passed it either.
        checked = all(status_under(verifier, entry.findings) for verifier in self._asked[task])
        return _SCORES.get(entry.status) if checked or entry.status == "fail" else None

    def _grid(self, name: str) -> Iterator[tuple[str, list[Entry | None]]]:
        """Every task, with an entry or a gap for each of the candidate's trials."""
        own = {(e.output.task_id, e.output.trial): e for _, e in self._entries.of(name)}
        trials = range(1 + max((trial for _, trial in own), default=0))
        for task in self.inputs.tasks:
            yield task.id, [own.get((task.id, trial)) for trial in trials]

    @cached_property
    def _entries(self) -> Entries:
        names = [candidate.name for candidate in self.inputs.tournament.candidates]
        return Entries(self.inputs.tasks, names, self._outputs)

    @cached_property
    def _outputs(self) -> list[StoredOutput]:
        return list(self.store.outputs.of(self.result.batch))

    @cached_property
    def _asked(self) -> dict[str, set[str]]:
        """By task, the verifiers with a result for any output: a check may cover only some."""
        asked: dict[str, set[str]] = defaultdict(set)
        for name in self.candidates:
            for _, entry in self._entries.of(name):
                asked[entry.output.task_id].update(f.verifier for f in entry.findings)
        return asked

    @cached_property
    def _meetings(self) -> dict[frozenset[str], list[Outcome]]:
        reached = set(filter(self._was_reached, self.tags))
        return by_duel(outcome for outcome in self.outcomes if outcome.task in reached)

    @cached_property
    def _replies(self) -> Replies:
        replies = Replies()
        for call in self.store.calls.of(self.result.batch, judge=self.result.judge.name):
            if call.purpose == "criterion":
                replies.add(call)
        return replies


class _TagMeasures(Measures):
    """The tasks of one tag. It reads from the whole batch's measures, so each part is read once."""

    def __init__(self, whole: Measures, tag: str) -> None:
        super().__init__(whole.result, whole.store)
        self._whole, self._tag = whole, tag
        tasks = tuple(task for task in whole.inputs.tasks if tag in task.tags)
        self.inputs = whole.inputs.model_copy(update={"tasks": tasks})

    def figures(self, name: str) -> CandidateResult:
        return candidate_result(name, self._entries, {}, verified=False)

    def _has(self, task: str) -> bool:
        return task in self.tags

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self._whole.outcomes if self._has(outcome.task)]

    @cached_property
    def _outputs(self) -> list[StoredOutput]:
        return [each for each in self._whole._outputs if self._has(each.output.task_id)]

    @cached_property
    def _replies(self) -> Replies:
        return self._whole._replies


_SOURCES = {"mean_cost": "cost", "median_seconds": "seconds", "p95_seconds": "seconds"}
