from datetime import date

import pytest

from pairwise.checks.anchor_lint import lint_anchors
from pairwise.records.inputs.anchors import Anchor

TODAY = date(2026, 6, 1)


def anchor(n, winner=None, longer_wins=None, **more):
    winner = winner or "AB"[n % 2]
    longer_wins = n % 4 < 2 if longer_wins is None else longer_wins
    a, b = ("long answer", "short") if longer_wins == (winner == "A") else ("short", "long answer")
    return Anchor(
        id=str(n), task=f"Task {n}", candidate_a=a, candidate_b=b, expected_winner=winner, **more
    )


SOUND = [anchor(n) for n in range(20)]


def flaws(anchors):
    return [(flaw.kind, flaw.ids) for flaw in lint_anchors(anchors, min_accuracy=0.9, today=TODAY)]


def test_balanced_set_has_no_flaws():
    assert flaws(SOUND) == []


@pytest.mark.parametrize(("winner", "kind"), [("B", "duplicate"), ("A", "contradiction")])
def test_mirrored_copy_is_found(winner, kind):
    copy = Anchor(
        id="copy",
        task="task  0",
        candidate_a="short",
        candidate_b="long answer",
        expected_winner=winner,
    )
    assert flaws([*SOUND, copy]) == [(kind, ("0", "copy"))]


def test_set_that_one_side_or_length_gives_away_is_flagged():
    assert flaws([anchor(n, winner="A") for n in range(20)]) == [("one_sided", ())]
    assert flaws([anchor(n, longer_wins=True) for n in range(20)]) == [("length", ())]


def test_only_recent_anchors_go_stale():
    dated = [
        anchor(20, added=date(2020, 1, 1)),
        anchor(21, slice="recent", added=date(2026, 1, 1)),
        anchor(22, slice="recent", added=date(2026, 5, 1)),
    ]
    assert flaws(SOUND + dated) == [("stale", ("21",))]


def test_small_set_says_how_often_a_poor_judge_would_pass():
    (flaw,) = lint_anchors(SOUND[:4], min_accuracy=0.9, today=TODAY)
    assert flaw.kind == "too_small"
    assert f"passes {0.8**4:.0%}" in flaw.message
