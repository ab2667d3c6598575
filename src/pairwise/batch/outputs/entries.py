"""A batch's outputs, arranged for pairing, and the questions that can be asked about them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pairwise.batch.judging.judge_caller import CriterionCase, Request
from pairwise.ranking.schedules.fixed import Pairing
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Basis
from pairwise.records.judging.pairs import Pair, Question, Side
from pairwise.records.settings.judges import Criterion
from pairwise.records.settings.verifiers import Finding, Status, status_of
from pairwise.store.batches.outputs import StoredOutput
from pairwise.verifiers.judge_view import side_of, step_views


@dataclass
class Entry:
    """One output in the tournament."""

    output: Output
    findings: tuple[Finding, ...]
    status: Status

    @cached_property
    def side(self) -> Side:
        return side_of(self.output, self.findings)

    @cached_property
    def size(self) -> int:
        return self.side.size

    @cached_property
    def digest(self) -> str:
        return digest(self.side.model_dump())

    def equals(self, other: "Entry") -> bool:
        """The judge is shown the same, and the trajectories are the same in full."""
        return self.digest == other.digest and self.output.messages == other.output.messages

    @property
    def blind_side(self) -> Side:
        """Without what the verifiers found."""
        return self.side.model_copy(update={"evidence": ()})

    @property
    def content(self) -> str:
        return content_of(self.output)


def content_of(output: Output) -> str:
    """The text and the diff: what the candidate delivered."""
    return "\n\n".join(filter(None, (output.text, output.diff)))


class Entries:
    """Outputs by unit and candidate, both numbered. A unit is one trial of one task."""

    def __init__(
        self, tasks: Sequence[Task], names: Sequence[str], stored: Iterable[StoredOutput]
    ) -> None:
        self.names = list(names)
        self._candidate = {name: index for index, name in enumerate(names)}
        position = {task.id: index for index, task in enumerate(tasks)}
        found = {
            (
                position[item.output.task_id],
                item.output.trial,
                self._candidate[item.candidate],
            ): item
            for item in stored
        }
        units = sorted({(task, trial) for task, trial, _ in found})
        self.units = [(tasks[task], trial) for task, trial in units]
        self._unit = {(task.id, trial): index for index, (task, trial) in enumerate(self.units)}
        self._task_digests = [digest(task.prompt, task.reference) for task, _ in self.units]
        self._table = {
            (self._unit[tasks[task].id, trial], candidate): Entry(
                item.output, item.findings, status_of(item.findings)
            )
            for (task, trial, candidate), item in found.items()
        }

    def __getitem__(self, place: tuple[int, int]) -> Entry:
        return self._table[place]

    def available(self, unit: int, candidate: int) -> bool:
        return (unit, candidate) in self._table

    def of(self, name: str) -> list[tuple[int, Entry]]:
        """A candidate's entries, each with its unit."""
        places = ((unit, self._candidate[name]) for unit in range(len(self.units)))
        return [(place[0], self._table[place]) for place in places if place in self._table]

    def unpaired(self, name: str, opponent: str) -> list[str]:
        """A task for each output that only one of the two has, in the trials that both ran."""
        own, other = ({unit for unit, _ in self.of(each)} for each in (name, opponent))
        last = min(max((self.units[u][1] for u in units), default=0) for units in (own, other))
        return [self.units[u][0].id for u in sorted(own ^ other) if self.units[u][1] <= last]

    def by_verifiers(self, pairing: Pairing) -> tuple[Basis, float | None]:
        """What settles a pair without a call, and the left score. "pending" needs the judge."""
        unit, left, right = pairing
        match self[unit, left].status, self[unit, right].status:
            case "pass", "pass" if self[unit, left].equals(self[unit, right]):
                return "identical", 0.5
            case "pass", "pass":
                return "pending", None
            case "fail", "fail":
                return "both_failed", 0.5
            case ("pass", "fail") | ("fail", "pass") as statuses:
                return "verifier", float(statuses[0] == "pass")
            case _:
                return "failed", None

    def can_fool(self, pairing: Pairing) -> bool:
        """Verifiers decided it, and the loser gave an answer that a judge could prefer."""
        unit, left, right = pairing
        crashed = self[unit, left].output.crash or self[unit, right].output.crash
        return self.by_verifiers(pairing)[0] == "verifier" and not crashed

    def pair_id(self, pairing: Pairing) -> PairId:
        unit, left, right = pairing
        task, trial = self.units[unit]
        return PairId(task.id, trial, self.names[left], self.names[right])

    def pairing(self, pair: PairId) -> Pairing:
        unit = self._unit[pair.task, pair.trial]
        return unit, self._candidate[pair.left], self._candidate[pair.right]

    def pair(self, pairing: Pairing, *, blind: bool = False) -> Pair:
        unit, left, right = pairing
        task, a, b = self.units[unit][0], self[unit, left], self[unit, right]
        sides = (a.blind_side, b.blind_side) if blind else (a.side, b.side)
        return Pair(task=task.prompt, reference=task.reference, a=sides[0], b=sides[1])

    def longest_pair(self) -> Pair | None:
        """The longest that a judge can be shown."""
        best, longest = -1, None
        for unit, (task, _) in enumerate(self.units):
            present = (c for c in range(len(self.names)) if self.available(unit, c))
            sizes = sorted((self[unit, c].size, c) for c in present)[-2:]
            size = len(task.prompt) + len(task.reference or "") + sum(size for size, _ in sizes)
            if len(sizes) == 2 and size > best:
                best, longest = size, (unit, sizes[0][1], sizes[1][1])
        return self.pair(longest) if longest else None

    def keys(self, judge: str, pairing: Pairing) -> tuple[str, str]:
        """The stable names of a pair's two questions: left shown first, and right shown first."""
        task, trial, left, right = self.pair_id(pairing)
        return digest(judge, task, trial, left, right), digest(judge, task, trial, right, left)

    def packets(self, pairing: Pairing, purpose: str) -> tuple[str, str]:
        """Digests of what a judge sees in the two orders. A trial never replays another's."""
        unit, left, right = pairing
        case = purpose, self._task_digests[unit], self.units[unit][1]
        a, b = self[unit, left].digest, self[unit, right].digest
        return digest(*case, a, b), digest(*case, b, a)

    def requests(self, judge: str, pairing: Pairing, purpose: str) -> list[Request]:
        """A pair in both orders. The purpose is "pair", or "blind" to hide the verifiers."""
        pair, ids = self.pair(pairing, blind=purpose == "blind"), self.pair_id(pairing)
        subject = f"{ids.task}: {ids.left} and {ids.right}"
        orders = zip(
            (False, True), self.keys(judge, pairing), self.packets(pairing, purpose), strict=True
        )
        return [
            Request(
                Question(pair=pair, swapped=swap, purpose=purpose, subject=subject),
                ids,
                key,
                packet,
            )
            for swap, key, packet in orders
        ]

    def criterion_requests(
        self, criterion: Criterion, version: str, names: Collection[str]
    ) -> Iterator[tuple[str, str, Request]]:
        """One request for each output or step, with its candidate and task."""
        for name in names:
            for unit, entry in self.of(name):
                task, trial = self.units[unit]
                if entry.output.crash:
                    continue
                texts = step_views(entry.output) if criterion.per == "step" else [entry.content]
                for step, text in enumerate(texts, start=1):
                    subject = f"{criterion.name}: {name} on {task.id}, trial {trial}"
                    subject += f", step {step}" * (criterion.per == "step")
                    case = CriterionCase(criterion, subject, task.prompt, task.reference, text)
                    key = digest("criterion", criterion.name, name, task.id, trial, step)
                    packet = digest(version, self._task_digests[unit], trial, text)
                    yield name, task.id, Request(case, key=key, packet=packet)
