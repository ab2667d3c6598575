"""One driver to a batch."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import pairwise
from pairwise.errors import ConflictError, StoppedError
from pairwise.store.batches import lease, lease_holders
from pairwise.store.store import open_store
from tests.judge_server import by_quality
from tests.store.samples import call, eventually, freeze, sql

DRIVER = """
import sys
from pairwise.errors import StoppedError
from pairwise.records.judging.calls import Call
from pairwise.store.batches import lease
from pairwise.store.store import open_store

lease.LEASE_SECONDS, lease.RENEW_SECONDS = float(sys.argv[3]), 0.3
with open_store(sys.argv[1]) as store, store.lease(sys.argv[2]) as held:
    print("driving", flush=True)
    sys.stdin.readline()
    late = Call(judge="j", purpose="pair", reply={"kind": "empty", "detail": ""})
    for write in (
        lambda: store.calls.add(held, [late]),
        lambda: store.batches.set_committed(held, 9, 9),
        lambda: store.batches.finish(held, store.batches.result(held.batch), [], {}),
    ):
        try:
            write()
        except StoppedError as error:
            print(str(error).splitlines()[0])
    print(held.stop_requested.wait(10))
"""


@contextmanager
def driving(location, batch, seconds=30, prefix=()):
    command = [*prefix, sys.executable, "-c", DRIVER, location, batch, str(seconds)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "driving\n"
            yield run
        finally:
            run.kill()


@pytest.fixture
def batch(files, store, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.05)
    return freeze(files, store)


def test_driver_that_was_paused_and_replaced_writes_nothing(store, store_location, batch):
    with driving(store_location, batch, seconds=1) as paused:
        paused.send_signal(signal.SIGSTOP)
        eventually(lambda: store.batches.status(batch) == "incomplete")
        with store.lease(batch) as second:
            store.calls.add(second, [call()])
            paused.send_signal(signal.SIGCONT)
            said = paused.communicate("\n", timeout=60)[0].splitlines()
            refusal = f"Another driver has taken over batch {batch}, so this one has stopped."
            assert said == [refusal, refusal, refusal, "True"]
            assert store.batches.status(batch) == "running"
            store.calls.add(second, [call("more")])
    assert list(store.calls.of(batch)) == [call(), call("more")]
    assert store.batches.committed(batch) == (0, 0)


def test_of_drivers_that_start_at_once_one_runs(store, batch):
    tried = threading.Barrier(6)

    def drive(_):
        try:
            with store.lease(batch):
                tried.wait(30)
                return "ran"
        except ConflictError as error:
            tried.wait(30)
            return str(error).partition(",")[0]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(drive, range(6))) == [*[f"Batch {batch} is running"] * 5, "ran"]


def test_lease_is_renewed_and_goes_by_the_databases_clock(
    store, store_location, batch, monkeypatch
):
    with store.lease(batch):
        sql(store_location, "UPDATE leases SET until = 0")
        eventually(lambda: store.batches.status(batch) == "running")
        ((until,),) = sql(store_location, "SELECT until FROM leases")
        assert until == pytest.approx(time.time() + lease.LEASE_SECONDS, abs=10)
        monkeypatch.setattr(time, "time", lambda: 4e9)
        assert store.batches.status(batch) == "running"


def test_killed_driver_shows_as_incomplete_before_anyone_has_waited_for_it(files):
    with open_store(files.store, create=True) as store:
        batch = freeze(files, store)
        with driving(str(files.store), batch, seconds=3600) as run:
            assert store.batches.status(batch) == "running"
            run.kill()
            eventually(lambda: store.batches.status(batch) == "incomplete")
        assert store.batches.result(batch).reasons == ("Its driver ended without finishing it.",)


def test_container_with_the_same_host_name_does_not_take_a_living_driver_for_dead():
    apart = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a namespace")
    ask = "import sys, pairwise.store.batches.lease_holders as h; print(h.has_ended(sys.argv[1]))"
    holder = lease_holders.new_holder()
    said = subprocess.check_output([*apart, sys.executable, "-c", ask, holder], text=True)
    assert said == "False\n"
    lease_holders.retire(holder)
    assert lease_holders.has_ended(holder)


def test_queued_batch_lapses_unless_it_is_kept(store, store_location, batch):
    assert store.batches.status(batch) == "queued"
    sql(store_location, "UPDATE leases SET until = 0")
    (summary,) = store.batches.summaries(status="incomplete")
    assert summary.headline == "No driver came for it within 15 minutes."
    assert store.batches.result(batch).reasons == (summary.headline,)
    assert store.batches.keep_queued(batch)
    assert store.batches.status(batch) == "queued"

    store.batches.abandon(batch, "The cluster refused it.")
    result = store.batches.result(batch)
    assert (result.status, result.reasons) == ("incomplete", ("The cluster refused it.",))
    assert not store.batches.keep_queued(batch)
    store.batches.enqueue(batch)
    assert store.batches.result(batch).reasons == ()
    with pytest.raises(ConflictError, match="is queued"):
        store.batches.enqueue(batch)


def test_cancel_turns_away_the_driver_on_its_way_but_not_a_resume(store, batch):
    assert store.batches.request_stop(batch)
    assert store.batches.result(batch).reasons == ("It was cancelled.",)
    with pytest.raises(StoppedError, match="cancelled"), store.lease(batch, launched=True):
        pass
    with store.lease(batch) as held:
        assert not held.stop_requested.wait(0.2)
        assert store.batches.request_stop(batch)
        assert held.stop_requested.wait(30)
    assert not store.batches.request_stop(batch)
    store.batches.enqueue(batch)
    with store.lease(batch, launched=True):
        assert store.batches.status(batch) == "running"


def test_stop_through_the_store_ends_a_run_with_every_reply_stored(arena, monkeypatch):
    def cancelling(seen):
        if len(arena.pair_calls) == 10:
            with open_store(arena.store) as store:
                store.batches.request_stop(store.batches.find("latest"))
            time.sleep(0.5)
        return by_quality(seen)

    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.05)
    arena.server.reply, arena.judge["concurrency"] = cancelling, 1
    result = arena.run()
    assert (result.status, result.spend.calls) == ("incomplete", len(arena.server.requests))
    assert pairwise.show("latest", store=arena.store).pairs.pending > 0
