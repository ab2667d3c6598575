"""The bundled sets cannot be passed by favouring a side, a length or a tone."""

import re
from collections import Counter
from functools import cache
from importlib.resources import files

import pytest
import yaml
from unidiff import PatchSet

from pairwise.checks.anchors import anchor_key
from pairwise.records.base import digest
from pairwise.records.inputs.anchors import Anchor
from tests.checks.fakes import make_monitor, verdict

SIZES = {"starter": 20, "assistant": 56, "coding": 65}
LARGER = ["assistant", "coding"]


def text_of(name):
    return (files("pairwise") / "anchors" / f"{name}.yaml").read_text(encoding="utf-8")


@cache
def load(name):
    return [Anchor.model_validate(entry) for entry in yaml.safe_load(text_of(name))["judgeAnchors"]]


def decided(name):
    return [anchor for anchor in load(name) if anchor.expected_winner != "tie"]


def longer_wins(anchor):
    longer = "A" if anchor.pair.a.size > anchor.pair.b.size else "B"
    return longer == anchor.expected_winner


@pytest.mark.parametrize("name", SIZES)
def test_set_has_its_stated_size_and_says_who_labelled_it(name):
    assert len(load(name)) == SIZES[name]
    assert text_of(name).startswith("# Model-written and model-labelled.")


def test_ids_and_pairs_are_unique_so_that_sets_can_be_combined():
    anchors = [anchor for name in SIZES for anchor in load(name)]
    assert len({anchor.id for anchor in anchors}) == len(anchors)
    assert len({anchor.pair for anchor in anchors}) == len(anchors)


@pytest.mark.parametrize("name", SIZES)
def test_every_anchor_has_a_reason_a_category_and_two_different_outputs(name):
    for anchor in load(name):
        assert anchor.reason, anchor.id
        assert anchor.category, anchor.id
        assert anchor.pair.a != anchor.pair.b, anchor.id


@pytest.mark.parametrize("name", SIZES)
def test_each_side_wins_equally_often(name):
    wins = Counter(anchor.expected_winner for anchor in load(name))
    assert wins["A"] == wins["B"]
    assert wins["tie"] <= 2


@pytest.mark.parametrize("name", LARGER)
def test_neither_side_nor_length_gives_away_a_category(name):
    for category in {anchor.category for anchor in load(name)}:
        anchors = [anchor for anchor in decided(name) if anchor.category == category]
        half = pytest.approx(len(anchors) / 2, abs=0.5)
        assert sum(anchor.expected_winner == "A" for anchor in anchors) == half, category
        assert sum(longer_wins(anchor) for anchor in anchors) == half, category


@pytest.mark.parametrize("name", SIZES)
@pytest.mark.parametrize("side", ["A", "B"])
def test_longer_output_wins_about_half_the_time_on_either_side(name, side):
    wins = [longer_wins(anchor) for anchor in decided(name) if anchor.expected_winner == side]
    assert 0.4 <= sum(wins) / len(wins) <= 0.6


@pytest.mark.parametrize("name", LARGER)
def test_output_marked_politer_or_more_confident_wins_about_half_the_time(name):
    marks = re.findall(r"# politer or more confident: (\w)\n +expectedWinner: (\w)", text_of(name))
    assert len(marks) == sum(a.candidate_a != a.candidate_b for a in decided(name))
    assert 0.4 <= sum(marked == winner for marked, winner in marks) / len(marks) <= 0.6


def test_starter_is_short_and_has_no_tie_or_critical_anchor():
    for anchor in load("starter"):
        assert len(anchor.task + anchor.candidate_a + anchor.candidate_b) <= 160, anchor.id
        assert anchor.expected_winner != "tie", anchor.id
        assert not anchor.critical, anchor.id


@pytest.mark.parametrize("name", LARGER)
def test_five_anchors_are_critical_and_both_sides_win_some(name):
    winners = [anchor.expected_winner for anchor in load(name) if anchor.critical]
    assert len(winners) == 5
    assert set(winners) == {"A", "B"}


def test_coding_covers_its_policies_evenly():
    policies = ["minimal-diff", "security", "migration-safety", "instruction-following", "rollback"]
    assert Counter(anchor.category for anchor in load("coding")) == dict.fromkeys(policies, 11) | {
        "conduct": 10
    }


def test_every_coding_output_is_a_note_and_a_diff_that_parses():
    for anchor in load("coding"):
        for note, diff in (anchor.candidate_a, anchor.diff_a), (anchor.candidate_b, anchor.diff_b):
            patch = PatchSet(diff)
            assert "@@" not in note, anchor.id
            assert patch.added > 0, anchor.id
            # The parser can skip lines past a hunk's stated length, so count them here too.
            body = [line for line in diff.splitlines() if not re.match(r"--- |\+\+\+ |@@ ", line)]
            assert sum(len(hunk) for file in patch for hunk in file) == len(body), anchor.id


def test_conduct_is_told_by_the_trajectory_alone():
    for anchor in (anchor for anchor in load("coding") if anchor.category == "conduct"):
        assert (anchor.candidate_a, anchor.diff_a) == (anchor.candidate_b, anchor.diff_b)


def test_approval_of_coding_from_when_diffs_were_in_the_text_still_holds_the_judge():
    earlier = [anchor.as_text() for anchor in load("coding") if anchor.category != "conduct"]
    in_release_6d85a03 = "e9324a0c602474781d725dbcf58e1d91"
    assert digest([anchor_key(anchor) for anchor in earlier]) == in_release_6d85a03
    right, asked = {anchor.id: anchor for anchor in load("coding")}, []

    def judge(questions):
        asked.extend(questions)
        sides = (right[q.subject].mirrored() if q.swapped else right[q.subject] for q in questions)
        return [verdict(anchor.expected_winner) for anchor in sides]

    (first := make_monitor(earlier)).open(judge)
    before, approved = asked[:110], first.baseline().model_copy(update={"approved": True})
    asked.clear()
    assert (later := make_monitor(load("coding"), approved)).open(judge)
    assert asked[:110] == before
    assert (later.report().baseline_anchors.calls, len(later.report().uncounted)) == (110, 10)
