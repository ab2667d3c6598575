import math

import numpy as np
import polars as pl
import pytest

from pairwise.ranking.outcomes import encode
from pairwise.ranking.people.conclusion import verdict_on
from pairwise.ranking.people.draws import draw_pairs
from pairwise.ranking.people.ratings import people_scale
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import Comparison, labels_to_settle, weigh

A_BEATS_B = Comparison(0, 1, expected=0.7)


def sample_of(human, **columns):
    """By default a meets b on a task of its own in each row, and the judge prefers a."""
    defaults = {"task": range(len(human)), "left": "a", "right": "b", "score": 1.0}
    frame = pl.DataFrame(defaults | columns | {"human": pl.Series(human, dtype=pl.Float64)})
    return Sample.of(encode(frame)[1])


def verdict(sample, *claim):
    return verdict_on(sample, [[weigh(sample, each) for each in claim or [A_BEATS_B]]])


@pytest.mark.parametrize(
    ("wins", "losses", "expected"),
    [(4, 0, "undecided"), (12, 0, "confirmed"), (33, 27, "undecided"), (8, 52, "refuted")],
)
def test_verdict_follows_the_labels_whichever_side_is_left(wins, losses, expected):
    human = np.array([1.0] * wins + [0.0] * losses)
    assert verdict(sample_of(human)) == expected
    assert verdict(sample_of(1 - human, left="b", right="a")) == expected


def test_labels_on_one_task_are_one_piece_of_evidence():
    assert verdict(sample_of([1] * 60, task=[0, 1, 2] * 20)) == "undecided"


def test_bettors_expect_no_gain_when_the_claim_is_just_false():
    expected = sum(
        math.comb(10, wins) / 2**10 * math.exp(weigh(sample, A_BEATS_B).support)
        for wins in range(11)
        for sample in [sample_of([1] * wins + [0] * (10 - wins))]
    )
    assert expected == pytest.approx(1)


def test_verifiers_count_toward_the_claim_and_no_label_changes_them():
    def beside_verified_losses(losses):
        rows = {"judged": [True] * 40 + [False] * losses, "score": [1.0] * 40 + [0.0] * losses}
        return verdict(sample_of([1] * (40 + losses), **rows))

    assert list(map(beside_verified_losses, (5, 41, 120))) == ["confirmed", "undecided", "refuted"]


def test_narrow_lead_by_verifiers_is_not_confirmed_without_labels():
    def by_verifiers(wins):
        score = [1.0] * wins + [0.0] * (100 - wins)
        return verdict(sample_of([None] * 100, judged=False, score=score))

    assert (by_verifiers(55), by_verifiers(70)) == ("undecided", "confirmed")


def test_judge_that_people_mostly_contradict_is_refuted_although_the_claim_is_open():
    judge = np.arange(60) % 5 < 3
    human = np.where(np.arange(60) < 8, judge, ~judge)
    sample = sample_of(1.0 * human, score=1.0 * judge)
    assert weigh(sample, A_BEATS_B).opposition < math.log(40)
    assert verdict(sample) == "refuted"


def test_two_that_never_met_are_compared_through_a_third():
    sample = sample_of([0] * 20 + [1] * 200, left=["a"] * 20 + ["b"] * 200, right="c")
    assert verdict(sample, A_BEATS_B._replace(by_rating=True)) == "refuted"
    assert verdict(sample, A_BEATS_B) == "undecided"


def test_more_labels_against_a_weak_third_candidate_are_no_evidence():
    sample = sample_of([1] * 205, left=["a"] * 200 + ["b"] * 5, right="c")
    assert verdict(sample, A_BEATS_B._replace(by_rating=True)) == "undecided"


def test_forecast_grows_as_the_margin_shrinks_until_the_pairs_run_out():
    def more(wins):
        human = [1] * wins + [0] * (20 - wins) + [None] * 400
        return labels_to_settle([weigh(sample_of(human), A_BEATS_B)])

    assert 0 < more(15)[0] < more(13)[0] < 400 < more(8)[0]
    assert (more(13)[1], more(8)[1]) == (True, False)


def test_draws_take_each_task_once_and_no_verified_or_drawn_pair():
    task, judged = np.arange(60) // 2, np.arange(60) < 50
    sample = sample_of([None] * 60, task=task, judged=judged)
    evidence = [weigh(sample, A_BEATS_B)]
    rows = draw_pairs(sample, evidence, np.arange(60) == 0, 100, seed=0)
    assert sorted(task[rows]) == list(range(1, 25))


@pytest.mark.parametrize("agreement", [0.0, 0.5, 0.95])
def test_ratings_follow_people_and_only_a_good_judge_narrows_them(agreement):
    rng = np.random.default_rng(1)
    people = 1.0 * (rng.random(4000) < 0.3)
    judge = np.where(rng.random(4000) < agreement, people, 1 - people)
    sample = sample_of([*people[:300], *[None] * 3700], score=judge)
    scale, alone = people_scale(sample), people_scale(sample, use_judge=False)
    assert abs(scale.strengths[0] - math.log(0.3 / 0.7) / 2) < scale.margins[0]
    ratio = scale.margins[0] / alone.margins[0]
    assert ratio < 0.7 if agreement > 0.9 else ratio == pytest.approx(1, abs=0.02)


def test_candidate_without_a_label_has_no_interval():
    scale = people_scale(sample_of([1, 0, 1, 1, None, None], right=["b"] * 4 + ["c"] * 2))
    assert np.isnan(scale.margins).tolist() == [False, False, True]
