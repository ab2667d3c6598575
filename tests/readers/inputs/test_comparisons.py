import gzip
import json

import polars as pl
import pytest

from pairwise.errors import InputError
from pairwise.readers.inputs.comparisons import Request, read_comparisons, take_comparisons

REQUEST = Request(task_column=None, by=None, counts=["length"])


def read(tmp_path, text, name="votes.csv", request=REQUEST):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return read_comparisons(path, request, pl.Categorical())


def scores(comparisons):
    return comparisons.frame["score"].to_list()


def test_arenas_labels_are_read_in_every_spelling(tmp_path):
    labels = ["model_a", "Model B", "tie", "tie (bothbad)", "both_bad", "TIE"]
    text = "\n".join(json.dumps({"model_a": "x", "model_b": "y", "winner": w}) for w in labels)
    assert scores(read(tmp_path, text, "battles.jsonl.gz")) == [1, 0, 0.5, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("x,y,x\nx,y,y\ny,x,x\nx,y,draw", [1, 0, 0, 0.5]),
        ("B,A,A\nC,A,C", [0, 1]),
        ("B,A,A\nC,D,A", [1, 1]),
        ("right,left,left", [1]),
    ],
)
def test_a_winner_may_be_a_side_or_a_name(tmp_path, rows, expected):
    assert scores(read(tmp_path, "left,right,winner\n" + rows)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,winner\nx,y,left\nx,y,maybe", 'votes.csv, line 3: `winner` is "maybe"'),
        ("left,right,winner\nx,y,left\nx,z,y", 'line 3: `winner` is "y"'),
        ("left,right,winner\nx,y,left\n\nx,y,", "line 4: `winner` is blank"),
        ("left,right,winner\nx,y,", "line 2: `winner` is blank"),
        ("left,right,winner\nx,,left", "line 2: `right` is blank"),
        ("left,right,winner\nA,B,A\nB,A,A", "line 3: .* could mean a side or the candidate"),
        ("left,right,score\nx,y,0.5\nx,y,7", 'line 3: `score` is "7"'),
        ("left,right,score\nx,y,0.5\nx,y,", "line 3: `score` is blank"),
        ("generator_1,generator_2,preference\nx,y,0.4", 'line 2: `preference` is "0.4"'),
        ("left,right,winner,left_length,right_length\nx,y,left,3,-1", '`right_length` is "-1"'),
        ("left,right,winner\n", "has no comparisons"),
        ("name,points\nx,3", "its columns are name, points"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_alpaca_eval_failures_are_left_out_and_its_legacy_tie_is_a_tie(tmp_path):
    rows = [
        {"instruction": f"q{i}", "generator_1": "base", "generator_2": "new", "preference": value}
        for i, value in enumerate([1, 2, 1.5, 0, 1.75, None])
    ]
    found = read(tmp_path, json.dumps(rows), "annotations.json")
    assert (scores(found), found.failed, found.task_column) == (
        [1, 0, 0.5, 0.5, 0.25],
        1,
        "instruction",
    )


def test_the_task_column_is_found_or_chosen(tmp_path):
    text = "Left;Right;Winner;Prompt;Question ID;User\nx;y;left;hi;7;ann"
    assert read(tmp_path, text).task_column == "question_id"
    assert read(tmp_path, text, request=Request("USER", None, [])).frame["task"].to_list() == [
        "ann"
    ]
    with pytest.raises(InputError, match="no column `nope`"):
        read(tmp_path, text, request=Request("nope", None, []))


def test_a_whole_number_is_the_same_task_with_or_without_a_point(tmp_path):
    found = read(tmp_path, "task_id,left,right,winner\n7,x,y,tie\n7.0,x,y,tie\nv1.0,x,y,tie")
    assert found.frame["task"].to_list() == ["7", "7", "v1.0"]


def test_only_the_assistants_turns_of_a_conversation_are_its_output(tmp_path):
    def chat(reply):
        return [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": reply}]

    row = {"model_a": "x", "model_b": "y", "winner": "tie"}
    row |= {"conversation_a": chat("Hi"), "conversation_b": chat("Hey")}
    frame = read(tmp_path, json.dumps(row), "battles.jsonl").frame
    assert frame.select("left_output", "right_output").row(0) == ("Hi", "Hey")


def test_a_frame_is_tidied_as_a_file_is():
    table = pl.DataFrame({"Left": [" x", "x", "x "], "Right": ["y", "y", "x"], "winner": "Left "})
    found = take_comparisons(table, REQUEST, pl.Categorical())
    assert (found.frame.rows(), found.against_itself) == ([("x", "y", 1.0)] * 2, 1)
