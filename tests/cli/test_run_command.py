"""The real command, in a process of its own and with a Ray of its own."""

import ipaddress
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from tests.judge_server import by_quality, verdict
from tests.required import lacking
from tests.watched import Watched


@pytest.mark.ray
def test_run_prints_one_json_document_and_touches_nothing_but_loopback(files):
    if not shutil.which("strace"):
        lacking("strace is not installed")
    trace = files.folder / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind,sendto,sendmmsg", "-o"]
    command = [*strace, trace, *files.command("run", str(files.file), "--json")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr

    result = json.loads(done.stdout)
    assert re.fullmatch(r"arena-\d{8}-[0-9a-f]{4}", result["batch"])
    assert (result["status"], result["reasons"]) == ("trusted", [])
    assert {"name", "version", "model"} <= set(result["judge"])
    assert result["anchors"] == {"accuracy": 1, "mean_confidence": pytest.approx(0.9)}
    assert {"planned", "judged", "decided_by_verifier", "failed"} <= set(result["pairs"])
    assert {"candidate", "rank", "rating", "low", "high"} <= set(result["ranking"][0])
    assert "Judging with arena: 0/30 pairs" in done.stderr

    named = re.findall(r'inet_addr\("(.*?)"\)|inet_pton\(AF_INET6, "(.*?)"', trace.read_text())
    addresses = {ipaddress.ip_address(v4 or v6) for v4, v6 in named}
    assert addresses
    assert [a for a in addresses if not (getattr(a, "ipv4_mapped", None) or a).is_loopback] == []

    assert json.loads(files.cli("show", "latest", "--json").stdout) == result
    (listed,) = json.loads(files.cli("batches", "--json").stdout)
    assert (listed["batch"], listed["status"]) == (result["batch"], "trusted")
    assert files.cli("show").stdout.startswith("good leads")


@pytest.mark.ray
def test_quarantine_exits_3_with_the_judges_reasons_as_plain_text(files):
    files.server.reply = lambda _: verdict("A", reason="\x1b[2J[bold]First is best.")
    done = files.cli("run")
    assert done.returncode == 3
    assert "is quarantined, so it has no ranking" in done.stdout
    assert r"\x1b[2J[bold]First is best." in done.stdout


def test_interrupted_run_leaves_no_process_and_resumes(arena):
    midway = threading.Event()

    def slowing(seen):
        if len(arena.pair_calls) > 20:
            midway.set()
            time.sleep(0.5)
        return by_quality(seen)

    arena.judge["concurrency"] = 2
    arena.server.reply = slowing
    with Watched(arena.command("run", arena.file), arena.folder) as run:
        assert midway.wait(200)
        os.killpg(run.pid, signal.SIGINT)  # A terminal sends Ctrl-C to the whole group.
        assert (run.wait(), run.left_behind()) == (4, [])
    assert "Traceback" not in run.stderr
    assert re.search("pairwise resume 'arena#1' --store ", run.stdout)

    shown = arena.cli("show", "--json")
    assert (shown.returncode, json.loads(shown.stdout)["status"]) == (4, "incomplete")
    assert json.loads(shown.stdout)["pairs"]["judged"] > 0
    arena.server.reply = by_quality
    result = arena.resume()
    assert (result.status, len(arena.calls(result.batch, "pair"))) == ("trusted", 60)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a.judge.update(api_key_env="UNSET_KEY"), "line 7: .*UNSET_KEY is not set"),
        (lambda a: a.judge.update(modle="m"), r"line 7: .*modle"),
        (lambda a: a.judge.update(prompt="{{ task }}"), "line 7: .*leaves out `output_a`"),
        (lambda a: a.field({"alone": 1}), r"line \d+: .*at least two"),
        (lambda a: a.anchors.clear(), r"anchors\.yaml.*no anchors"),
        (
            lambda a: a.settings["candidates"].append({"name": "x", "command": ["no-such-agent"]}),
            r"line \d+: .*no executable `no-such-agent`",
        ),
    ],
)
def test_bad_input_is_refused_before_ray_starts(files, spoil, message):
    spoil(files)
    python, *arguments = files.command("run", str(files.file))
    done = subprocess.run([python, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(f"error: .*{message}", done.stderr, re.DOTALL)
    assert not re.search(r"Traceback|\| +ray$", done.stderr, re.MULTILINE)
    assert not files.store.exists()


def test_dry_run_shows_calls_tokens_and_cost_and_calls_nobody(files):
    files.judge["price"] = {"input": 2, "output": 10}
    done = files.cli("run", "--dry-run")
    assert re.match(r"The batch would make \d+ judge calls, for about \$0\.\d+", done.stdout)
    assert re.search(r"pairs, in both orders +60 +[\d,]+ +12,000 +\$", done.stdout)
    assert (done.returncode, files.server.requests, files.store.exists()) == (0, [], False)


def test_init_writes_a_tournament_that_passes_its_dry_run_and_overwrites_nothing(tmp_path):
    def command(*arguments):
        line = [sys.executable, "-m", "pairwise", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    assert command("init").returncode == 0
    assert json.loads(command("run", "--dry-run", "--json").stdout)["candidates"] == 3
    (tmp_path / "tournament.yaml").write_text("mine")
    assert command("init").returncode == 2
    assert (tmp_path / "tournament.yaml").read_text() == "mine"
