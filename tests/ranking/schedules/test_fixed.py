from collections import Counter
from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from pairwise.errors import InputError
from pairwise.ranking.schedules.fixed import against_incumbent, round_robin, sparse


def unordered(pairings):
    return sorted((unit, min(a, b), max(a, b)) for unit, a, b in pairings)


def groups(pairings, candidates):
    met = np.zeros((candidates, candidates))
    for _, a, b in pairings:
        met[a, b] = 1
    return connected_components(met, directed=False)[0]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    units=st.integers(1, 6),
    candidates=st.integers(2, 9),
    extra=st.integers(0, 40) | st.integers(0, 250),
    missing=st.sets(st.tuples(st.integers(0, 5), st.integers(0, 8)), max_size=30),
    seed=st.integers(0, 5),
)
def test_schedules_hold_what_they_promise_whoever_is_missing(
    units, candidates, extra, missing, seed
):
    def available(unit, candidate):
        return (unit, candidate) not in missing

    possible = [
        (unit, a, b)
        for unit in range(units)
        for a, b in combinations(range(candidates), 2)
        if available(unit, a) and available(unit, b)
    ]
    against_first = [pairing for pairing in possible if pairing[1] == 0]
    budget = candidates - 1 + extra
    options = {"max_pairs": budget, "seed": seed, "available": available}
    for schedule, allowed, size in [
        (round_robin(units, candidates, available=available), possible, len(possible)),
        (
            against_incumbent(units, candidates, 0, available=available),
            against_first,
            len(against_first),
        ),
        (against_incumbent(units, candidates, 0, **options), against_first, budget),
        (sparse(units, candidates, **options), possible, budget),
    ]:
        listed = unordered(schedule)
        assert len(schedule) == len(listed) == len(set(listed)) == min(size, len(allowed))
        assert set(listed) <= set(allowed)
        assert groups(listed, candidates) == groups(allowed, candidates)


SCHEDULES = {
    "round robin": round_robin(30, 12),
    "sparse": sparse(30, 12, max_pairs=500),
    "very sparse": sparse(30, 12, max_pairs=75),
    "incumbent": against_incumbent(30, 13, 12),
    "thin incumbent": against_incumbent(30, 13, 12, max_pairs=100),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_every_prefix_is_balanced_over_candidates_and_sides(name):
    played, surplus = np.zeros(13), np.zeros(13)
    for count, (_, left, right) in enumerate(SCHEDULES[name], start=1):
        played[[left, right]] += 1
        surplus[[left, right]] += 1, -1
        assert np.ptp(played[:12]) <= 4 + count / 100
        assert np.abs(surplus).max() <= 3


@pytest.mark.parametrize("name", SCHEDULES)
def test_pairs_are_spread_evenly_over_units(name):
    per_unit = Counter(unit for unit, _, _ in SCHEDULES[name])
    assert len(per_unit) == 30
    assert max(per_unit.values()) - min(per_unit.values()) <= 1


def test_a_seed_gives_the_same_schedule_in_every_release():
    schedule = sparse(3, 4, max_pairs=5, seed=7)
    assert (
        list(schedule) == list(schedule) == [(0, 1, 3), (1, 2, 0), (2, 3, 2), (2, 0, 1), (0, 0, 2)]
    )
    assert list(sparse(3, 4, max_pairs=5, seed=8)) != list(schedule)


def test_a_huge_schedule_is_counted_and_started_without_being_listed():
    schedule = round_robin(20_000, 1000)
    assert len(schedule) == 9_990_000_000
    assert len(list(islice(schedule, 10))) == 10


def test_a_budget_too_small_to_link_everyone_is_refused():
    with pytest.raises(InputError, match="takes 9 to put 10 candidates on one scale"):
        sparse(5, 10, max_pairs=8)
