"""What goes into provider jobs, and what becomes of their results."""

import json
import threading

import pytest

import pairwise
from pairwise.providers.jobs.openai import OpenAIJobs
from pairwise.service.scheduler import Scheduler
from pairwise.store.store import open_store
from tests.arena import write_jsonl
from tests.checks.planted.subjects import SUBJECTS, prompt, text
from tests.commands import invoke, shown
from tests.job_server import error
from tests.judge_server import by_quality, knowing, verdict


def pairs_billed(server):
    return [times for asked, times in server.billed.items() if "real task" in asked]


def asked_in(job, words):
    return sum(words in body["messages"][-1]["content"] for _, body in job.requests)


def test_pairs_go_by_job_at_half_price_and_a_live_run_reuses_their_verdicts(openai):
    server, plan = openai.server, openai.dry_run()
    result = openai.run()
    (job,) = server.jobs
    assert (asked_in(job, "real task"), asked_in(job, "anchor task")) == (60, 12)
    assert result.spend.cost == pytest.approx(server.dollars.total())
    assert "12 of 12 right inside provider jobs" in result.judge.health.claim("unchanged").evidence
    assert {call.job for call in openai.calls(result.batch, "pair")} == {result.jobs[0].id}

    assert plan.cost == pytest.approx(plan.cost_by_delivery["batch"])
    openai.judge["delivery"] = "live"
    fresh = pairwise.dry_run(openai.write(), store=openai.folder / "empty.db")
    assert fresh.cost == pytest.approx(plan.cost_by_delivery["live"])
    costs = [next(i.cost for i in each.items if i.kind == "pairs") for each in (plan, fresh)]
    assert costs[0] == pytest.approx(costs[1] / 2)
    again = openai.run()
    assert (again.judge.version, again.pairs.reused) == (result.judge.version, 30)


def test_judge_that_fails_the_live_opening_costs_no_job(openai):
    openai.server.reply = lambda seen: verdict("A")
    assert (openai.run().status, openai.server.jobs) == ("quarantined", [])


def test_job_whose_anchors_fail_quarantines_although_the_live_judge_is_sound(openai):
    openai.server.reply_in_job = lambda s: verdict("A") if "anchor" in s.task else by_quality(s)
    result = openai.run()
    assert (result.status, result.ranking) == ("quarantined", None)
    assert "missed 6 of 12 known answers that it got right live" in result.reasons[0]
    assert "inside a provider job" in shown(openai, "review", "show", "latest")
    pairwise.release("latest", reason="Looked at it.", store=openai.store)
    assert openai.resume().status == "released"
    assert pairs_billed(openai.server) == [1] * 60


def test_one_critical_anchor_that_fails_inside_a_job_quarantines(openai):
    openai.anchors[0]["critical"] = True
    openai.server.reply_in_job = lambda s: (
        verdict("tie") if s.task == "anchor task 0" else by_quality(s)
    )
    assert (
        'critical known answer 3 times running, which it got right live: "anchor-0"'
        in openai.run().reasons[0]
    )


@pytest.mark.parametrize(("in_job", "status"), [(None, "trusted"), (by_quality, "quarantined")])
def test_planted_pairs_test_each_job_where_there_are_no_anchors(openai, in_job, status):
    subjects = SUBJECTS[:12]
    openai.field({}, tasks=12)
    for name, grade in ("good", 8), ("poor", 2):
        openai.add(name, 0, lambda n, q=grade: {"output": text(subjects[n], q)})
    rows = ({"id": f"t{n}", "prompt": prompt(subject)} for n, subject in enumerate(subjects))
    write_jsonl(openai.folder / "tasks.jsonl", rows)
    del openai.settings["anchors"]
    openai.server.reply, openai.server.reply_in_job = knowing(()), in_job
    result = openai.run()
    assert (result.status, result.jobs[0].requests) == (status, 24 + 16)
    assert [alarm.check for alarm in result.judge.health.alarms] == ["job_planted"] * bool(in_job)


