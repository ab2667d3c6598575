"""A plan's schedule as rounds of pairs: one if it is fixed, several if it adapts or may stop."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from pairwise.batch.outputs.entries import Entries
from pairwise.ranking.schedules.fixed import (
    Pairing,
    Schedule,
    against_incumbent,
    round_robin,
    sparse,
)
from pairwise.ranking.schedules.keyed import keyed_sparse
from pairwise.ranking.schedules.looks import Looks
from pairwise.records.base import digest
from pairwise.records.judging.plans import Plan, ScheduleKind
from pairwise.records.results.rankings import AdaptiveResult
from pairwise.records.settings.tournament import Tournament


def fixed_schedule(
    kind: ScheduleKind, max_pairs: int | None, tournament: Tournament, entries: Entries
) -> Schedule:
    """The schedule of that kind. For an adaptive one, a stand-in that is like it in cost."""
    shape = len(entries.units), len(entries.names)
    seed, available = tournament.seed, entries.available
    if kind == "incumbent":
        incumbent = entries.names.index(tournament.incumbent or "")
        return against_incumbent(
            *shape, incumbent, max_pairs=max_pairs, seed=seed, available=available
        )
    if tournament.opponents:
        units = [f"{task.id}/{trial}" for task, trial in entries.units]
        return keyed_sparse(
            units,
            entries.names,
            opponents=tournament.opponents,
            max_pairs=max_pairs,
            seed=seed,
            available=available,
        )
    if max_pairs is None:
        return round_robin(*shape, available=available)
    return sparse(*shape, max_pairs=max_pairs, seed=seed, available=available)


def _order(tournament: Tournament, entries: Entries) -> str:
    """It changes with the outputs: the tasks whose losses someone mended are no random sample."""
    outputs = [digest([entry.content for _, entry in entries.of(name)]) for name in entries.names]
    return digest(tournament.seed, sorted(outputs))


class Rounds:
    """The same plan and scores give the same rounds, so a resume replays them for nothing."""

    def __init__(
        self, plan: Plan, tournament: Tournament, entries: Entries, names: Sequence[str]
    ) -> None:
        """`names` are the candidates that are still in."""
        self._plan, self._tournament, self._entries = plan, tournament, entries
        self._players = [entries.names.index(name) for name in names]
        self._played: list[Pairing] = []
        self.adaptive: AdaptiveResult | None = None
        self.looks: Looks | None = None
        """With `stop: when_decided`. They choose among the tasks of a fixed schedule."""
        if plan.looks and entries.units:
            whole = list(fixed_schedule(plan.schedule, plan.max_pairs, tournament, entries))
            tags = {task.id: task.tags for task, _ in (entries.units[p[0]] for p in whole)}
            self._whole = list(self._among_players(whole))
            if tags:
                self.looks = Looks(tags, plan.looks, _order(tournament, entries), plan.reached)

    @property
    def kind(self) -> ScheduleKind:
        return self._plan.schedule

    @property
    def unfinished(self) -> bool:
        """It was cut short between two looks at its results, so its pairs support no ranking."""
        if self.looks:
            return not self.looks.finished
        return self.kind == "adaptive" and self.adaptive is None

    def __iter__(self) -> Iterator[Pairing]:
        """Every pairing that is scheduled so far."""
        plan = self._plan
        if plan.schedule == "adaptive":
            return iter(self._played)
        if not self._entries.units:
            return iter(())
        if self.looks:
            return iter(self.on(self.looks.tasks))
        schedule = fixed_schedule(plan.schedule, plan.max_pairs, self._tournament, self._entries)
        return self._among_players(schedule)

    def on(self, tasks: Container[str]) -> list[Pairing]:
        """With `looks`: the pairings of these tasks."""
        units = self._entries.units
        return [pairing for pairing in self._whole if units[pairing[0]][0].id in tasks]

    def left_out(self) -> list[Pairing]:
        """With `looks`: the pairings of the tasks that they have not reached."""
        reached = set(self)
        return [pairing for pairing in self._whole if pairing not in reached]

    def _among_players(self, pairings: Iterable[Pairing]) -> Iterator[Pairing]:
        # Filtering, not planning anew, keeps the pairs that were paid for before an exclusion.
        players = set(self._players)
        return (pairing for pairing in pairings if players.issuperset(pairing[1:]))

    def play(
        self,
        judge: Callable[[Iterable[Pairing]], bool],
        score: Callable[[Pairing], float | None],
    ) -> bool:
        """Have each round judged, until the schedule ends or `judge` returns False."""
        if self._plan.schedule != "adaptive":
            return judge(self)
        from pairwise.ranking.schedules.adaptive import AdaptiveSchedule

        entries, players, self._played = self._entries, self._players, []
        schedule = AdaptiveSchedule(
            [entries.names[player] for player in players],
            [task.id for task, _ in entries.units],
            seed=self._tournament.seed,
            max_pairs=self._plan.max_pairs,
            available=lambda unit, seat: entries.available(unit, players[seat]),
        )
        while seats := schedule.next_round():
            pairings = [(unit, players[left], players[right]) for unit, left, right in seats]
            self._played += pairings
            if not judge(pairings):
                return False
            schedule.record(dict(zip(seats, map(score, pairings), strict=True)))
        self.adaptive = schedule.result()
        return True
