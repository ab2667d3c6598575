import json

import pytest

from pairwise.errors import InputError
from pairwise.readers.inputs.labels import read_golden_outputs, read_golden_pairs, read_labels
from tests.shared_data import shared_data


@pytest.fixture
def file(tmp_path):
    def write(text, name="labels.csv"):
        path = tmp_path / name
        path.write_text(text)
        return path

    return write


def test_labels_are_read_as_people_spell_them(file):
    rows = read_labels(file("Our labels\n\nHuman;Judge\nPASS; yes\n;\nFailed;0\nN/A;true\n1;\n"))
    assert [(row.human.get("human"), row.judge) for row in rows] == [
        ("pass", "pass"),
        ("fail", "fail"),
        (None, "pass"),
        ("pass", None),
    ]


def test_each_rater_has_a_column_and_notes_are_not_labels(file):
    (row,) = read_labels(
        file("id,Human 1,human_kim,human_notes,judge,reason,critical\nq,a,,hmm,Draw,Same,yes\n")
    )
    assert (row.id, row.human, row.judge) == ("q", {"human_1": "A"}, "tie")
    assert (row.reasons, row.critical) == (("Same",), True)


@pytest.mark.parametrize("human", [["A", None, "B"], {"1": "A", "3": "B"}])
def test_json_may_hold_all_raters_in_one_field(file, human):
    (row,) = read_labels(file(json.dumps({"human": human, "judge": "A"}), "labels.jsonl"))
    assert row.human == {"human_1": "A", "human_3": "B"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("human,judge\npass,pass\nmaybe,pass\n", 'line 3: `human` has the unknown label "maybe"'),
        ("human,judge\n1,2\n", 'line 2: `judge` has the unknown label "2"'),
        ("id,human,judge\nx,A,A\nx,B,B\n", 'line 3: the id "x" is a duplicate of .*line 2'),
        ("human,judge\nA,A\nB,pass\n", 'line 3: the label "pass" is among A/B/tie'),
        ("human,judge,critical\nA,A,very\n", 'line 2: `critical` is "very"'),
        ("human,judge,critcal\nA,B,yes\n", "did you mean `critical`"),
        ("person,judge\nA,A\n", "no column for `human`"),
        ("human,model\nA,A\n", "no labels in a column `judge`"),
        ("human,judge\n", "no human labels"),
    ],
)
def test_bad_label_file_is_refused_by_row(file, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(file(text))


def test_several_bad_rows_are_named_at_once(file):
    with pytest.raises(InputError, match=r"(?s)line 2.*line 4"):
        read_labels(file("human,judge\nx,A\nA,A\nA,y?\n"))


def test_llmbar_reads_as_a_golden_set_of_pairs():
    path = shared_data("llmbar/Natural/dataset.json")
    assert [(row.pair.b.text, row.human) for row in read_golden_pairs(path)] == [
        (row["output_2"], {"label": "AB"[row["label"] - 1]}) for row in json.loads(path.read_text())
    ]


def test_golden_pairs_may_be_written_like_anchors(file):
    text = "judgeAnchors:\n- {id: x, task: t, candidateA: a, candidateB: b, expectedWinner: B}"
    (row,) = read_golden_pairs(file(text, "golden.yaml"))
    assert (row.id, row.human, row.pair.a.text) == ("x", {"human": "B"}, "a")


def test_golden_outputs_keep_their_text_and_skip_rows_not_yet_labelled(file):
    (row,) = read_golden_outputs(file("id,prompt,output,label\n1,Sum,  4,pass\n2,Sum,5,\n"))
    assert (row.task, row.output, row.human) == ("Sum", "  4", {"label": "pass"})


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_golden_outputs, "task,output,human\nt,o,A\n", 'line 2: the label "A" does not fit'),
        (read_golden_outputs, "task,output,human\n,o,pass\n", "line 2 has no task"),
        (read_golden_outputs, "task,human\nt,pass\n", "no column for `output`"),
        (read_golden_pairs, "task,a,b,human\nt,x,y,pass\n", "line 2: .*unknown label"),
        (read_golden_pairs, "id,task,a,b,human\n1,t,x,y,A\n1,u,x,y,B\n", "line 3: .*duplicate"),
    ],
)
def test_bad_golden_set_is_refused_by_row(file, read, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))