@pytest.mark.parametrize("limit", ["max_requests", "max_bytes"])
def test_jobs_keep_to_the_vendors_limits_and_each_has_its_own_anchors(openai, limit, monkeypatch):
    most = {"max_requests": 44, "max_bytes": 150_000}[limit]
    monkeypatch.setattr(OpenAIJobs, limit, most)
    server = openai.server
    server.holding = True
    jobs = openai.run(wait=False).jobs
    sizes = {
        "max_requests": [len(job.requests) for job in server.jobs],
        "max_bytes": [len(content) for _, content in server.files.values()],
    }[limit]
    assert len(jobs) > 1
    assert 0.9 * most < max(sizes) <= most
    assert {asked_in(job, "anchor task") for job in server.jobs} == {12}
    assert sum(asked_in(job, "real task") for job in server.jobs) == 60


def test_limit_on_queued_tokens_is_learned_from_a_refusal(either):
    either.server.max_queued_tokens = 35_000
    result = either.run()
    assert (result.status, result.jobs[0].state) == ("trusted", "refused")
    assert pairs_billed(either.server) == [1] * 60


def test_queue_that_stays_full_stops_the_batch(openai):
    openai.server.max_queued_tokens = 1
    assert "5 provider jobs in a row gave" in openai.run().reasons[0]


def test_expired_job_keeps_what_it_finished_and_only_the_rest_is_sent_again(either):
    server = either.server
    server.holding = True
    either.run(wait=False)
    server.end(server.jobs[0], "expired", share=0.5)
    server.holding = False
    result = either.resume()
    assert [asked_in(job, "real task") for job in server.jobs] == [60, 36]
    assert (result.status, pairs_billed(server)) == ("trusted", [1] * 60)
    assert result.spend.cost == pytest.approx(server.dollars.total())


def test_lines_that_are_missing_repeated_unknown_or_broken_are_failures(either):
    def mangle(lines):
        either.server.mangle = lambda lines: lines
        missing, repeated, cut, empty, *rest = lines
        unknown = json.dumps(json.loads(missing) | {"custom_id": "unknown"}).encode() + b"\n"
        no_result = json.dumps({"custom_id": json.loads(empty)["custom_id"]}).encode() + b"\n"
        return [unknown, repeated, cut[:-40] + b"\n", no_result, b"\xff\n", *rest, repeated]

    either.server.mangle = mangle
    either.server.reply = lambda seen: by_quality(seen).replace("It is", "It\u2028is")
    either.judge["retries"] = 0
    result = either.run()
    failures = [
        c.reply.detail for c in either.calls(result.batch, "pair") if hasattr(c.reply, "kind")
    ]
    assert sorted(failures) == [
        "the job's result for it cannot be read",
        "the job's results have more than one line for it",
        *["the job's results have no line for it"] * 2,
    ]
    assert (result.status, result.pairs.failed) == ("incomplete", 2)
    assert result.jobs[0].note == "3 of its result lines belong to no request."
    assert either.resume().pairs.judged == 30


def test_request_that_always_fails_gets_three_jobs_whoever_collects_them(openai):
    openai.judge["provider"] = "anthropic"
    openai.server.reply_in_job = lambda s: (
        error(500, "Oops", "api_error") if "0.3," in s.a and "1.3," in s.b else by_quality(s)
    )
    openai.server.holding = True
    result = openai.run(wait=False)
    while result.waits_for_jobs:
        openai.server.end(openai.server.jobs[-1])
        result = openai.resume(wait=False)
    assert [asked_in(job, "real task") for job in openai.server.jobs] == [60, 1, 1]
    assert result.pairs.failed == 1


def test_worst_case_of_the_open_jobs_never_passes_the_budget(openai):
    server, most = openai.server, []
    openai.judge["max_output_tokens"] = 400
    budget = 0.4
    openai.settings["budget"] = {"max_cost": budget}

    def worst(step):
        if step == "create":
            bodies = [body for _, body in server.jobs[-1].requests]
            each = (2 * sum(len(m["content"]) for m in b["messages"]) + 10 * 400 for b in bodies)
            most.append(server.dollars.total() + sum(each) / 2e6)

    server.after = worst
    assert openai.run().status == "trusted"
    assert len(most) > 1
    assert max(most) <= budget
    assert pairs_billed(server) == [1] * 60


