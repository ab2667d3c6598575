"""A sparse schedule that depends on names and not on positions, so most pairs outlast a change.

Each unit orders its candidates in a circle, by a hash of the unit and the name. A new candidate
leaves the others' order as it was: it adds its own pairs, and displaces a few of theirs.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import chain, islice
from math import comb

from pairwise.ranking.schedules.fixed import (
    Available,
    Field,
    Pairing,
    Schedule,
    circle_pairs,
    require_links,
)


def keyed_sparse(
    units: Sequence[str],
    candidates: Sequence[str],
    *,
    opponents: int,
    max_pairs: int | None = None,
    seed: int = 0,
    available: Available | None = None,
) -> Schedule:
    """On average `opponents` for each candidate on each unit, or as many as `max_pairs` allows.

    `units` and `candidates` are names. It links all candidates that a round robin would link.
    """
    field = Field(len(units), len(candidates), available)
    wanted = sum(min(2 * comb(size, 2), size * opponents) for size in field.sizes()) // 2
    if max_pairs is not None:
        require_links(len(candidates), max_pairs)
        wanted = min(wanted, max_pairs)
    order = sorted(range(len(units)), key=lambda unit: _hash(seed, units[unit]))

    def rings(last: int) -> Iterator[Pairing]:
        for offset in range(1, last + 1):
            for half in 0, 1:
                for unit in order:
                    keys = {c: _hash(seed, units[unit], candidates[c]) for c in field.present(unit)}
                    yield from ((unit, a, b) for a, b in _halves(keys, offset)[half])

    links = _spanning(rings(1), len(candidates))
    size, linked = max(wanted, len(links)), set(links)

    def pairings() -> Iterator[Pairing]:
        rest = (pairing for pairing in rings(len(candidates) // 2) if pairing not in linked)
        return islice(chain(links, rest), size)

    return Schedule(size, pairings)


def _halves(keys: dict[int, int], offset: int) -> tuple[list[tuple[int, int]], ...]:
    """The pairs `offset` apart in the circle: some in which nobody plays twice, and the rest.

    Taking every second pair would do, but then one new candidate would change all that follow it.
    """
    ring = circle_pairs(sorted(keys, key=keys.__getitem__), offset)
    first, rest, playing = [], [], set[int]()
    for pair in sorted(ring, key=lambda pair: (keys[pair[0]] + keys[pair[1]]) % 2**32):
        if playing.isdisjoint(pair):
            first.append(pair)
            playing.update(pair)
        else:
            rest.append(pair)
    return first, rest


def _spanning(pairings: Iterator[Pairing], candidates: int) -> list[Pairing]:
    """The first of `pairings` that join two groups of candidates, until there is one group."""
    group, links = list(range(candidates)), list[Pairing]()
    for unit, a, b in pairings:
        if group[a] != group[b]:
            group = [group[a] if label == group[b] else label for label in group]
            links.append((unit, a, b))
            if len(links) == candidates - 1:
                break
    return links


def _hash(*names: object) -> int:
    return int.from_bytes(blake2b(ascii(names).encode(), digest_size=8).digest())
