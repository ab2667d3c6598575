import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from pairwise.ranking.rank import rank_outcomes
from pairwise.ranking.text_features import text_features
from pairwise.ranking.win_rate import mean_score


def equals_judged_on(feature, tasks=600):
    """Two equally good candidates, one of them flashier, and a judge that likes `feature`."""
    rng = np.random.default_rng(0)
    columns = {
        f"{side}_{name}": rng.poisson(20, tasks)
        for side in ("left", "right")
        for name in ("length", "bold")
    }
    columns[f"left_{feature}"] += 4
    difference = columns[f"left_{feature}"] - columns[f"right_{feature}"]
    score = rng.random(tasks) < expit(2 * np.tanh(difference / np.sqrt(np.mean(difference**2))))
    return pl.DataFrame({"left": "flashy", "right": "plain", "score": 1.0 * score, **columns})


@pytest.mark.parametrize(
    ("liked", "control", "still_wins"),
    [
        ("length", "length", False),
        ("length", "style", False),
        ("bold", "length", True),
        ("bold", "style", False),
    ],
)
def test_a_control_removes_the_lead_that_its_features_explain(liked, control, still_wins):
    ranking = rank_outcomes(equals_judged_on(liked), control=control)
    assert ranking.raw[0].candidate == "flashy"
    assert ranking.raw[0].low > 1000
    assert ranking.leader.separated == still_wins


@pytest.mark.parametrize("liked", ["length", "bold"])
def test_bias_is_measured_even_without_a_control(liked):
    ranking = rank_outcomes(equals_judged_on(liked))
    assert ranking.raw is None
    assert {bias.feature for bias in ranking.biases} == {"length", "bold"}
    for bias in ranking.biases:
        truth = expit(2 * np.tanh(1)) if bias.feature == liked else 0.5
        assert bias.rate == pytest.approx(truth, abs=0.07)
        assert (bias.low > 0.5) == (bias.feature == liked)


def test_a_control_that_cannot_be_told_from_the_candidate_separates_nothing():
    table = pl.DataFrame({"left": "long", "right": "short", "score": [1.0, 1, 1, 0] * 50})
    table = table.with_columns(left_length=900, right_length=100)
    assert rank_outcomes(table).leader.separated
    assert not rank_outcomes(table, control="length").leader.separated


def test_a_control_with_nothing_to_hold_equal_says_so():
    table = equals_judged_on("length").with_columns(left_length=None)
    ranking = rank_outcomes(table, control="length")
    assert ranking.ranking == ranking.raw
    assert [warning.kind for warning in ranking.warnings] == ["control"]


def test_position_bias_ignores_how_lopsided_the_candidates_are():
    tasks = np.repeat(np.arange(100), 2)
    fair = mean_score(pl.DataFrame({"task": tasks, "score": [1, 0] * 100}))
    leaning = mean_score(pl.DataFrame({"task": tasks, "score": [1, 1, 1, 0, 0, 1, 1, 0] * 25}))
    assert fair.low < fair.rate == 0.5 < fair.high < 0.52
    assert 0.5 < leaning.low < leaning.rate == 0.625


def test_markdown_is_counted_outside_code_fences_only():
    text = "# Plan\n- **one**\n2. two **b**\n```diff\n- gone\n# note\n```\n## Done\n#tag a*b"
    assert text_features(text) == {"length": len(text), "headers": 2, "list_items": 2, "bold": 2}
