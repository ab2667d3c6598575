"""The walk-through, with a judge that knows the anchors."""

from pairwise.readers.inputs.anchors import read_anchors
from tests.judge_server import knowing
from tests.manual import ROOT, Manual


def test_the_walk_through_fails_the_hasty_agent_and_passes_the_mended_one(tmp_path, server):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    anchors = read_anchors("starter", tmp_path)
    right = [a.candidate_a if a.expected_winner == "A" else a.candidate_b for a in anchors]
    server.reply = knowing(right)
    with Manual("docs/guides/compare-agents.md", tmp_path, server) as manual:
        manual.follow()
    assert "faster" in (tmp_path / "fixer/report.html").read_text()