def test_model_candidates_go_by_job_together_after_one_live_call_each(openai):
    server = openai.server
    server.reply = lambda seen: by_quality(seen) if seen.task else f"quality {seen.body['model']}"
    openai.settings["candidates"] = [
        {"name": f"q{q}", **openai.judge, "model": str(q)} for q in (3, 7)
    ]
    server.holding = True
    assert [(job.owner.name, job.requests) for job in openai.run(wait=False).jobs] == [
        ("q3", 9),
        ("q7", 9),
    ]
    assert len(server.requests) == 2
    server.holding = False
    result = openai.resume()
    assert [row.candidate for row in result.ranking] == ["q7", "q3"]
    assert result.spend.cost == pytest.approx(server.dollars.total())
    assert result.candidates[0].median_seconds is None  # A job's wait is no latency.


def test_adaptive_schedule_takes_a_job_for_each_round_and_ranks_as_live(openai):
    openai.settings["schedule"] = "adaptive"
    by_job = openai.run()
    openai.judge["delivery"] = "live"
    assert by_job.ranking == pairwise.run(openai.write(), store=openai.folder / "live.db").ranking
    assert set(pairs_billed(openai.server)) == {1}


def test_server_without_a_batch_api_is_named_before_anything_is_spent(either):
    either.server.before = lambda step: error(404, "Not found")
    with pytest.raises(pairwise.InputError, match="its server has no batch API"):
        either.run()
    assert not either.server.requests


def test_model_that_anthropic_does_not_offer_is_named_before_anything_is_spent(openai):
    openai.judge["provider"], openai.server.offered = "anthropic", False
    with pytest.raises(pairwise.InputError, match='does not offer "test-judge" in provider jobs'):
        openai.run()
    assert not openai.server.requests


def test_model_that_openai_does_not_offer_is_named_before_a_pair_is_paid_for(openai):
    openai.server.offered = False
    assert "not supported by the Batch API" in openai.run().reasons[0]
    assert (openai.pair_calls, openai.server.billed, openai.server.files) == ([], {}, {})


def test_commands_submit_follow_cancel_and_collect(either):
    server = either.server
    server.holding = True
    left = invoke(either, "run", "--no-wait")
    print(left.stdout)
    assert left.exit_code == 4
    assert "It waits for 1 provider job with 72 calls" in left.stdout
    status = shown(either, "status")
    assert all(words in status for words in (server.jobs[0].id, "in progress", "results expire"))
    live_calls = len(server.requests)
    assert invoke(either, "resume", "latest", "--no-wait").exit_code == 4
    assert len(server.requests) == live_calls
    assert "being cancelled" in shown(either, "cancel", "latest")
    assert server.jobs[0].status == "cancelling"
    server.holding = False
    assert "good" in shown(either, "resume", "latest")
    assert "cancelled, collected" in shown(either, "status")
    assert pairs_billed(server) == [1] * 60


def test_cancel_reaches_a_job_that_was_created_while_it_came(openai):
    server, stop = openai.server, threading.Event()

    def cancel(step):
        if step == "upload":
            pairwise.cancel("latest", store=openai.store)
            stop.set()  # As the lease does within two seconds.

    server.before, server.holding = cancel, True
    assert openai.run(stop=stop).status == "incomplete"
    assert [job.status for job in server.jobs] == ["cancelling"]


def test_interrupt_leaves_the_jobs_running_and_a_cancel_at_the_vendor_is_heeded(openai):
    server, stop = openai.server, threading.Event()
    server.after, server.holding = lambda step: step == "poll" and stop.set(), True
    assert openai.run(stop=stop).waits_for_jobs
    server.end(server.jobs[0], "cancelled", share=0.5)
    assert "was cancelled at the vendor" in openai.resume().reasons[0]
    assert len(server.jobs) == 1


def test_service_gives_a_driver_to_a_waiting_batch_unless_it_was_cancelled(openai, monkeypatch):
    openai.server.holding, launched = True, threading.Event()
    cancelled, left = (openai.run(wait=False).batch for _ in range(2))
    pairwise.cancel(cancelled, store=openai.store)
    openai.server.holding = False

    def launch(batch, store, **_):
        pairwise.resume(batch, store=store)
        launched.set()

    monkeypatch.setattr("pairwise.service.scheduler.launch", launch)
    with open_store(openai.store) as store, Scheduler(store, None, 1).running():
        assert launched.wait(60)
        assert [store.batches.status(each) for each in (cancelled, left)] == [
            "incomplete",
            "trusted",
        ]


