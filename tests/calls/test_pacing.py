"""On a simulated clock, and then against a server."""

import json
import threading
import time

import pytest

from benchmarks.rate_limits import at_random, bucket, fixed_window, simulate, sliding_window
from pairwise.calls.rate_limits import Pacer
from pairwise.cli.terminal.logs import showing_events
from tests.judge_server import Response, by_quality


@pytest.mark.parametrize("rate", [1, 20, 100])
@pytest.mark.parametrize("kind", [fixed_window, sliding_window, lambda rate, _: bucket(rate, rate)])
@pytest.mark.parametrize("says_wait", [True, False])
def test_unknown_limit_is_found_with_few_refusals(kind, rate, says_wait):
    refused, reached = simulate(kind(rate, 1), 4000, says_wait=says_wait)
    assert refused < 0.02
    assert reached > 0.7 * rate


@pytest.mark.parametrize("share", [0.01, 0.05, 0.2])
def test_429s_that_ignore_the_rate_do_not_bring_a_batch_to_a_crawl(share):
    assert simulate(at_random(share), 5000)[1] > 128 / 3


def test_rate_recovers_when_the_limit_is_lifted():
    limited = bucket(5, 5)
    _, reached = simulate(lambda now: limited(now) if now < 60 else None, 30_000)
    assert 30_000 / reached < 60 + 120 + 30_000 / 128


def test_stated_limit_is_used_in_full_and_never_passed():
    refused, reached = simulate(sliding_window(10, 60), 3000, pacer=Pacer(598))
    assert (refused, reached) == (0, pytest.approx(10, rel=0.01))


def test_tokens_are_paced_by_the_servers_count():
    pacer, now = Pacer(tokens_per_minute=60_000), 0
    for _ in range(100):
        now = max(now, pacer.due)
        pacer.settle(pacer.send(now, tokens=500), tokens=2000)
    assert now == pytest.approx(99 * 2, abs=0.1)


def test_limits_hold_for_the_whole_batch(arena):
    lock, now, most, times = threading.Lock(), [0], [0], []

    def reply(seen):
        with lock:
            times.append(time.monotonic())
            now[0] += 1
            most[0] = max(most[0], now[0])
        time.sleep(0.1)
        with lock:
            now[0] -= 1
        return by_quality(seen)

    arena.field({"good": 8, "poor": 2})
    arena.judge.update(concurrency=6, requests_per_minute=2400)
    arena.server.reply = reply
    assert arena.run().status == "trusted"
    assert most[0] <= 6
    assert times[-1] - times[0] > (len(times) - 8) / 40


def test_all_calls_pause_after_a_429_and_the_log_says_so(arena, monkeypatch, capsys):
    times = []

    def reply(seen):
        times.append(time.monotonic())
        return Response({}, 429, {"retry-after": "1"}) if len(times) == 10 else by_quality(seen)

    arena.server.reply = reply
    arena.judge["concurrency"] = 1
    arena.field({"good": 8, "poor": 2})
    monkeypatch.setenv("PAIRWISE_LOG", "json")
    with showing_events(str):
        result = arena.run()
    assert sum(0.2 < moment - times[9] < 1 for moment in times) == 0
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines() if line[:1] == "{"]
    assert {"rate limited", "judge checked", "worker ready"} <= {line["event"] for line in lines}
    assert {line["batch"] for line in lines} == {result.batch}
