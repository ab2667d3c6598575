"""Batches on a head and two workers, each in network namespaces of its own."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

import pairwise
from pairwise.api import cluster as jobs
from pairwise.api import tournaments
from tests.judge_server import by_quality
from tests.workers.cluster.nodes import KEY, Cluster, eventually, node_of

pytestmark = [pytest.mark.ray, pytest.mark.postgres]

PAIRWISE = sys.executable, "-m", "pairwise"


@pytest.fixture(scope="module")
def running():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running, monkeypatch):
    """With this process as the laptop, which has the token, and neither the key nor the store."""
    monkeypatch.setenv("RAY_AUTH_TOKEN", running.token)
    monkeypatch.setenv("no_proxy", "*")
    running.judge.requests.clear()
    yield running
    running.judge.reply = by_quality


def run_on_head(cluster, arena, *options, **variables):
    copy = cluster.disk("head") / arena.write().parent.name
    shutil.copytree(arena.folder, copy)
    command = *PAIRWISE, "run", arena.file, "--address", cluster.head, *options
    return cluster.on_node("head", *command, **variables)


def on_laptop(cluster, *command):
    return subprocess.run(
        command,
        env=cluster.laptop_environment(),
        cwd=cluster.folder,
        capture_output=True,
        text=True,
        timeout=120,
    )


def ended(cluster, batch):
    def done():
        time.sleep(0.3)
        found = jobs.status(batch, address=cluster.url)
        return not found.jobs[-1].live and found

    return eventually(done, 120)


def verdicts(arena, batch):
    """How many the store has for each pair and order."""
    calls = arena.calls(batch, "pair")
    return Counter((call.pair, call.swapped) for call in calls if hasattr(call.reply, "winner"))


@pytest.fixture(scope="module")
def undisturbed(running):
    """A batch run on the head with `--address`, and the nodes that called the judge for it."""
    running.judge.requests.clear()
    done = run_on_head(running, running.arena(), "--json", "--fresh")
    assert done.returncode == 0, done.stderr
    result = pairwise.Result.model_validate_json(done.stdout)
    return result, set(map(node_of, running.judge.requests))


def test_run_joins_the_cluster_and_calls_from_several_nodes(undisturbed):
    result, nodes = undisturbed
    assert [row.candidate for row in result.ranking] == ["good", "fair", "poor"]
    assert len(nodes) > 1


def test_wrong_token_is_named_by_submit_and_by_run(cluster, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "0" * 64)
    with pytest.raises(pairwise.InputError, match="did not accept this machine's token"):
        tournaments.submit(cluster.arena(5).write(), address=cluster.url)
    done = run_on_head(cluster, cluster.arena(5), RAY_AUTH_TOKEN="0" * 64)
    assert done.returncode == 2
    assert "did not accept this machine's token" in done.stderr
    assert "Traceback" not in done.stderr


def test_run_from_outside_the_cluster_points_to_submit(cluster):
    apart = "unshare", "--pid", "--fork", "--mount-proc"  # A laptop sees no node's processes.
    file = cluster.arena(5).write()
    done = on_laptop(cluster, *apart, *PAIRWISE, "run", file, "--address", cluster.head)
    assert done.returncode == 2
    assert "is no node of the cluster" in done.stderr
    assert "pairwise submit" in done.stderr


def test_nodes_with_another_pairwise_are_named_before_any_call(cluster):
    other = cluster.disk("head") / "other" / "pairwise_judge-9.9.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Metadata-Version: 2.1\nName: pairwise-judge\nVersion: 9.9\n")
    path = os.pathsep.join([f"{cluster.folder}/other", *filter(None, [os.getenv("PYTHONPATH")])])
    done = run_on_head(cluster, cluster.arena(5), PYTHONPATH=path)
    assert done.returncode == 2
    assert "On the node 10.77.0." in done.stderr
    assert "the driver has pairwise 9.9" in done.stderr
    assert not cluster.judge.requests


def test_key_that_only_the_laptop_has_is_refused_and_leaves_no_batch(cluster):
    arena = cluster.arena(5)
    arena.settings["name"], arena.judge["api_key_env"] = "keyless", "TEST_JUDGE_KEY"
    with pytest.raises(pairwise.InputError, match=r"On the node .* TEST_JUDGE_KEY is not set"):
        tournaments.submit(arena.write(), address=cluster.url)
    assert not cluster.judge.requests
    assert "keyless" not in [batch.name for batch in pairwise.batches(store=cluster.store)]


def test_ray_job_stop_stores_the_calls_in_flight_and_resume_gives_the_same_ranking(
    undisturbed, cluster
):
    arena, held, go_on = cluster.arena(), [], threading.Event()

    def hold_midway(seen):
        if len(arena.pair_calls) > 150 and not go_on.is_set():
            held.append(seen)
            go_on.wait(60)
        return by_quality(seen)

    cluster.judge.reply = hold_midway
    batch = tournaments.submit(arena.write(), address=cluster.url, fresh=True)
    eventually(lambda: len(held) == 6)
    assert jobs.status(batch, address=cluster.url).status == "running"
    with pytest.raises(pairwise.InputError, match="still running"):
        jobs.resubmit(batch, address=cluster.url)

    stop = "ray", "job", "stop", f"{batch}-1", "--no-wait", "--address", cluster.url
    assert on_laptop(cluster, *stop).returncode == 0
    time.sleep(4)  # Longer than Ray waits by default before its SIGKILL.
    go_on.set()
    stopped = ended(cluster, batch)
    assert (stopped.status, stopped.jobs[0].state) == ("incomplete", "STOPPED")
    assert pairwise.show(batch, store=cluster.store).status == "incomplete"
    assert len(arena.calls(batch)) == len(cluster.judge.requests)
    assert 0 < len(verdicts(arena, batch)) < 360
    eventually(lambda: not cluster.leftovers(), 15)

    done = on_laptop(cluster, *PAIRWISE, "resume", batch, "--address", cluster.url, "--json")
    assert json.loads(done.stdout)["batch"] == batch
    resumed = ended(cluster, batch)
    assert [job.id for job in resumed.jobs] == [f"{batch}-1", f"{batch}-2"]
    assert resumed.result.ranking == undisturbed[0].ranking
    assert list(verdicts(arena, batch).values()) == [1] * 360
    assert len(arena.calls(batch)) == len(cluster.judge.requests)
    told = [m["type"] for m in cluster.receiver.messages if m["data"]["batch"] == batch]
    assert told == ["batch.incomplete", "batch.finished"]
    eventually(lambda: not cluster.leftovers(), 15)


def test_submitted_batch_survives_a_node_that_is_cut_off_for_30_s(undisturbed, cluster):
    arena, cut, back = cluster.arena(), threading.Event(), threading.Event()

    def reply(seen):
        if node_of(seen) == "one" and not cut.is_set() and len(arena.pair_calls) > 50:
            cut.set()
            cluster.network.cut_off("one")  # With this call in flight.
        elif len(arena.pair_calls) > 50:
            back.wait(1)  # So that the batch is still running when the node returns.
        return by_quality(seen)

    cluster.judge.reply = reply
    try:
        batch = tournaments.submit(arena.write(), address=cluster.url, fresh=True)
        assert cut.wait(90)
        time.sleep(30)
        assert jobs.status(batch, address=cluster.url).status == "running"
    finally:
        cluster.network.reconnect("one")
        back.set()
    assert ended(cluster, batch).result.ranking == undisturbed[0].ranking
    assert list(verdicts(arena, batch).values()) == [1] * 360
    eventually(lambda: not cluster.leftovers(), 30)


def test_submitted_batch_survives_a_killed_node_and_uses_a_late_one(undisturbed, cluster):
    arena, doomed, late, scraped = cluster.arena(), [], threading.Event(), threading.Event()
    (arena.folder / ".env").write_text("JUDGE_API_KEY=sk-only-on-the-laptop\n")
    (arena.folder / "notes.txt").write_text("Not named by the tournament.")
    # The third candidate becomes a program, which the nodes cannot find on any disk.
    (arena.folder / "agent.sh").write_text(
        'n=$(grep -o "real task [0-9]*" | head -1 | tr -dc 0-9)\n'
        'printf "answer 2.$n, quality $((n % 6))"\n'
    )
    agent = {"name": "poor", "command": ["sh", "agent.sh"], "files": ["agent.sh"]}
    arena.settings["candidates"][2] = agent

    def slow_until_all_is_seen(seen):
        if node_of(seen) == "three":
            late.set()
        if node_of(seen) == "two" and len(arena.pair_calls) > 100:
            doomed.append(seen)
            scraped.wait(120)
        elif doomed:
            scraped.wait(2)
        elif len(arena.pair_calls) > 100:
            time.sleep(0.2)
        return by_quality(seen)

    cluster.judge.reply = slow_until_all_is_seen
    try:
        batch = tournaments.submit(arena.write(), address=cluster.url, fresh=True)
        eventually(lambda: doomed, 90)
        cluster.kill("two")
        cluster.start("three")

        uploads = cluster.disk("head").glob("ray/session_2*/*/working_dir_files/*/order.json")
        (sent,) = (file.parent for file in uploads if batch in file.read_text())
        assert [file.name for file in sent.iterdir()] == ["order.json"]
        public = cluster.get(f"{cluster.url}/api/jobs/").text + (sent / "order.json").read_text()
        for secret in KEY, cluster.postgres.password, "only-on-the-laptop", "Not named":
            assert secret not in public

        def metrics():
            time.sleep(1)
            lines = cluster.get(f"http://{cluster.addresses['head']}:8080/metrics").text
            names = {line.partition("{")[0] for line in lines.splitlines() if batch in line}
            return "ray_pairwise_anchor_accuracy" in names and names

        assert late.wait(90)
        wanted = "calls_total", "call_seconds_bucket", "tokens_total"
        assert {f"ray_pairwise_{name}" for name in wanted} <= eventually(metrics)
    finally:
        scraped.set()

    assert ended(cluster, batch).result.ranking == undisturbed[0].ranking
    assert list(verdicts(arena, batch).values()) == [1] * 360
    lines = list(jobs.logs(batch, address=cluster.url))
    events = [json.loads(line) for line in lines if line.startswith("{")]
    (lost,) = (event for event in events if event["event"] == "worker lost")
    assert (lost["batch"], lost["node"]) == (batch, cluster.addresses["two"])
    assert lost["calls"] >= len(doomed)
    assert not any(KEY in line or cluster.postgres.password in line for line in lines)
