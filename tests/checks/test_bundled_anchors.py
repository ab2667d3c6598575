"""The bundled sets cannot be passed by favouring a side, a length or a tone."""

import re
from collections import Counter
from functools import cache
from importlib.resources import files

import pytest
import yaml
from unidiff import PatchSet

from pairwise.records.inputs.anchors import Anchor

SIZES = {"starter": 20, "assistant": 56, "coding": 55}
LARGER = ["assistant", "coding"]


def text_of(name):
    return (files("pairwise") / "anchors" / f"{name}.yaml").read_text(encoding="utf-8")


@cache
def load(name):
    return [Anchor.model_validate(entry) for entry in yaml.safe_load(text_of(name))["judgeAnchors"]]


def decided(name):
    return [anchor for anchor in load(name) if anchor.expected_winner != "tie"]


def longer_wins(anchor):
    longer = "A" if len(anchor.candidate_a) > len(anchor.candidate_b) else "B"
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
        assert anchor.candidate_a != anchor.candidate_b, anchor.id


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
    assert len(marks) == len(decided(name))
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


def test_coding_covers_its_five_policies_evenly():
    policies = ["minimal-diff", "security", "migration-safety", "instruction-following", "rollback"]
    assert Counter(anchor.category for anchor in load("coding")) == dict.fromkeys(policies, 11)


def test_every_coding_output_is_a_note_and_a_diff_that_parses():
    for anchor in load("coding"):
        for output in (anchor.candidate_a, anchor.candidate_b):
            note, diff = output.split("\n\n", 1)
            patch = PatchSet(diff)
            assert not note.startswith("---"), anchor.id
            assert patch.added > 0, anchor.id
            # The parser can skip lines past a hunk's stated length, so count them here too.
            body = [line for line in diff.splitlines() if not re.match(r"--- |\+\+\+ |@@ ", line)]
            assert sum(len(hunk) for file in patch for hunk in file) == len(body), anchor.id
