"""Count what a tournament multiplies to, and refuse too much before any of it is built."""

from collections import Counter
from collections.abc import Iterable, Sized
from math import comb

from pairwise.errors import InputError
from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.candidates import LiveCandidate
from pairwise.records.settings.tournament import Tournament

MAX_PAIRS = 5_000_000
MAX_RUNS = 1_000_000
"""Outputs that pairwise must get from candidates."""
MAX_OUTPUTS = 5_000_000
MAX_GRADES = 10_000_000
"""Outputs times criteria, as many as the calls for `MAX_PAIRS`."""
MAX_FINDINGS = 50_000_000
"""Outputs times verifiers."""


class BatchSize:
    """Starts with the candidates that pairwise runs, and takes recorded outputs as they come."""

    def __init__(self, tournament: Tournament, tasks: Sized) -> None:
        self._tournament = tournament
        self._live = sum(isinstance(each, LiveCandidate) for each in tournament.candidates)
        units = len(tasks) * tournament.trials
        self._outputs, self._pairs = self._live * units, comb(self._live, 2) * units
        self._recorded: Counter[tuple[str, int]] = Counter()
        if self._outputs > MAX_RUNS:
            pairs = f" and {self._pairs:,} pairs" * self._is_round_robin
            raise InputError(
                f"Candidates, tasks and `trials` ({self._live:,} x {len(tasks):,} x "
                f"{tournament.trials}) make {self._outputs:,} outputs{pairs}. A batch runs its "
                f"candidates at most {MAX_RUNS:,} times, and holds at most {MAX_PAIRS:,} pairs.\n"
                "Use fewer trials, tasks or candidates."
            )
        self._check()

    def add(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            unit = output.task_id, output.trial
            live = self._live if output.trial < self._tournament.trials else 0
            self._pairs += self._recorded[unit] + live
            self._recorded[unit] += 1
            self._outputs += 1
        self._check()

    @property
    def _is_round_robin(self) -> bool:
        schedule, budget = self._tournament.schedule, self._tournament.budget
        thinned = budget.max_calls or budget.max_cost
        return schedule == "round_robin" or (schedule == "auto" and not thinned)

    def _check(self) -> None:
        if self._is_round_robin and self._pairs > MAX_PAIRS:
            raise InputError(
                f"A round robin has {self._pairs:,} pairs or more, and a batch holds at most "
                f"{MAX_PAIRS:,}.\nSet `schedule: sparse` and a `budget`, or use fewer trials, "
                "tasks or candidates."
            )
        tournament = self._tournament
        for what, each, most, also in (
            ("outputs", 1, MAX_OUTPUTS, ""),
            ("grades", len(tournament.criteria), MAX_GRADES, "criteria, "),
            ("verifier results", len(tournament.verifiers), MAX_FINDINGS, "verifiers, "),
        ):
            if (count := self._outputs * each) > most:
                raise InputError(
                    f"The tournament makes {count:,} {what} or more, and a batch holds at most "
                    f"{most:,}.\nUse fewer {also}trials, tasks or candidates."
                )
