import math
from itertools import pairwise

import evalica
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulation import frame_of, worlds
from pairwise.errors import InputError
from pairwise.ranking import outcomes, uncertainty
from pairwise.ranking.rank import rank_by, rank_outcomes
from pairwise.ranking.schedules import fixed
from pairwise.records.results.rankings import Ranking

SCHEMA = {"task": pl.String, "left": pl.String, "right": pl.String, "score": pl.Float64}


def frame(rows):
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def duel(left, right, scores):
    return [(f"t{task}", left, right, score) for task, score in enumerate(scores)]


def simulated(candidates=6, tasks=40, seed=0):
    pairings = np.array(list(fixed.round_robin(tasks, candidates)))
    world = worlds(candidates)["plain"]
    return frame_of(pairings, world.play(pairings, np.random.default_rng(seed)))


def numbers(ranking):
    lines = sorted(ranking.ranking, key=lambda s: s.candidate)
    return [value for s in lines for value in (s.rating, s.low, s.high, s.tasks)]


def kinds(ranking):
    return [warning.kind for warning in ranking.warnings]


any_rows = st.lists(
    st.tuples(
        st.sampled_from(["t1", "t2", "t3", "t4", None]),
        st.sampled_from("abcdef"),
        st.sampled_from("abcdef"),
        st.sampled_from([0, 0.25, 0.5, 1]),
    ).filter(lambda row: row[1] != row[2]),
    min_size=1,
    max_size=30,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(any_rows, st.sampled_from([None, "length"]))
def test_any_outcomes_give_a_coherent_ranking_that_survives_json(rows, control):
    lengths = {"left_length": pl.int_range(len(rows)) * 7 % 5, "right_length": 2}
    ranking = rank_outcomes(frame(rows).with_columns(**lengths), control=control)

    assert Ranking.model_validate_json(ranking.model_dump_json()) == ranking
    assert sum(s.wins + s.ties + s.losses for s in ranking.ranking) == 2 * len(rows)
    for s in ranking.ranking:
        assert s.best_rank <= s.rank <= s.worst_rank
        assert (s.low is None) == (s.tasks < 2)
        assert s.low is None or s.low < s.rating < s.high
    for group in ranking.groups:
        ratings = [s.rating for s in ranking.ranking if s.candidate in group]
        assert ratings == sorted(ratings, reverse=True)
        assert np.mean(ratings) == pytest.approx(1000, abs=1e-3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(any_rows)
def test_neither_the_order_of_rows_nor_of_sides_matters(rows):
    mirrored = [(task, right, left, 1 - score) for task, left, right, score in reversed(rows)]
    expected = numbers(rank_outcomes(frame(rows)))
    assert numbers(rank_outcomes(frame(mirrored))) == pytest.approx(expected, abs=1e-2)


def test_ratings_agree_with_evalica():
    table = simulated().with_columns(score=(pl.col("score") * 2).round() / 2)
    labels = {1: evalica.Winner.X, 0: evalica.Winner.Y, 0.5: evalica.Winner.Draw}
    winners = [labels[score] for score in table["score"]]
    theirs = evalica.bradley_terry(
        table["left"].to_list(), table["right"].to_list(), winners
    ).scores
    gaps = [s.rating - 400 * math.log10(theirs[s.candidate]) for s in rank_outcomes(table).ranking]
    assert np.ptp(gaps) < 0.2


def test_intervals_agree_with_leaving_out_one_task_at_a_time():
    table = simulated(candidates=4, tasks=60)
    without = [
        numbers(rank_outcomes(table.filter(pl.col("task") != task)))[::4]
        for task in table["task"].unique()
    ]
    jackknife = np.sqrt(59 * np.var(without, axis=0))
    ours = np.array(numbers(rank_outcomes(table))).reshape(-1, 4)
    assert (ours[:, 2] - ours[:, 0]) / 2.0 == pytest.approx(jackknife, rel=0.05)


def test_judging_the_same_outputs_again_does_not_narrow_the_intervals():
    once = simulated()
    widths = [
        rank_outcomes(table).table.select(pl.col("high") - pl.col("low")).to_series().to_numpy()
        for table in (once, pl.concat([once] * 9), pl.concat([once] * 9).drop("task"))
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.02)
    assert (widths[2] < widths[0] / 3).all()


@pytest.mark.parametrize(
    ("module", "name", "value"), [(outcomes, "BLOCK_ROWS", 50), (uncertainty, "DENSE_ENTRIES", 0)]
)
def test_the_paths_for_large_tables_give_the_same_result(monkeypatch, module, name, value):
    table = pl.concat([simulated(), simulated(seed=1).head(200)])
    table = table.with_columns(left_length=pl.int_range(pl.len()) % 11, right_length=5)
    expected = rank_outcomes(table, control="length")
    monkeypatch.setattr(module, name, value)
    ranking = rank_outcomes(table, control="length")
    assert numbers(ranking) == pytest.approx(numbers(expected), abs=1e-3)
    assert ranking.head_to_head == expected.head_to_head


def test_rows_without_tasks_count_as_tasks_of_their_own():
    table = simulated().with_columns(task=pl.int_range(pl.len()))
    # Doubling each row within its task adds nothing, but takes the clustered path.
    doubled = rank_outcomes(pl.concat([table] * 2))
    assert numbers(rank_outcomes(table.drop("task"))) == pytest.approx(numbers(doubled), abs=0.1)


def test_an_undefeated_candidate_has_a_finite_rating_and_still_wins():
    ranking = rank_outcomes(frame(duel("new", "old", [1] * 20)))
    best = ranking.ranking[0]
    assert ranking.leader.separated
    assert 1000 < best.low < best.rating - 100 < 2000
    assert ranking.summary == "new beats old: it wins 100% of 20 tasks (95% interval 82-100%)."


def test_three_straight_wins_separate_nothing():
    assert not rank_outcomes(frame(duel("new", "old", [1] * 3))).leader.separated


def test_a_long_chain_of_clean_sweeps_keeps_its_order():
    names = [f"m{i:03}" for i in range(150)]
    rows = [row for a, b in pairwise(names) for row in duel(a, b, [1] * 30)]
    assert [s.candidate for s in rank_outcomes(frame(rows)).ranking] == names


def test_all_ties_share_first_place_and_leave_room_for_unseen_tasks():
    ranking = rank_outcomes(frame(duel("a", "b", [0.5] * 100)))
    assert [(s.rank, s.rating, s.ties) for s in ranking.ranking] == [(1, 1000, 100)] * 2
    # Up to 3.6% of tasks could be decisive, and all one way, without one showing up in 100.
    assert ranking.head_to_head[0].high == pytest.approx(0.5 + 0.036 / 2, abs=0.005)
    assert "level" in ranking.summary


def test_one_task_gives_no_interval_and_says_so():
    ranking = rank_outcomes(frame([("only", "a", "b", 1)] * 50))
    assert [(s.low, s.high, s.best_rank, s.worst_rank) for s in ranking.ranking] == [
        (None, None, 1, 2)
    ] * 2
    assert not ranking.leader.separated
    assert "too few tasks" in ranking.summary
    assert kinds(ranking) == ["few_tasks"]


def test_groups_that_never_met_are_named_and_kept_apart():
    rows = duel("a", "b", [1, 1, 0] * 5) + duel("b", "c", [1, 1, 0] * 5) + duel("x", "y", [1] * 15)
    ranking = rank_outcomes(frame(rows))
    assert ranking.groups == (("a", "b", "c"), ("x", "y"))
    assert [(s.group, s.rank) for s in ranking.ranking] == [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]
    assert ranking.leader is None
    assert "[a, b, c], [x, y]" in ranking.warnings[0].text


def test_the_tasks_said_to_be_missing_are_enough_to_separate():
    scores = [1] * 11 + [0] * 9
    leader = rank_outcomes(frame(duel("a", "b", scores))).leader
    assert not leader.separated
    # The textbook size for telling 55% from 50% with 80% power is about 780.
    assert 20 + leader.more_tasks == pytest.approx(780, rel=0.15)
    assert rank_outcomes(frame(duel("a", "b", scores * (leader.more_tasks // 20)))).leader.separated


def test_a_leader_is_not_separated_while_a_little_known_third_could_be_better():
    rows = duel("a", "b", [1, 1, 0] * 100) + duel("a", "c", [1, 1, 1, 0])
    ranking = rank_outcomes(frame(rows))
    assert [s.candidate for s in ranking.ranking] == ["a", "b", "c"]
    assert (ranking.leader.separated, ranking.leader.rival) == (False, "c")
    assert "over c could be chance, though it beats the runner-up, b" in ranking.summary


def test_head_to_head_is_seen_from_the_higher_ranked():
    (record,) = rank_outcomes(frame(duel("a", "z", [0, 0, 0.25, 0.5, 1]))).head_to_head
    assert (record.candidate, record.opponent, record.rate) == ("z", "a", 0.65)
    assert (record.wins, record.ties, record.losses, record.tasks) == (3, 1, 1, 5)


@pytest.mark.parametrize(("circle", "kind"), [("abc", "cycle"), ("abcd", "misfit")])
def test_preferences_that_run_in_a_circle_get_a_warning(circle, kind):
    neighbours = zip(circle, circle[1:] + circle[0], strict=True)
    rows = [row for a, b in neighbours for row in duel(a, b, [1, 1, 1, 1, 0] * 12)]
    assert kinds(rank_outcomes(frame(rows))) == [kind]


def test_a_field_that_one_scale_fits_gets_no_warning():
    assert not [seed for seed in range(10) if rank_outcomes(simulated(10, 30, seed)).warnings]


def test_no_outcomes_give_an_empty_ranking():
    ranking = rank_outcomes(frame([]))
    assert (ranking.ranking, ranking.leader, ranking.table.height) == ((), None, 0)


def test_too_many_candidates_are_refused():
    with pytest.raises(InputError, match="1,001 candidates"):
        rank_outcomes(frame([("t", "hub", f"c{i}", 1) for i in range(1000)]))


def test_an_outcome_counts_under_each_of_its_tags():
    table = frame(duel("a", "b", [1, 1, 0, 0, 1]))
    tags = pl.Series([["code"], ["code", "sql"], ["sql"], ["sql", "sql"], []])
    parts = rank_by(table.with_columns(tags=tags), "tags")
    found = {tag: (part.outcomes, part.leader.candidate) for tag, part in parts.items()}
    assert found == {"code": (2, "a"), "sql": (3, "b")}
