import random
from collections import Counter
from math import comb

import pytest

import pairwise
from pairwise.ranking.schedules.keyed import keyed_sparse

UNITS = [f"t{number}" for number in range(100)]
NAMES = [f"c{number}" for number in range(20)]


def pairs(names, opponents, units=UNITS, **options):
    schedule = keyed_sparse(units, names, opponents=opponents, **options)
    named = {(units[unit], frozenset((names[a], names[b]))) for unit, a, b in schedule}
    assert len(named) == len(schedule)
    return named


@pytest.mark.parametrize("opponents", [1, 2, 3, 4])
def test_new_candidate_pays_for_little_more_than_its_own_pairs(opponents):
    after = pairs([*NAMES[:7], "new", *NAMES[7:]], opponents)
    own = sum("new" in pair for _, pair in after)
    assert len(after - pairs(NAMES, opponents)) <= own * (1.5 if opponents % 2 else 1)


@pytest.mark.parametrize("opponents", [1, 2, 3])
def test_order_of_candidates_and_of_tasks_changes_no_pair(opponents):
    assert pairs(NAMES[::-1], opponents, UNITS[::-1]) == pairs(NAMES, opponents)


def test_others_keep_all_their_pairs_when_a_candidate_or_a_task_goes():
    before = {(unit, pair) for unit, pair in pairs(NAMES, 2) if unit != "t0" and "c0" not in pair}
    assert before <= pairs(NAMES[1:], 2, UNITS[1:])


def test_each_candidate_meets_that_many_on_each_task():
    met = Counter((unit, name) for unit, pair in pairs(NAMES, 4) for name in pair)
    assert (len(met), set(met.values())) == (2000, {4})


@pytest.mark.parametrize("seed", range(40))
def test_any_field_is_linked_within_its_limit_and_skips_missing_outputs(seed):
    rng = random.Random(seed)
    names, units = NAMES[: rng.randint(2, 9)], UNITS[: rng.randint(1, 12)]
    missing = {(rng.randrange(1, 12), rng.randrange(9)) for _ in range(10)}
    limit = rng.randint(len(names) - 1, 60)
    found = pairs(
        names,
        rng.randint(1, 10),
        units,
        max_pairs=limit,
        seed=seed,
        available=lambda *place: place not in missing,
    )
    assert len(found) <= min(limit, len(units) * comb(len(names), 2))
    assert not missing & {(units.index(u), names.index(n)) for u, pair in found for n in pair}
    linked = {names[0]}
    for _ in names:
        linked = linked.union(*(pair for _, pair in found if pair & linked))
    assert linked == set(names)


def test_second_batch_buys_only_the_new_candidates_pairs(memory_arena):
    arena = memory_arena
    arena.settings["opponents"] = 2
    arena.field({"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}, tasks=6)
    first = arena.run()
    assert (first.schedule, first.pairs.judged) == ("sparse", 30)
    arena.add("new", 6)
    arena.settings["candidates"].reverse()
    second = arena.run()
    assert (second.pairs.judged, second.pairs.reused) == (36, 24)


def test_opponents_beside_another_schedule_is_refused(files):
    files.field({"a": 1, "b": 2}, tasks=2)
    files.settings.update(opponents=2, schedule="adaptive")
    with pytest.raises(pairwise.InputError, match="`opponents` sizes a sparse schedule"):
        pairwise.dry_run(files.write())
