"""Several seats on the one local node stand in for nodes; tests/cluster has real ones."""

import asyncio
import os
import signal
import time
from contextlib import closing

import pytest

from pairwise.errors import InputError
from pairwise.records.judging.calls import Exchange
from pairwise.workers.idle import Spares
from pairwise.workers.placement import Seat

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


def open_pool(handler, places, concurrency, spares=None):
    from pairwise.workers.pool import Pool

    def seats(nodes):
        return [Seat(nodes[0], number, concurrency) for number in places]

    return closing(Pool(handler, seats, concurrency, spares))


def work(pool, until):
    results, deadline = [], time.monotonic() + 60
    while not until(results):
        assert time.monotonic() < deadline
        pool.send([0.1] * pool.room(2), 2)
        results += [result for _, result in pool.receive(0.05)]
    return results


def test_seat_that_comes_later_gets_its_share_and_the_limit_holds_meanwhile():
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
    def ask(spares, name, leave_busy=False):
        def make():
            async def handle(seconds):
                await asyncio.sleep(seconds)
                return name, os.getpid()

            return handle

        with open_pool(make, [0], 1, spares) as pool:
            pool.send([0], 1)
            while not (results := pool.receive(0.05)):
                pass
            if leave_busy:
                pool.send([60], 1)
        ((_, (handler, pid)),) = results
        assert handler == name
        return pid

    with closing(Spares()) as spares:
        first = ask(spares, "first")
        assert ask(spares, "second", leave_busy=True) == first
        third = ask(spares, "third")
        assert third != first
        os.kill(third, signal.SIGKILL)
        assert ask(spares, "fourth") not in (first, third)


def test_pool_without_any_worker_names_the_cause():
    def make():
        raise InputError("no key here")

    with pytest.raises(InputError, match="no key here"), open_pool(make, [0], 1):
        pass