def test_waiting_batch_holds_no_ray_workers(arena, monkeypatch):
    import psutil

    monkeypatch.setattr("pairwise.calls.jobs.tracking.FIRST_PAUSE", 0.05)
    monkeypatch.setattr("pairwise.calls.jobs.tracking.LONGEST_PAUSE", 0.05)
    server, seen = arena.server, []

    def count(step):
        if step in ("create", "poll"):
            commands = (
                p.info["cmdline"] or [""]
                for p in psutil.process_iter(["cmdline", "ppid"])
                if p.info["ppid"] in ours
            )
            seen.append(sum(command[0].startswith("ray::Worker") for command in commands))
            server.holding = seen[-1] > 0 and len(seen) < 400

    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    server.before, arena.judge["delivery"] = count, "batch"
    assert arena.run().status == "trusted"
    assert (seen[0] > 0, seen[-1]) == (True, 0)


def test_flex_is_asked_for_waits_long_and_takes_its_429_for_no_rate_limit(openai, caplog):
    refusals = iter(range(8))
    busy = error(429, "Resource Unavailable", "resource_unavailable")
    busy.headers = {"retry-after-ms": "1"}
    live_version = openai.run().judge.version
    openai.judge.update(delivery="flex", retries=1, concurrency=1)
    openai.server.requests.clear()
    openai.anchors, openai.store = openai.anchors[:1], openai.folder / "flex.db"
    openai.field({"good": 8, "poor": 2}, tasks=2)
    openai.server.reply = lambda seen: by_quality(seen) if next(refusals, None) is None else busy
    with caplog.at_level("INFO", "pairwise"):
        result = openai.run()
    assert (result.status, result.judge.version) == ("trusted", live_version)
    assert "rate limited" not in caplog.text
    assert {seen.body["service_tier"] for seen in openai.server.requests} == {"flex"}
    assert {c.cost for c in openai.calls(result.batch) if hasattr(c.reply, "kind")} == {0}
    with open_store(openai.store) as store:
        assert store.batches.setup(result.batch).tournament.judge.timeout == 900


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "anthropic", "delivery": "flex"}, "Anthropic has no flex tier"),
        ({"provider": "local", "base_url": None}, "remove `delivery`"),
        ({"extra_body": {"service_tier": "flex"}}, "remove service_tier from `extra_body`"),
    ],
)
def test_delivery_that_cannot_work_is_refused(openai, settings, message):
    openai.judge.update(settings)
    with pytest.raises(pairwise.InputError, match=message):
        openai.dry_run()


def test_stop_when_decided_takes_growing_rounds_whoever_collects_them(openai):
    openai.field({"old": 5, "new": lambda n: 1 if n % 10 < 3 else 9}, tasks=150)
    openai.settings.update(stop="when_decided", incumbent="old", gates=[{"win_rate_above": "35%"}])
    result = openai.run(wait=False)
    while result.status == "incomplete":
        result = openai.resume(wait=False)
    assert (result.status, result.stopping.overall.tasks) == ("trusted", 50)
    assert openai.resume(wait=False).stopped_early
    result = openai.resume(wait=False, to_end=True)
    while result.status == "incomplete":
        result = openai.resume(wait=False)
    assert [asked_in(job, "real task") for job in openai.server.jobs] == [100, 200]
    assert all(asked_in(job, "anchor task") for job in openai.server.jobs)
    assert (result.pairs.judged, pairs_billed(openai.server)) == (150, [1] * 300)


def test_look_that_decides_nothing_is_followed_by_a_larger_job(openai):
    openai.field({"old": 5, "new": lambda n: 4 + 2 * (n % 2)}, tasks=90)
    openai.settings.update(stop="when_decided", incumbent="old")
    assert not openai.run().stopped_early
    jobs = [
        (asked_in(job, "real task"), asked_in(job, "anchor task")) for job in openai.server.jobs
    ]
    assert jobs == [(60, 12), (120, 12)]
