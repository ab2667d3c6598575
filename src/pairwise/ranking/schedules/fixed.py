"""Which pairs to judge, when that is fixed beforehand. A unit is one trial of one task."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import comb

from pairwise.errors import InputError

Pairing = tuple[int, int, int]
"""The indices of a unit, the left candidate and the right candidate."""
Available = Callable[[int, int], bool]
"""Whether, for a unit, a candidate has an output."""


@dataclass(frozen=True)
class Schedule:
    """Pairings that are counted without being listed, and the same on every iteration."""

    size: int
    _pairings: Callable[[], Iterator[Pairing]]

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Pairing]:
        return balance_sides(self._pairings())


@dataclass(frozen=True)
class Field:
    """Who can play on which unit."""

    units: int
    candidates: int
    available: Available | None

    def present(self, unit: int) -> list[int]:
        everyone = range(self.candidates)
        return [c for c in everyone if self.available is None or self.available(unit, c)]

    def sizes(self) -> list[int]:
        if self.available is None:
            return [self.candidates] * self.units
        return [len(self.present(unit)) for unit in range(self.units)]


def round_robin(units: int, candidates: int, *, available: Available | None = None) -> Schedule:
    """Every two candidates on every unit."""
    field = Field(units, candidates, available)
    quotas = [comb(size, 2) for size in field.sizes()]
    return Schedule(sum(quotas), lambda: _rings(field, quotas, seed=0, links=[]))


def sparse(
    units: int,
    candidates: int,
    *,
    max_pairs: int,
    seed: int = 0,
    available: Available | None = None,
) -> Schedule:
    """At most `max_pairs` of a round robin, spread evenly over units and candidates.

    It links all candidates that a round robin would link.
    """
    require_links(candidates, max_pairs)
    field = Field(units, candidates, available)
    links = _spanning_pairings(field, seed)
    room = [comb(size, 2) for size in field.sizes()]
    taken = [0] * units
    for unit, _, _ in links:
        taken[unit] += 1
    quotas = _share_out(max_pairs, room, taken, seed)
    return Schedule(sum(quotas), lambda: _rings(field, quotas, seed, links))


def against_incumbent(
    units: int,
    candidates: int,
    incumbent: int,
    *,
    max_pairs: int | None = None,
    seed: int = 0,
    available: Available | None = None,
) -> Schedule:
    """Each other candidate against the incumbent: on every unit, or evenly within `max_pairs`."""
    field = Field(units, candidates, available)
    quotas = [
        size - 1 if available is None or available(unit, incumbent) else 0
        for unit, size in enumerate(field.sizes())
    ]
    if max_pairs is not None:
        require_links(candidates, max_pairs)
        quotas = _share_out(max_pairs, quotas, [0] * units, seed)

    def pairings() -> Iterator[Pairing]:
        played = [0] * candidates
        for unit in shuffled(range(units), seed, "units"):
            present = shuffled((c for c in field.present(unit) if c != incumbent), seed, unit)
            for challenger in sorted(present, key=played.__getitem__)[: quotas[unit]]:
                played[challenger] += 1
                yield unit, challenger, incumbent

    return Schedule(sum(quotas), pairings)


def shuffled(items: Iterable[int], *seed: object) -> list[int]:
    """Python promises the same `random()` for a seed in every release, but not the same shuffle."""
    generator = random.Random(":".join(map(str, seed)))
    return sorted(items, key=lambda _: generator.random())


def balance_sides(pairings: Iterable[Pairing]) -> Iterator[Pairing]:
    """Give the left side to whichever of the two has had it less."""
    surplus: defaultdict[int, int] = defaultdict(int)
    for unit, left, right in pairings:
        if surplus[left] > surplus[right]:
            left, right = right, left
        surplus[left] += 1
        surplus[right] -= 1
        yield unit, left, right


def circle_pairs(circle: list[int], offset: int) -> Iterator[tuple[int, int]]:
    """Each candidate with the one `offset` seats on, so that all play once before any twice."""
    size = len(circle)
    if 2 * offset > size:
        return iter(())
    seats = sorted(range(offset if 2 * offset == size else size), key=lambda s: s // offset % 2)
    return ((circle[seat], circle[(seat + offset) % size]) for seat in seats)


def _rings(field: Field, quotas: list[int], seed: int, links: list[Pairing]) -> Iterator[Pairing]:
    """`links`, then passes over the units, each with one more ring of pairs, up to the quotas."""
    remaining, played = list(quotas), [0] * field.candidates

    def later() -> Iterator[Pairing]:
        linked = {(unit, *pair) for unit, a, b in links for pair in ((a, b), (b, a))}
        units = shuffled(range(field.units), seed, "units")
        for offset in range(1, field.candidates // 2 + 1):
            for unit in (unit for unit in units if remaining[unit]):
                circle = shuffled(field.present(unit), seed, unit)
                if quotas[unit] < len(circle):
                    # Not everyone gets two opponents here, so those who are behind go first.
                    circle.sort(key=played.__getitem__)
                ring = [(unit, a, b) for a, b in circle_pairs(circle, offset)]
                ring = [pairing for pairing in ring if pairing not in linked]
                if offset > 1 and remaining[unit] < len(ring):
                    ring.sort(key=lambda pairing: played[pairing[1]] + played[pairing[2]])
                yield from ring[: remaining[unit]]

    for unit, left, right in chain(links, later()):
        remaining[unit] -= 1
        played[left] += 1
        played[right] += 1
        yield unit, left, right


def _spanning_pairings(field: Field, seed: int) -> list[Pairing]:
    """The fewest pairings that link all who can be linked, on as many different units."""
    group, played = list(range(field.candidates)), [0] * field.candidates
    links: list[Pairing] = []
    units = shuffled(range(field.units), seed, "links")
    while units:
        useful = []
        for unit in units:
            if len(links) == field.candidates - 1:
                return links
            present = sorted(shuffled(field.present(unit), seed, unit), key=played.__getitem__)
            other = next((c for c in present if group[c] != group[present[0]]), None)
            if other is not None:
                old, new = group[other], group[present[0]]
                group = [new if label == old else label for label in group]
                played[present[0]] += 1
                played[other] += 1
                links.append((unit, present[0], other))
                useful.append(unit)
        units = useful
    return links


def _share_out(total: int, room: list[int], taken: list[int], seed: int) -> list[int]:
    """Quotas that sum to `total` and are as equal as each unit's floor and ceiling allow."""
    if sum(room) <= total:
        return room

    def filled(level: int) -> list[int]:
        return [max(min(level, most), least) for most, least in zip(room, taken, strict=True)]

    level = bisect_right(range(max(room) + 1), total, key=lambda level: sum(filled(level))) - 1
    quotas, higher = filled(level), filled(level + 1)
    open_units = (unit for unit in range(len(room)) if higher[unit] > quotas[unit])
    for unit in shuffled(open_units, seed, "quotas")[: total - sum(quotas)]:
        quotas[unit] += 1
    return quotas


def require_links(candidates: int, max_pairs: int) -> None:
    if max_pairs < candidates - 1:
        raise InputError(
            f"The budget leaves room for {max(max_pairs, 0)} pairs, and it takes "
            f"{candidates - 1} to put {candidates} candidates on one scale.\n"
            "Raise `budget`, or compare fewer candidates."
        )
