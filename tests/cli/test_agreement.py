import json

import pytest
import typer
from typer.testing import CliRunner

from pairwise.cli.commands.agreement import agreement
from pairwise.errors import InputError

LABELS = "human,judge\n" + "pass,pass\n" * 80 + "fail,pass\n" * 8 + "fail,fail\n" * 12


@pytest.fixture
def run(tmp_path):
    def invoke(text, *options):
        app = typer.Typer()
        app.command()(agreement)
        (tmp_path / "labels.csv").write_text(text)
        arguments = [str(tmp_path / "labels.csv"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return invoke


def test_json_has_the_figures_and_the_verdict(run):
    result = json.loads(run(LABELS, "--json"))
    assert (result["agreement"], round(result["kappa"], 3)) == (0.92, 0.706)
    assert (result["lenient"], result["strict"], result["verdict"]) == (8, 0, "recalibrate")


def test_output_leads_with_the_verdict_under_the_given_limits(run):
    assert run(LABELS).startswith("Verdict: recalibrate\nThe judge passed 8 that people failed")
    assert run(LABELS, "--max-lenient", "8").startswith("Verdict: ship")
    with pytest.raises(InputError, match="from -1 to 1"):
        run(LABELS, "--min-kappa", "60")


def test_undefined_kappa_is_reported_as_undefined(run):
    assert "Cohen's kappa         undefined" in run("human,judge\npass,pass\n")
    assert json.loads(run("human,judge\npass,pass\n", "--json"))["kappa"] is None


def test_reasons_stay_text(run):
    shown = run('human,judge,reason\nA,B,"[red]\x1b[2J\nVerdict: ship"\n')
    assert "    [red]\\x1b[2J Verdict: ship\n" in shown
