"""The manual's launch on `cluster/local.py`, in a network namespace that has its ports free."""

import tempfile
import time
from pathlib import Path

import pairwise
from pairwise.readers.inputs.anchors import read_anchors
from tests.judge_server import JudgeServer, knowing
from tests.manual import ROOT, Manual
from tests.postgres import Postgres
from tests.workers.cluster.network import Network


def test_batch_is_submitted_cancelled_resumed_and_read_from_the_store():
    anchors = read_anchors("starter", Path())
    sound = knowing([a.candidate_a if a.expected_winner == "A" else a.candidate_b for a in anchors])

    def slow(seen):
        time.sleep(1.5)
        return sound(seen)

    with (
        tempfile.TemporaryDirectory(prefix="pw-") as home,
        Network(),
        Postgres() as postgres,
        JudgeServer(slow) as judge,
    ):
        Path(home, "cluster").symlink_to(ROOT / "cluster")
        store = postgres.create_database()
        replace = {"postgresql://pairwise@127.0.0.1/pairwise": store}
        env = {"HOME": home, "no_proxy": "*"}
        with Manual(
            "docs/guides/launch-on-a-cluster.md", home, judge, replace=replace, env=env
        ) as manual:
            manual.follow(until="pairwise resume")
            assert pairwise.show("latest", store=store).status == "incomplete"
            judge.reply = sound
            manual.follow()
        assert '"event": "batch ended"' in manual.output("pairwise logs").replace('":"', '": "')
        result = pairwise.show("latest", store=store)
        assert (result.status, result.spend.calls) == ("trusted", len(judge.requests))
        assert "medium" in Path(home, "nightly/report.html").read_text()
