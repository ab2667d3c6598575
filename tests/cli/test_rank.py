import json

import pytest
import typer
from typer.testing import CliRunner

from pairwise.cli.commands.rank import rank
from pairwise.cli.terminal.console import out
from tests.shared_data import shared_data


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr(out, "_width", 80)
    app = typer.Typer()
    app.command()(rank)

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    return run


def write_votes(tmp_path, name="v2", task_column="task_id"):
    lines = [f"{task_column},left,right,winner,topic,left_length,right_length"] + [
        f"t{i},v1,{name},{'left' if i % 4 == 0 else 'right'},{'xy'[i % 2]},{i % 7},3"
        for i in range(80)
    ]
    (tmp_path / "votes.csv").write_text("\n".join(lines))
    return tmp_path / "votes.csv"


def test_two_candidates_get_the_answer_in_the_first_line(command, tmp_path):
    printed = command(write_votes(tmp_path))
    assert printed.splitlines()[0] == "v2 beats v1: it wins 75% of 80 tasks (95% interval 64-83%)."
    assert "Task column: `task_id`" in printed


def test_a_file_without_tasks_says_what_that_means(command, tmp_path):
    assert "No task column was used" in command(write_votes(tmp_path, task_column="row"))


def test_json_is_one_document_with_the_ranking(command, tmp_path):
    document = json.loads(
        command(write_votes(tmp_path), "--json", "--control", "length", "--by", "topic")
    )
    assert [line["candidate"] for line in document["ranking"]] == ["v2", "v1"]
    assert {"candidate", "rank", "rating", "low", "high"} <= document["raw"][0].keys()
    assert list(document["by"]) == ["x", "y"]


def test_a_control_and_a_breakdown_are_shown_with_their_cautions(command, tmp_path):
    printed = command(write_votes(tmp_path), "--control", "length", "--by", "topic")
    assert "raw rating" in printed
    assert "more characters" in printed
    assert "Each row has its own 5% risk" in printed


def test_names_stay_text(command, tmp_path):
    printed = command(write_votes(tmp_path, name="[red]\x1b[2Jv2"), "--by", "topic")
    assert "\x1b" not in printed
    assert "[red]\\x1b[2Jv2" in printed


def test_59_candidates_fit_80_columns_with_nothing_cut(command):
    printed = command(shared_data("llmfao/crowd-comparisons.csv.gz"))
    rows = [line for line in printed.splitlines() if line[:2].strip().isdigit() and " to " in line]
    assert [int(row[:2]) for row in rows] == list(range(1, 60))
    assert max(map(len, rows)) <= 80
    assert "…" not in printed
