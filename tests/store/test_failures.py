"""A store that goes away, fills up or falls silent under a driver."""

import shutil
import subprocess
import threading

import pytest

import pairwise
from pairwise.errors import StoreLostError
from pairwise.records.versions.history import Decision
from pairwise.store import database
from pairwise.store.store import open_store
from tests.crashes import Drill
from tests.judge_server import by_quality
from tests.store.relay import Relay
from tests.store.samples import call, freeze, sql
from tests.watched import Watched


@pytest.fixture
def relay(postgres, postgres_url):
    with Relay(postgres, postgres_url) as running:
        yield running


@pytest.fixture
def relayed(relay, files):
    """A store behind the relay, and a lease on a batch in it."""
    with open_store(relay.url, create=True) as store, store.lease(freeze(files, store)) as lease:
        yield store, lease


def test_killed_driver_and_crashed_database_change_nothing_and_leave_nothing(
    arena, postgres, postgres_url
):
    drill = Drill(arena, postgres_url, postgres, tasks=16, concurrency=8)
    for crash in drill.crash(["candidates", "pairs"]):
        assert (crash.status, crash.kept, crash.left_behind) == ("incomplete", True, [])
        assert crash.repeated <= 2 * drill.concurrency
    assert 0 < crash.verdicts < drill.questions
    assert pairwise.show("latest", store=postgres_url).pairs.judged == crash.verdicts // 2
    drill.finish()
    assert (drill.restarted, drill.repeated_in_restart) == (True, 0)
    assert drill.resumed == drill.undisturbed
    assert (drill.resumed["status"], len(drill.resumed["verdicts"])) == ("trusted", drill.questions)


def test_bundle_of_calls_is_one_round_trip(relay, relayed):
    store, lease = relayed
    relay.requests.clear()
    store.calls.add(lease, [call(str(number)) for number in range(20)])
    sent = b"".join(relay.requests)
    sync = b"S\0\0\0\4"  # It ends a request. A simple query has none, and starts with Q.
    assert sent.count(sync) - sent.count(b"RETURNING leases.stop") == 1
    assert not any(data.startswith(b"Q") for data in relay.requests)


def test_write_whose_answer_is_lost_happens_once(relay, relayed):
    store, lease = relayed
    check = call(None, purpose="anchor", cost=0.5)  # No unique index stands behind this one.
    relay.lose_answer_to = b"anchor"
    store.calls.add(lease, [check])
    assert relay.lose_answer_to is None
    assert (list(store.calls.of(lease.batch)), store.calls.spend(lease.batch).cost) == (
        [check],
        0.5,
    )

    decision = Decision(kind="accept_failures", who="me", reason="why not", at=0)
    relay.lose_answer_to = b"COMMIT\0"
    store.batches.amend(lease, store.batches.setup(lease.batch), [decision])
    assert relay.lose_answer_to is None
    assert store.batches.decisions(lease.batch) == (decision,)


def test_connection_that_falls_silent_is_replaced(relay, relayed, monkeypatch):
    store, lease = relayed
    monkeypatch.setattr("pairwise.store.backends.postgres.SILENT_SECONDS", 0.5)
    relay.fall_silent()
    store.calls.add(lease, [call()])
    relay.fall_silent()
    assert list(store.calls.of(lease.batch)) == [call()]


def test_writes_that_a_failover_lost_stop_the_driver(files, postgres_url):
    with open_store(postgres_url, create=True) as store, store.lease(freeze(files, store)) as lease:
        store.calls.add(lease, [call("lost")])
        sql(postgres_url, "DELETE FROM calls; UPDATE leases SET writes = writes - 1")
        with pytest.raises(pairwise.StoreError, match="lost writes that it had confirmed"):
            store.calls.add(lease, [call("next")])


def test_reader_fails_at_once_while_the_server_is_down_and_not_after(postgres, postgres_url):
    with open_store(postgres_url, create=True) as store:
        postgres.restart()
        assert store.batches.summaries() == []
        postgres.stop()
        with pytest.raises(pairwise.StoreError, match="Connection refused"):
            store.batches.summaries()
        postgres.start()
        assert store.batches.summaries() == []


def test_database_that_stays_away_stops_the_batch_resumably(
    arena, postgres, postgres_url, monkeypatch, caplog
):
    once = threading.Lock()

    def stopping(seen):
        if len(arena.pair_calls) > 20 and once.acquire(blocking=False):
            postgres.stop()
        return by_quality(seen)

    monkeypatch.setattr(database, "OUTAGE_SECONDS", 0.5)
    arena.store, arena.server.reply, arena.judge["concurrency"] = postgres_url, stopping, 4
    with pytest.raises(
        StoreLostError, match=r"Go on with: pairwise resume \S+ --store URL"
    ) as lost:
        arena.run()
    assert "Waiting up to 0.5 s" in caplog.text
    assert postgres.password not in f"{lost.value} {caplog.text}"
    postgres.start()
    result = arena.resume()
    assert (result.status, len(arena.calls(result.batch, "pair"))) == ("trusted", 60)


@pytest.fixture
def small_disk(tmp_path_factory):
    """A real file system, in memory. Calling it sets how much room is left."""
    folder = tmp_path_factory.mktemp("disk")
    if subprocess.run(["mount", "-t", "tmpfs", "none", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")

    def leave(room):
        size = shutil.disk_usage(folder).used + room
        subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)

    leave.folder = folder
    yield leave
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_full_disk_exits_4_with_the_resume_command_and_leaves_no_process(arena, small_disk):
    def filling(seen):
        if len(arena.pair_calls) == 20:
            small_disk(0)
        return by_quality(seen)

    arena.store, arena.judge["concurrency"] = small_disk.folder / "store.db", 1
    arena.server.reply = filling
    with Watched(arena.command("run", arena.file), arena.folder) as run:
        assert (run.wait(), run.left_behind()) == (4, [])
    said = " ".join(run.stderr.split())
    assert "disk is full. Check that its disk has room" in said
    assert "Go on with: pairwise resume arena-" in said
    assert "Traceback" not in said

    small_disk(50_000_000)
    arena.server.reply = by_quality
    result = arena.resume()
    assert (result.status, len(arena.calls(result.batch, "pair"))) == ("trusted", 60)
