"""A table, a few arguments and no tournament file."""

import csv
import json
import re

import openpyxl
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import pairwise
from pairwise.cli.app import app
from pairwise.readers.inputs.sheet_tournament import read_sheet
from tests.judge_server import verdict
from tests.readers.projects import refusal

ROWS = [
    {
        "ID": f"q{n}",
        "Question": f"real task {n}; why, then?",
        "Category": "Billing, cards" if n % 2 else "Login",
        "Answer V1": f"old {n}, quality 4",
        "Answer V2": f"new {n}, quality {2 if n == 0 else 8}",
    }
    for n in range(8)
]
BOTH = ["Answer V1", "Answer V2"]


def write_csv(path, rows=ROWS, separator=",", title=()):
    with path.open("w", newline="", encoding="utf-8") as file:
        grid = [*title, list(rows[0]), *(row.values() for row in rows)]
        csv.writer(file, delimiter=separator).writerows(grid)
    return path


def write_xlsx(path, rows=ROWS):
    book = openpyxl.Workbook()
    for cells in [["Support answers, May"], [], list(rows[0]), *(list(r.values()) for r in rows)]:
        book.active.append(cells)
    book.save(path)
    return path


def read(table, candidates=BOTH, **settings):
    return read_sheet(table, {"candidates": candidates, "judge": "openai:m", **settings}).inputs


@pytest.fixture
def options(memory_arena, monkeypatch):
    monkeypatch.chdir(memory_arena.write().parent)
    return {"judge": memory_arena.judge, "anchors": "anchors.yaml"}


