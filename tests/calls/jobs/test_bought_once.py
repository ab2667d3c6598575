"""Whatever is lost or killed, the ranking is the live one and no call is on the bill twice."""

import signal
import subprocess
import sys

import httpx
import pytest

import pairwise
from pairwise.providers.jobs.anthropic import AnthropicJobs
from pairwise.providers.jobs.openai import OpenAIJobs
from pairwise.store.batches.lease import Lease
from tests.job_server import Job, error
from tests.judge_server import RESET
from tests.manual import ROOT

STEPS = "upload", "create", "poll", "download", "delete"


class Killed(BaseException):
    """Nothing catches it, so the driver writes nothing more."""


@pytest.fixture
def no_lag(monkeypatch):
    monkeypatch.setattr("pairwise.calls.jobs.tracking.LISTING_SECONDS", 0)


@pytest.fixture
def two_jobs(monkeypatch):
    """The second is polled, even where the first is only found once it has ended."""
    for vendor in OpenAIJobs, AnthropicJobs:
        monkeypatch.setattr(vendor, "max_requests", 50)


def live_ranking(arena):
    """Worked out once. It is the same through either protocol."""
    if not _LIVE:
        judge = arena.settings["judge"] = arena.judge | {"delivery": "live"}
        _LIVE.append(pairwise.run(arena.write(), store=arena.folder / "live.db").ranking)
        judge["delivery"] = "batch"
    return _LIVE[0]


_LIVE = []


def assert_bought_once(arena, result):
    server = arena.server
    assert result.status == "trusted"
    assert [n for prompt, n in server.billed.items() if "real task" in prompt] == [1] * 60
    assert (
        server.files,
        [job for job in server.jobs if job.vendor == "anthropic" and not job.deleted],
    ) == ({}, [])
    assert result.spend.cost == pytest.approx(server.dollars.total())
    assert result.ranking == live_ranking(arena)


def until_it_ends(arena):
    kills = 0
    while True:
        try:
            return (arena.resume if kills else arena.run)(), kills
        except Killed:
            kills += 1


@pytest.mark.parametrize("side", ["before", "after"])
def test_connection_that_breaks_at_each_step_buys_nothing_twice(either, no_lag, two_jobs, side):
    left = set(STEPS) - ({"upload"} if either.judge["provider"] == "anthropic" else set())
    setattr(either.server, side, lambda step: step in left and (left.remove(step) or RESET))
    assert_bought_once(either, either.run())
    assert not left
    assert len(either.server.jobs) == 2


@pytest.mark.parametrize("side", ["before", "after"])
def test_driver_that_is_killed_at_each_step_buys_nothing_twice(
    either, no_lag, two_jobs, side, monkeypatch
):
    left, due, send = set(STEPS), [], httpx.Client.send

    def at(step):
        if step in left:
            left.remove(step)
            due.append(step)
            return RESET
        return None

    def sending(*arguments, **options):
        try:
            return send(*arguments, **options)
        finally:
            if due:
                raise Killed(due.pop())

    setattr(either.server, side, at)
    monkeypatch.setattr(httpx.Client, "send", sending)
    result, kills = until_it_ends(either)
    assert_bought_once(either, result)
    assert kills == len(STEPS) - (either.judge["provider"] == "anthropic")


def test_driver_that_is_killed_around_each_write_of_a_job_buys_nothing_twice(
    openai, no_lag, monkeypatch
):
    seen, write = set(), Lease.write

    def writing(lease, work=None, **columns):
        caller = sys._getframe(1).f_code
        job = sys._getframe(1).f_locals.get("job")
        step = caller.co_name, getattr(job, "state", None)
        if not caller.co_filename.endswith("provider_jobs.py") or (step, "after") in seen:
            return write(lease, work, **columns)
        if side := "after" * ((step, "before") in seen):
            write(lease, work, **columns)
        seen.add((step, side or "before"))
        raise Killed

    monkeypatch.setattr(Lease, "write", writing)
    result, kills = until_it_ends(openai)
    assert kills >= 12
    assert result.status == "trusted"
    assert [n for prompt, n in openai.server.billed.items() if "real task" in prompt] == [1] * 60
    assert result.ranking == live_ranking(openai)


