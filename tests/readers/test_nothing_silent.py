"""No row is dropped, and no column is chosen, without a note or a refusal."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairwise
from pairwise.readers.formats.json_files import load_json
from pairwise.readers.inputs.labels import read_golden_outputs
from pairwise.readers.inputs.tasks import read_tasks
from pairwise.readers.notes import collecting_notes
from tests.readers.formats.test_tables import workbook
from tests.readers.projects import OUTPUTS, load, project, refusal, write


def tasks_in(folder, name, content=None):
    if content is not None:
        write(folder / name, content)
    with collecting_notes() as notes:
        return [task.prompt for task in read_tasks(name, folder).chosen.values()], " ".join(notes)


def warnings_of(ranking):
    return " ".join(warning.text for warning in ranking.warnings)


@pytest.mark.parametrize(
    "text",
    [
        "Ticket,Type,Body\n1,Bug,a\n2,Bug,b\n3,Question,c\n4,Bug,d\n",
        "Export\nTicket,Type,Body\n1,Bug,a\n\n3,Question,c\n4,Bug,d\n",
        ",Type,Body\n0,Bug,a\n1,Question,Reference\n2,Bug,d\n",
        'Ticket,Body\n1,"Hello\n\nQuestion\nmore"\n',
        "Body\nHello\nQuestion\nmore\n",
    ],
)
def test_a_cell_that_reads_like_a_column_name_does_not_make_its_row_the_header(tmp_path, text):
    message = refusal(tasks_in, tmp_path, "t.csv", text)
    assert "no column for `prompt`" in message
    assert "body" in message


def test_a_sheet_keeps_its_header_above_a_cell_that_reads_like_one(tmp_path):
    workbook(tmp_path / "t.xlsx", data=[["Type", "Body"], ["Question", "a"], ["Bug", "b"]])
    assert "it has type, body" in refusal(tasks_in, tmp_path, "t.xlsx")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Our tasks\nid,prompt\n1,a\n2,b\n", ""),
        ('id,prompt\n1,a\n\ufeff"id","prompt"\n2,b\n', ""),
        ("By,Ann\nid,prompt\n1,a\n2,b\n", "above the header on line 2 is not read (line 1)"),
        ("Our tasks\n\nprompt\na\nb\n", "above the header on line 3 is not read (line 1)"),
        ("prompt,tags\na,x\nb\n", "fewer cells than the header, so the rest are read as blank"),
        ("prompt,tags\na,Billing\nb,billing\n", '"Billing" and "billing" are spelled almost'),
    ],
)
def test_all_but_a_plain_title_is_noted(tmp_path, text, note):
    prompts, notes = tasks_in(tmp_path, "t.csv", text)
    assert prompts == ["a", "b"]
    assert note in notes
    assert bool(note) == bool(notes)


def test_a_sheet_that_is_not_read_is_named(tmp_path):
    workbook(tmp_path / "t.xlsx", May=[["prompt"], ["a"]], June=[["id", "prompt"], [1, "b"]])
    assert tasks_in(tmp_path, "t.xlsx") == (
        ["b"],
        't.xlsx: only the sheet "June" is read, not May.',
    )


def test_half_an_emoji_is_replaced_and_noted(tmp_path):
    inputs = load(tmp_path, output_rows=[OUTPUTS[0], {"task_id": "t2", "output": "😀 \ud83d"}])
    assert inputs.outputs["v1"][1].text == "😀 \ufffd"
    (note,) = inputs.notes
    assert note.startswith("v1.jsonl: half of a character")
    assert note.endswith("U+FFFD (line 2).")


def test_half_an_emoji_does_not_cost_a_log_its_record(tmp_path):
    log = write(tmp_path / "chat.jsonl", [{"prompt": "Hi \ud83d", "response": "Hello"}])
    result = pairwise.sample(log, rate=1, out=tmp_path / "out")
    assert (result.drawn, result.skipped) == (1, ())
    assert "U+FFFD" in result.notes[0]


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "é"])).map("".join))
def test_only_surrogates_without_a_partner_are_replaced(text):
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert load_json(json.dumps(text)) == whole


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"output": "<think>Hm</think>2"}, "1 output with reasoning before the answer"),
        ({"output": "#NAME?"}, "1 output with a spreadsheet's error"),
        ({"messages": [{"from": "gpt", "value": "2"}]}, "no message whose `role` is `assistant`"),
        ({"output": "2", "question": "Two?", "input": ""}, "from `question`, not `input`"),
    ],
)
def test_an_output_that_is_probably_not_the_answer_is_noted(tmp_path, fields, note):
    assert note in " ".join(load(tmp_path, output_rows=[OUTPUTS[0], {"id": "t2", **fields}]).notes)


def test_the_assistant_is_found_in_any_letter_case(tmp_path):
    row = {"id": "t2", "messages": [{"role": "Assistant", "content": "2"}]}
    assert load(tmp_path, output_rows=[OUTPUTS[0], row]).outputs["v1"][1].text == "2"


def test_a_point_that_could_mark_thousands_is_refused(tmp_path):
    rows = [row | {"latency_ms": "1.222"} for row in OUTPUTS]
    votes = write(tmp_path / "v.csv", "left;right;winner;left_length;right_length\nx;y;x;1.222;9")
    assert "could mark thousands" in refusal(load, tmp_path, output_rows=rows)
    assert "could mark thousands" in refusal(load, tmp_path, budget={"max_calls": "1.000"})
    assert "could mark thousands" in refusal(pairwise.rank, votes)


def test_a_table_in_place_of_a_tournament_or_a_path_is_named_as_such(tmp_path):
    workbook(tmp_path / "sheet.xlsx", data=[["prompt"], ["a"]])
    assert "is a table, but a tournament" in refusal(pairwise.dry_run, tmp_path / "sheet.xlsx")
    assert "Excel" not in refusal(pairwise.dry_run, write(project(tmp_path), b"name: \xe9"))
    frame = pl.DataFrame({"prompt": ["a"]})
    for call in pairwise.agreement, pairwise.calibrate, pairwise.import_results:
        assert "got a DataFrame" in refusal(call, frame)
    assert "got a DataFrame" in refusal(pairwise.sample, frame, rate=1)


def labels(folder, header, extra="yes"):
    rows = [f"pass,{extra},pass"] * 3 + [f"fail,{extra},fail"] * 2 + [f"fail,{extra},pass"]
    return write(folder / "labels.csv", "\n".join([f"{header},judge", *rows]))


def test_a_column_about_the_labels_is_no_rater_and_the_columns_are_named(tmp_path):
    result = pairwise.agreement(labels(tmp_path, "human,human_confident"))
    assert (result.rows, result.lenient, result.raters) == (6, 1, 1)
    assert set(result.notes) == {
        "labels.csv: `human_confident` is not read as a rater's labels.",
        "labels.csv: the judge's labels are read from `judge`.",
        "labels.csv: the human labels are read from `human`.",
    }


@pytest.mark.parametrize(
    ("rater", "other", "cell"),
    [
        ("human", "human_sure", "pass"),
        ("rater_1", "rater_1_sure", "pass"),
        ("human_kim", "human_checked", "yes"),
    ],
)
def test_a_column_that_may_be_a_rater_is_refused_until_raters_are_named(
    tmp_path, rater, other, cell
):
    path = labels(tmp_path, f"{rater},{other}", cell)
    assert f"`{other}`" in refusal(pairwise.agreement, path)
    result = pairwise.agreement(path, columns={"human": rater})
    assert (result.rows, result.lenient, result.raters) == (6, 1, 1)


def test_golden_rows_without_a_label_are_counted(tmp_path):
    path = write(tmp_path / "g.csv", "task,output,human\nt,o,pass\n" + "t,o,\n" * 5)
    with collecting_notes() as notes:
        assert len(read_golden_outputs(path)) == 1
    assert "without a human label is left out (line 3, line 4, line 5, ... 5 in all)" in "".join(
        notes
    )


ONE_HOT = "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"


@pytest.mark.parametrize(
    "text",
    [
        ONE_HOT + "x,y,1,0,0\ny,x,0,1,0\nx,y,0,1,0\nx,y,0,0,1",
        ONE_HOT + "x,y,TRUE,,\ny,x,0.0,1.0,0.0\nx,y,no,yes,no\nx,y,,,1",
        "Chosen Model,Rejected Model\n" + "x,y\n" * 5 + "y,x\n" * 3,
        "loser,winner\n" + "y,x\n" * 5 + "x,y\n" * 3,
    ],
)
def test_one_hot_and_winner_first_votes_are_ranked(tmp_path, text):
    (pair,) = pairwise.rank(write(tmp_path / "v.csv", text)).head_to_head
    assert (pair.candidate, pair.rate) == ("x", 0.625)


@pytest.mark.parametrize("marks", ["0,0,0", "1,1,0", "1,0,1"])
def test_one_hot_votes_need_exactly_one_mark(tmp_path, marks):
    path = write(tmp_path / "v.csv", f"{ONE_HOT}x,y,1,0,0\nx,y,{marks}")
    assert "line 3: not exactly one" in refusal(pairwise.rank, path)


def test_formatting_is_not_said_to_be_held_equal_without_its_counts():
    frame = pl.DataFrame({"left": "x", "right": "y", "winner": ["x", "y", "x"]})
    frame = frame.with_columns(left_length=pl.Series([5, 9, None]), right_length=7)
    assert "--control length" in refusal(pairwise.rank, frame, control="style")
    some = pairwise.rank(frame.with_columns(left_bold=1, right_bold=0), control="style")
    assert "no counts of headers, list_items" in warnings_of(some)
    assert "no length in 1 row" in warnings_of(some)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("left,right,winner\nAlpha,y,left\nALPHA,y,right", "spelled almost alike"),
        ("left,right,winner\nAlpha,y,left\nAlpha\u200b,y,right", "spelled almost alike"),
        ("left,right,winner,score\nx,y,left,0", "from left, right, winner, not from score"),
        ("left,right,winner,count\nx,y,left,40", "`count` is not read: each row counts once"),
        ("By,Ann,May\nleft,right,winner\nx,y,left", "above the header on line 2"),
    ],
)
def test_a_ranking_warns_of_what_reading_decided(tmp_path, text, warning):
    assert warning in warnings_of(pairwise.rank(write(tmp_path / "v.csv", text)))
