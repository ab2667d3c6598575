"""Values that are worked out from a batch, in the store and in memory."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pairwise.store import memory
from pairwise.store.batches.derived import json_kind
from pairwise.store.store import open_store
from tests.store.samples import freeze, sql

NUMBER = json_kind("number", int)


def test_value_is_made_once_for_each_stamp_by_whichever_process_asks_first(files, store):
    first, second, third = (freeze(files, store) for _ in range(3))

    def elsewhere(kind, batch, stamp, value):
        with open_store(store.location) as other:
            return other.derived.get_many(kind, {batch: stamp}, lambda _: value)[batch]

    assert store.derived.get(NUMBER, first, "old", lambda: 1) == 1
    assert [elsewhere(NUMBER, first, stamp, n) for stamp, n in (("old", 2), ("new", 3))] == [1, 3]
    assert store.derived.get(NUMBER, first, "new", lambda: 4) == 3
    assert elsewhere(json_kind("number", list), first, "new", [5]) == [5]  # It cannot read a 3.

    for batch in third, first, second:
        elsewhere(replace(NUMBER, name="few", newest=2), batch, "", 6)
    kept = sql(store.location, "SELECT batch FROM derived WHERE kind = 'few'")
    assert {row.batch for row in kept} == {second, third}

    with store._database.write() as connection:
        connection.exec_driver_sql("DELETE FROM leases")
    assert elsewhere(NUMBER, first, "", 7) == 7
    assert not sql(store.location, "SELECT * FROM derived")


def test_readers_who_come_at_once_share_the_work_but_no_failure():
    kept, made, all_here = memory.Memory(), [], threading.Barrier(4)

    def ask(_):
        all_here.wait()
        return kept.get("key", 1, lambda: made.append(1) or len(made))

    with pytest.raises(ZeroDivisionError):
        kept.get("key", 1, lambda: 1 / 0)
    with ThreadPoolExecutor(4) as readers:
        assert list(readers.map(ask, range(4))) == [1] * 4


def test_memory_lets_the_least_recently_used_go():
    kept = memory.Memory()
    for key, stamp in ("a", 1), ("b", 1), ("a", 2), ("a", 3), ("c", 1):
        kept.get(key, stamp, str, lambda _: memory.MOST_BYTES // 2)
    assert [kept.has("a", 3), kept.has("b", 1), kept.has("c", 1)] == [True, False, True]