_DRIVER = """
import sys, contextlib, pairwise, pairwise.calls.transport as transport
from tests.memory_transport import MemoryTransports
transport.start_workers = lambda: contextlib.nullcontext(MemoryTransports())
pairwise.run(sys.argv[1], store=sys.argv[2])
"""


def test_process_that_gets_sigkill_during_the_create_finds_its_job_again(openai):
    openai.judge["provider"] = "anthropic"
    openai.server.after = lambda step: step == "create" and (driver.kill() or RESET)
    driver = subprocess.Popen(
        [sys.executable, "-c", _DRIVER, openai.write(), openai.store], cwd=ROOT
    )
    assert driver.wait(120) == -signal.SIGKILL
    assert_bought_once(openai, openai.resume())
    assert len(openai.server.jobs) == 1


def test_job_that_the_list_does_not_show_yet_is_waited_for(openai):
    server = openai.server
    server.after = lambda step: step == "create" and error(500, "Oops", "api_error")
    server.listed = False
    openai.run(wait=False)
    (job,) = openai.resume(wait=False).jobs
    assert (job.state, len(server.jobs)) == ("creating", 1)
    assert "does not list it" in job.note
    server.listed = True
    assert_bought_once(openai, openai.resume())


def test_job_of_the_same_size_from_someone_else_is_neither_read_nor_cancelled(openai, no_lag):
    server, openai.judge["provider"] = openai.server, "anthropic"

    def someone_else(step):
        if step == "create" and not server.jobs:
            body = {"messages": [{"content": "theirs"}]}
            server.jobs.append(Job("theirs", "anthropic", [(f"r{n}", body) for n in range(72)], {}))
            return RESET
        return None

    server.before, server.holding = someone_else, True
    (job,) = openai.run(wait=False).jobs
    assert "A job of its size is running" in job.note
    pairwise.cancel("latest", store=openai.store)
    assert [job.status for job in server.jobs] == ["in_progress"]
    server.holding = False
    result = openai.resume()
    assert [job.state for job in result.jobs] == ["abandoned", "collected"]
    assert (result.status, server.jobs[0].deleted) == ("trusted", False)


def test_other_key_cannot_show_that_a_job_is_absent_so_a_person_decides(
    openai, no_lag, monkeypatch
):
    server, openai.judge["api_key_env"] = openai.server, "JOB_KEY"
    server.after, server.listed = lambda step: step == "create" and RESET, False
    monkeypatch.setenv("JOB_KEY", "sk-first-0123456789")
    openai.run(wait=False)
    monkeypatch.setenv("JOB_KEY", "sk-second-0123456789")
    server.after = lambda step: None
    assert "--abandon-jobs" in openai.resume().reasons[0]
    assert len(server.jobs) == 1
    assert openai.resume(abandon_jobs=True).status == "trusted"


def test_results_that_the_vendor_has_deleted_are_not_bought_again_unasked(openai):
    openai.server.holding = True
    openai.run(wait=False)
    openai.server.jobs[0].deleted = True
    assert "no longer has provider job" in openai.resume().reasons[0]
    assert len(openai.server.jobs) == 1


def test_batch_with_unread_jobs_is_not_exported_and_a_finished_one_travels_whole(openai):
    openai.server.holding, file = True, openai.folder / "batch.jsonl"
    batch = openai.run(wait=False).batch
    with pytest.raises(pairwise.ConflictError, match="would pay for them again"):
        pairwise.export_batch(batch, file, store=openai.store)
    openai.server.holding = False
    result = openai.resume()
    pairwise.export_batch(batch, file, store=openai.store)
    pairwise.import_batch(file, store=openai.folder / "other.db")
    copy = pairwise.show(batch, store=openai.folder / "other.db")
    assert (copy.ranking, copy.jobs, copy.spend) == (result.ranking, result.jobs, result.spend)


def test_job_is_booked_although_another_batch_has_judged_its_pairs_meanwhile(openai):
    openai.server.holding = True
    waiting = openai.run(wait=False).batch
    openai.judge["delivery"] = "live"
    live = openai.run()
    openai.server.holding = False
    result = pairwise.resume(waiting, store=openai.store)
    assert result.spend.cost + live.spend.cost == pytest.approx(openai.server.dollars.total())
