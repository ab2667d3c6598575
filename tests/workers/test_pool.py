"""Several places on the one local node stand in for nodes; tests/workers/cluster has real ones."""

import asyncio
import os
import signal
import time
from contextlib import closing
from uuid import uuid4

import pytest

from pairwise.errors import InputError, StoppedError
from pairwise.records.judging.calls import Exchange
from pairwise.workers.idle import IdleActors
from pairwise.workers.placement import Place

pytestmark = pytest.mark.usefixtures("shared_ray")


def timed_jobs(broken=None):
    """Jobs give their worker, start and end. The worker that first finds `broken` fails all."""

    def make():
        async def handle(seconds):
            if broken and not broken.exists():
                broken.write_text(str(os.getpid()))
            if broken and broken.read_text() == str(os.getpid()):
                return Exchange.lost("no route")
            start = time.time()
            await asyncio.sleep(seconds)
            return os.getpid(), start, time.time()

        return handle

    return make


def open_pool(handler, places, concurrency, idle=None):
    from pairwise.workers.pool import Pool

    def on_first(nodes):
        return [Place(nodes[0], number, concurrency) for number in places]

    return closing(Pool(handler, on_first, concurrency, idle, depth=2))


def work(pool, until):
    results, deadline = [], time.monotonic() + 60
    while not until(results):
        assert time.monotonic() < deadline
        pool.send([(uuid4().hex, 0.1) for _ in range(pool.room())])
        results += [result for _, result in pool.receive(0.05)]
    return results


def test_place_that_comes_later_gets_its_share_and_the_limit_holds_meanwhile():
    places = [0]
    with open_pool(timed_jobs(), places, 8) as pool:
        jobs = work(pool, lambda results: len(results) > 20)
        first = jobs[0][0]
        places.append(1)
        jobs += work(pool, lambda results: sum(pid != first for pid, *_ in results) > 40)
    at_once = [sum(start <= moment < end for _, start, end in jobs) for _, moment, _ in jobs]
    assert max(at_once) == 8
    assert sum(pid == first for pid, *_ in jobs[-40:]) == pytest.approx(20, abs=6)


def test_worker_whose_calls_all_fail_is_rested(tmp_path):
    with open_pool(timed_jobs(tmp_path / "broken"), [0, 1], 8) as pool:
        work(pool, lambda results: sum(isinstance(r, tuple) for r in results) > 20)
        later = work(pool, lambda results: len(results) > 100)
    assert sum(isinstance(result, Exchange) for result in later) <= 2


def test_next_pool_takes_an_idle_worker_but_none_that_was_busy_or_has_died():
    def ask(idle, name, leave_busy=False):
        def make():
            async def handle(seconds):
                await asyncio.sleep(seconds)
                return name, os.getpid()

            return handle

        with open_pool(make, [0], 1, idle) as pool:
            pool.send([("quick", 0)])
            while not (results := pool.receive(0.05)):
                pass
            if leave_busy:
                pool.send([("slow", 60)])
        ((_, (handler, pid)),) = results
        assert handler == name
        return pid

    with closing(IdleActors()) as idle:
        first = ask(idle, "first")
        assert ask(idle, "second", leave_busy=True) == first
        third = ask(idle, "third")
        assert third != first
        os.kill(third, signal.SIGKILL)
        assert ask(idle, "fourth") not in (first, third)


def test_pool_stops_when_no_node_is_alive(monkeypatch):
    monkeypatch.setattr("pairwise.workers.pool.live_nodes", list)
    with pytest.raises(StoppedError, match="No node"), open_pool(timed_jobs(), [], 1):
        pass


def test_pool_without_any_worker_names_the_cause():
    def make():
        raise InputError("no key here")

    with pytest.raises(InputError, match="no key here"), open_pool(make, [0], 1):
        pass