@pytest.fixture
def command(options, server):
    def run(sheet, *more):
        judge = "--judge", "openai:test-judge", "--base-url", server.url
        flags = "--candidates", "answer_v1,answer_v2", *judge, "--anchors", "anchors.yaml"
        done = CliRunner().invoke(app, ["run", str(sheet), *flags, *more], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    return run


def test_sheets_as_people_save_them_rank_as_a_clean_one_does(command, tmp_path):
    sheets = [
        write_csv(tmp_path / "clean.csv"),
        write_csv(tmp_path / "semicolons.csv", separator=";"),
        write_xlsx(tmp_path / "titled.xlsx"),
    ]
    runs = [command(sheet, "--json") for sheet in sheets]
    clean, *others = (json.loads(done.stdout)["ranking"] for done in runs)
    assert [(row["candidate"], row["wins"]) for row in clean] == [
        ("answer_v2", 7),
        ("answer_v1", 1),
    ]
    assert others == [clean, clean]
    said = "titled.xlsx: the question is read from `question`, the id from `id`, the tags from"
    assert said in runs[-1].stderr


def test_the_saved_file_is_the_same_tournament_and_a_second_run_reuses_the_first(command, tmp_path):
    sheet = write_csv(tmp_path / "support.csv")
    flags = "--rubric", "Prefer: short", "--max-calls", "500", "--save", "saved/support.yaml"
    first = json.loads(command(sheet, *flags, "--label", "shorter", "--json").stdout)
    assert first["label"] == "shorter"
    command(sheet, *flags, "--dry-run")
    again = pairwise.run("saved/support.yaml")
    assert (again.name, again.judge.version) == ("support", first["judge"]["version"])
    assert (again.pairs.reused, again.task_set) == (8, first["task_set"])
    rules = pairwise.api.results.settings(again.batch)
    assert (rules.incumbent, rules.budget.max_calls) == ("answer_v1", 500)
    assert rules.judge.rubric == "Prefer: short"


def test_saving_overwrites_nothing_and_takes_no_frame(options, tmp_path):
    sheet, kept = write_csv(tmp_path / "a.csv"), (tmp_path / "tournament.yaml").read_text()
    options |= {"candidates": BOTH, "save": "tournament.yaml"}
    assert "exists already" in refusal(pairwise.dry_run, sheet, **options)
    assert "cannot hold a frame" in refusal(pairwise.dry_run, ROWS, **options)
    assert (tmp_path / "tournament.yaml").read_text() == kept


@pytest.mark.parametrize(
    "table",
    [ROWS, pl.DataFrame(ROWS), pl.LazyFrame(ROWS), pd.DataFrame(ROWS).set_index("ID")],
    ids=["dicts", "polars", "lazy", "pandas"],
)
def test_a_frame_reads_as_its_file_does(table, tmp_path):
    inputs, saved = read(table), read(write_csv(tmp_path / "a.csv"))
    assert (inputs.tasks, inputs.outputs) == (saved.tasks, saved.outputs)
    assert (inputs.tasks[1].id, inputs.tasks[1].tags) == ("q1", ("Billing, cards",))


def test_only_a_candidates_own_column_reaches_its_outputs():
    row = {"question": "Why?", "reference": "A", "b": "B", "diff": "longer", "cost": "high"}
    inputs = read([row], ["reference", "b"])
    assert inputs.tasks[0].reference is None
    assert [(o.text, o.diff) for each in inputs.outputs.values() for o in each] == [
        ("A", None),
        ("B", None),
    ]


def test_columns_with_other_names_are_named_and_trials_are_kept_apart():
    rows = [{"Frage": "Wo?", "Soll": "Da", "trial": n, "a": f"a{n}", "b": "b"} for n in (1, 2)]
    inputs = read(rows, ["a", "b"], columns={"question": "Frage", "reference": "soll"})
    assert [(task.prompt, task.reference) for task in inputs.tasks] == [("Wo?", "Da")]
    assert [(o.trial, o.text) for o in inputs.outputs["a"]] == [(0, "a1"), (1, "a2")]


@pytest.mark.parametrize("blank", ["", " ", None, float("nan"), pd.NA])
def test_blank_cells_follow_missing_and_are_counted(blank):
    table = pd.DataFrame([ROWS[0] | {"Answer V2": blank}, *ROWS[1:]])
    assert "1 of 8 cells are blank (row 0)" in refusal(read, table)
    lost, skipped = (read(table, missing=rule) for rule in ("lose", "skip"))
    assert [bool(o.crash) for o in lost.outputs["Answer V2"]] == [True] + [False] * 7
    assert len(skipped.outputs["Answer V2"]) == 7
    assert all("1 of 8 cells are blank" in each.notes[0] for each in (lost, skipped))


@pytest.mark.parametrize(
    ("change", "settings", "said"),
    [
        ({}, {"candidates": ["Answer V1", "anser v2"]}, "mean `answer_v2`? Its columns are: id, q"),
        ({}, {"columns": {"tags": "categry"}}, "no column `categry`.\nDid you mean `category`?"),
        ({"Prompt": "Be kind"}, {}, "both `prompt` and `question` could be the question"),
        ({"query": "Why?"}, {}, "both `question` and `query` could be the question"),
        ({}, {"candidates": ["Answer V1"]}, "It has: id, question, category, answer_v1, answer_v2"),
        ({}, {"candidates": ["Question", "Answer V1"]}, "no column that is named like a question"),
        ({}, {"candidates": ["Answer V1", pl.Series([1])]}, "One of the candidates is a Series"),
        ({}, {"judge": "gpt"}, '"gpt" is not PROVIDER:MODEL'),
        ({}, {"judge": None}, "No judge is named"),
        ({}, {"label": "x" * 201}, "at most 200 characters"),
        ({}, {"budgit": {}}, "Did you mean `budget`?"),
        ({}, {"missing": "drop"}, "'error', 'lose' or 'skip'"),
        ({}, {"judge": "openai:m"}, "OPENAI_API_KEY"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(
    options, server, tmp_path, monkeypatch, change, settings, said
):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    sheet = write_csv(tmp_path / "a.csv", [row | change for row in ROWS], title=[["May"]])
    assert said in refusal(pairwise.run, sheet, **options | {"candidates": BOTH} | settings)
    assert not server.requests
    assert not (tmp_path / ".pairwise").exists()


def test_settings_for_a_table_are_refused_beside_a_tournament_file(files):
    assert "--max-cost) goes with a table" in refusal(pairwise.run, files.write(), max_cost=1)


def test_a_result_converts_to_frames_and_displays_with_or_without_its_store(
    options, tmp_path, monkeypatch
):
    names = {"<b>old": "Answer V1", "new": "Answer V2"}
    result = pairwise.run(ROWS, candidates=names, **options)
    monkeypatch.chdir(tmp_path.parent)
    assert result.to_pandas()["candidate"].tolist() == ["new", "<b>old"]
    assert result.to_polars("outcomes")["task_id"].sort().to_list() == [r["ID"] for r in ROWS]
    assert "Use ranking, rankings" in refusal(result.to_polars, "votes")
    page = result._repr_html_()
    answer = re.search(r'<p class="answer.*', page)[0]
    assert "&lt;b&gt;old" in answer
    assert "<b>old" not in page
    assert "real task 0" in page
    moved = result.model_copy(update={"batch": "elsewhere"})._repr_html_()
    assert answer in moved
    assert "real task 0" not in moved


def test_a_batch_without_a_ranking_gives_no_frame_of_one(options, server):
    server.reply = lambda seen: verdict("A")
    result = pairwise.run(ROWS, candidates=BOTH, **options)
    assert "is quarantined, so it publishes no ranking" in refusal(result.to_polars)
