"""`rank` with people's votes in a column."""

import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import pairwise
from pairwise.cli.app import app


def votes(human, rows=300, **columns):
    """The judge prefers v2 in nine rows of ten. `human` fills the first rows."""
    winner = ["left" if row % 10 == 9 else "right" for row in range(rows)]
    table = {"task_id": range(rows), "left": "v1", "right": "v2", "winner": winner}
    return pl.DataFrame(table | {"human": [*human, *[None] * (rows - len(human))]} | columns)


def rank(frame, **options):
    return pairwise.rank(frame, human_column="human", **options)


def test_people_confirm_the_leader_and_the_judges_ranking_stays():
    frame = votes(["right", "v2", " B ", "tie"] * 10)
    ranking, plain = rank(frame), pairwise.rank(frame)
    assert (ranking.people.verdict, ranking.people.labels) == ("confirmed", 40)
    assert ranking.people.summary == "People confirm that v2 beats v1 (40 random labels)."
    assert plain.people is None
    assert ranking.model_copy(update={"people": None}) == plain


def test_refuted_leader_is_not_the_headline(tmp_path):
    votes(["left"] * 40).write_csv(path := tmp_path / "votes.csv")
    command = ["rank", str(path), "--human-column", "Human"]
    shown = CliRunner().invoke(app, command).output
    assert shown.startswith("People refute the judge's finding that v2 beats v1")
    assert shown.index("As people would rank") < shown.index("refuted by people")
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).output)
    assert found["summary"] == found["people"]["summary"]
    assert not found["leader"]["separated"]
    assert [line["candidate"] for line in found["people"]["ranking"]] == ["v1", "v2"]
    assert found["people"]["agreement"] == 0.1


def test_undecided_votes_that_lean_against_the_judge_say_so():
    against, with_it = (rank(votes([a, a, b] * 4)) for a, b in (("v1", "v2"), ("v2", "v1")))
    assert against.people.verdict == with_it.people.verdict == "undecided"
    assert "So far they put v1 above v2." in against.people.summary
    assert "So far" not in with_it.people.summary


def test_unknown_vote_is_refused_by_its_row(tmp_path):
    votes(["left", None, " ", "maybe"]).write_csv(path := tmp_path / "votes.csv")
    with pytest.raises(pairwise.InputError, match=r'votes.csv, line 5: `human` is "maybe"'):
        rank(path)


def test_judges_own_column_is_no_human_column():
    with pytest.raises(pairwise.InputError, match="already read"):
        pairwise.rank(votes([]), human_column="winner")


def test_too_few_votes_are_undecided_and_give_no_interval():
    people = rank(votes(["right"] * 3)).people
    assert people.verdict == "undecided"
    assert f"About {people.more_labels} more would likely settle it." in people.summary
    assert [line.low for line in people.ranking] == [None, None]
    assert "Too few labels" in people.notes[0]


def test_candidate_without_a_vote_leaves_the_lead_undecided():
    people = rank(votes(["right"] * 60, left=["v1"] * 150 + ["v0"] * 150)).people
    assert people.verdict == "undecided"
    assert "no label is on a pair with v0" in people.summary
    assert people.table.filter(candidate="v0")["low"].to_list() == [None]


@pytest.mark.parametrize("blank", [None, "", float("nan")])
def test_column_without_a_vote_says_so(blank):
    ranking = rank(votes([]).with_columns(human=pl.lit(blank)))
    assert ranking.people is None
    assert any("has no vote" in caveat.text for caveat in ranking.warnings)


def test_votes_beside_scores_may_be_scores():
    frame = votes([0.0] * 30).drop("winner").with_columns(score=0.25)
    assert rank(frame).people.verdict == "confirmed"


def test_ranking_with_a_control_is_tested_without_it():
    longer = np.arange(300) % 10 < 8
    lengths = {"left_length": 100, "right_length": np.where(longer, 200, 50)}
    frame = votes(["right"] * 40, **lengths, winner=np.where(longer, "right", "left"))
    assert rank(frame, control="length").people == rank(frame).people
