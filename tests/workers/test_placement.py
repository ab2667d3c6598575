from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.workers.placement import Node, Place, for_calls, for_commands, for_embedded, shares

HEAD, SMALL, LARGE = Node("h", "", 0, 0), Node("s", "", 2, 0), Node("l", "", 16, 4)


def hosts(places):
    return "".join(place.node.id for place in places)


def test_workers_are_spread_over_nodes_and_leave_a_head_without_cpus_alone():
    assert hosts(for_calls([HEAD, SMALL, LARGE], 64)) == "sl"
    assert hosts(for_calls([HEAD, SMALL, LARGE], 1000)) == "slsl"
    assert hosts(for_calls([HEAD, SMALL, LARGE], 1)) == "s"
    assert hosts(for_calls([HEAD], 64)) == "h"


def test_embedded_model_runs_once_on_each_gpu_or_else_on_each_node():
    assert hosts(for_embedded([HEAD, SMALL, LARGE], 64, 0.6)) == "llll"
    assert hosts(for_embedded([HEAD, SMALL, LARGE._replace(gpus=0)], 64, 0.6)) == "sl"


def test_verifiers_get_a_slot_for_each_cpu():
    assert shares(for_commands([HEAD, SMALL, LARGE]), 4096) == [2, 16]


@settings(derandomize=True)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=20), st.integers(1, 4096))
def test_shares_use_the_whole_limit_and_no_more(limits, concurrency):
    given = shares([Place(SMALL, n, limit) for n, limit in enumerate(limits)], concurrency)
    assert sum(given) == min(concurrency, sum(limits))
    assert all(share <= limit for share, limit in zip(given, limits, strict=True))
    assert all(s >= max(given) - 1 for s, limit in zip(given, limits, strict=True) if s < limit)
