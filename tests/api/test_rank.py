import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pairwise.api.rank import rank
from pairwise.errors import InputError
from tests.shared_data import shared_data

BASELINE = "gpt4_1106_preview"


def votes():
    winners = ["left", "left", "tie", "right"] * 5
    return pl.DataFrame({"left": "x", "right": "y", "winner": winners, "task_id": range(20)})


@pytest.fixture(scope="module")
def alpaca():
    files = sorted(shared_data("alpaca_eval/results").glob("*/*/annotations.json.gz"))
    return rank(files, control="length")


@pytest.fixture(scope="module")
def published():
    path = shared_data("alpaca_eval/leaderboards/weighted_alpaca_eval_gpt4_turbo_leaderboard.csv")
    table = pl.read_csv(path)
    return {row[table.columns[0]]: row for row in table.iter_rows(named=True)}


def test_llmfao_matches_the_golden_scores_within_half_a_point():
    ranking = rank(shared_data("llmfao/crowd-comparisons.csv.gz"))
    golden = pl.read_csv(shared_data("llmfao/llmfao-golden.csv")).filter(algorithm="bradley_terry")
    scores = dict(golden.select("item", "score").iter_rows())
    offsets = [s.rating - 400 * math.log10(scores[s.candidate]) for s in ranking.ranking]
    assert (len(offsets), ranking.task_column, ranking.tasks) == (59, "prompt", 13)
    assert np.ptp(offsets) < 0.5


def test_alpaca_eval_win_rates_match_the_published_ones(alpaca, published):
    ratings = {s.candidate: s.rating for s in alpaca.raw}
    assert len(alpaca.head_to_head) == 6
    for duel in alpaca.head_to_head:
        model, rate = duel.candidate, duel.rate
        if model == BASELINE:
            model, rate = duel.opponent, 1 - rate
        from_ratings = 1 / (1 + 10 ** ((ratings[BASELINE] - ratings[model]) / 400))
        assert 100 * rate == pytest.approx(published[model]["win_rate"], abs=1e-3)
        assert 100 * from_ratings == pytest.approx(published[model]["win_rate"], abs=0.01)
    assert alpaca.warnings[0].text == "Left out 805 rows of a candidate against itself."


def test_length_control_keeps_the_published_order_and_halves_the_verbosity_gap(alpaca, published):
    def gap(standings):
        ratings = {s.candidate: s.rating for s in standings}
        return ratings["gpt-3.5-turbo-1106_verbose"] - ratings["gpt-3.5-turbo-1106_concise"]

    order = [s.candidate for s in alpaca.ranking]
    assert order == sorted(order, key=lambda name: -published[name]["length_controlled_winrate"])
    assert 0 < gap(alpaca.ranking) <= gap(alpaca.raw) / 2


def test_a_frame_a_file_and_several_files_give_the_same_ranking(tmp_path):
    votes().write_parquet(tmp_path / "all.parquet")
    votes()[:7].write_csv(tmp_path / "some.csv")
    arena = votes()[7:].rename({"left": "model_a", "right": "model_b"})
    arena = arena.with_columns(pl.col("winner").replace({"left": "model_a", "right": "model_b"}))
    arena.write_ndjson(tmp_path / "rest.jsonl")

    ranking = rank(votes())
    assert ranking == rank(str(tmp_path / "all.parquet"))
    assert ranking == rank([tmp_path / "some.csv", tmp_path / "rest.jsonl"])
    assert ranking.table.columns[:5] == ["candidate", "rank", "rating", "low", "high"]
    assert ranking.table.select("candidate", "wins", "ties", "losses").row(0) == ("x", 10, 5, 5)


def test_rankings_by_a_column_of_tags():
    tagged = votes().with_columns(tags=pl.Series([["a"], ["a", "b"], [], ["b"]] * 5))
    parts = rank(tagged, by="tags").by
    assert {tag: part.head_to_head[0].rate for tag, part in parts.items()} == {"a": 1, "b": 0.5}


def test_doubtful_input_gets_a_warning():
    table = votes().with_columns(left=pl.Series(["x", "X"] * 10), task_id=pl.Series([1, None] * 10))
    ranking = rank(table)
    texts = " ".join(warning.text for warning in ranking.warnings)
    assert ranking.tasks == 11
    assert "no task for 10 rows" in texts
    assert "spelled almost alike" in texts


@pytest.mark.parametrize(
    ("comparisons", "options", "message"),
    [
        (votes(), {"control": "length"}, "neither outputs nor their lengths"),
        (votes(), {"control": "tone"}, 'Choose "length" or "style"'),
        (votes().with_columns(right="left"), {}, "no comparisons to rank"),
        (votes().with_columns(winner=pl.lit("?")), {}, "The frame, row 0"),
        (pl.concat([votes()] * 11).with_row_index(), {"by": "index"}, "over 200 values"),
        (["a.csv", "./a.csv"], {}, "named twice"),
        ([], {}, "no files"),
        ({"left": ["x"]}, {}, "takes a Polars or pandas frame"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(comparisons, options, message):
    with pytest.raises(InputError, match=message):
        rank(comparisons, **options)


def test_pandas_frames_and_lists_of_dicts_rank_as_a_polars_frame_does():
    rows = [
        {"question_id": n // 2, "model_a": "x", "model_b": 7, "winner": "tie" if n % 5 else "x"}
        for n in range(20)
    ]
    expected = rank(pl.DataFrame(rows))
    mixed = pd.DataFrame([*rows[:-1], rows[-1] | {"model_b": "7"}]).set_index("question_id")
    for table in rows, pl.LazyFrame(rows), mixed, pd.DataFrame(rows).astype("category"):
        assert rank(table) == expected
    assert expected.to_pandas()["candidate"].tolist() == ["x", "7"]
    assert "<table" in expected._repr_html_()
