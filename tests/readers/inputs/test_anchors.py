from datetime import date

import pytest

from pairwise.readers.inputs.anchors import BUNDLED, read_anchors
from tests.readers.projects import ANCHOR, refusal, write
from tests.shared_data import shared_data


def typed(folder, **changes):
    lines = "".join(f"    {key}: {value}\n" for key, value in (ANCHOR | changes).items())
    write(folder / "a.yaml", "judgeAnchors:\n  -\n" + lines)
    [anchor] = read_anchors("a.yaml", folder)
    return anchor


@pytest.mark.parametrize(
    "answer", ["No", "007", "1.10", "2026-01-02", "2026-13-45", "null", "0x1F", "12:30", "1e3", "="]
)
def test_an_answer_stays_the_text_that_was_typed(tmp_path, answer):
    assert typed(tmp_path, candidateA=answer).candidate_a == answer


@pytest.mark.parametrize(("spelling", "winner"), [("a", "A"), ("' b '", "B"), ("TIE", "tie")])
def test_a_winner_may_be_in_any_case(tmp_path, spelling, winner):
    assert typed(tmp_path, expectedWinner=spelling).expected_winner == winner


@pytest.mark.parametrize(
    "spelling", ["2026/3/25", "25.03.2026", "3/25/2026", "March 25th, 2026", "2026-03-25 10:30:00"]
)
def test_a_date_with_one_reading_is_read(tmp_path, spelling):
    assert typed(tmp_path, added=spelling).added == date(2026, 3, 25)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"expectedWinner": "C"}, "line 7: `expectedWinner` must be 'A', 'B' or 'tie'"),
        ({"added": "1/2/2027"}, "could be 2027-01-02 or 2027-02-01"),
        ({"critcal": "true"}, "Did you mean `critical`?"),
        ({"candidateA": "[1, 2]"}, "line 5: `candidateA` must be text"),
        ({"candidateA": ""}, "`candidateA` is missing"),
        ({"candidateA": "y"}, "both answers are the same"),
    ],
)
def test_a_faulty_anchor_is_refused(tmp_path, changes, words):
    assert words in refusal(typed, tmp_path, **changes)


def test_a_table_gives_the_same_anchors_as_yaml(tmp_path):
    table = "ID;Task;Candidate A;Candidate B;Expected winner;Critical\na;Q;x;y; a ;YES\n"
    write(tmp_path / "a.csv", table)
    assert read_anchors("a.csv", tmp_path) == (typed(tmp_path, critical="true"),)


def test_a_mistyped_column_is_refused(tmp_path):
    write(tmp_path / "a.jsonl", [ANCHOR | {"critcal": True}])
    assert "did you mean `critical`" in refusal(read_anchors, "a.jsonl", tmp_path)


def test_an_id_may_not_repeat_across_files(tmp_path):
    typed(tmp_path)
    write(tmp_path / "b.jsonl", [ANCHOR])
    message = refusal(read_anchors, ["a.yaml", "b.jsonl"], tmp_path)
    assert "b.jsonl, line 1" in message
    assert "a.yaml, line 3" in message


@pytest.mark.parametrize("text", ["", "judgeAnchors:", "judgeAnchors: []"])
def test_a_file_without_anchors_is_refused(tmp_path, text):
    write(tmp_path / "a.yaml", text)
    assert "has no anchors" in refusal(read_anchors, "a.yaml", tmp_path)


def test_bundled_sets_load_by_name_and_together(tmp_path):
    assert len(read_anchors(BUNDLED, tmp_path)) >= 120


def test_llmbar_loads_as_it_is():
    folder = shared_data("llmbar")
    anchors = read_anchors([str(path) for path in folder.rglob("dataset.json")], folder)
    assert len(anchors) == 419
    assert {anchor.expected_winner for anchor in anchors} == {"A", "B"}


def test_llmbar_label_one_means_the_first_output(tmp_path):
    write(tmp_path / "a.json", [{"input": "Q", "output_1": "x", "output_2": "y", "label": 1}])
    [anchor] = read_anchors("a.json", tmp_path)
    assert (anchor.candidate_a, anchor.expected_winner) == ("x", "A")


def test_outputs_of_an_anchor_in_a_table_may_differ_in_their_diffs_alone(tmp_path):
    (tmp_path / "a.csv").write_text("task,a,b,diffA,diffB,winner\nFix,Done,Done,+right,+wrong,A\n")
    [anchor] = read_anchors("a.csv", tmp_path)
    assert (anchor.pair.a.diff, anchor.pair.b.diff) == ("+right", "+wrong")
