import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import pairwise
from pairwise.ranking.regressions import compare_tags
from pairwise.records.judging.outcomes import Outcome


def compared(by_tag, others=("new",), **options):
    """Each task is a score of `new`, or a list of them for its trials."""
    outcomes, tags = [], {}
    for tag, tasks in by_tag.items():
        for number, scores in enumerate(tasks):
            tags[task := f"{tag}-{number}"] = [tag]
            for trial, score in enumerate(scores if isinstance(scores, list) else [scores]):
                outcomes += [Outcome(task, trial, name, "old", score, "judge") for name in others]
    return compare_tags(outcomes, tags, "old", others, **options)


def verdicts(found):
    return {each.tag: each.verdict for each in found.results}


BILLING = [0.5] + [0.0] * 14
EVEN = {f"tag{n}": [0.0, 1.0] * 8 for n in range(19)}


@pytest.mark.parametrize(("challengers", "sequential"), [(1, False), (20, False), (2, True)])
def test_no_wins_one_tie_and_14_losses_is_flagged_among_20_tags(challengers, sequential):
    others = [f"new{n}" for n in range(challengers)]
    found = compared({"billing": BILLING, **EVEN}, others, sequential=sequential)
    worse = [each for each in found.results if each.verdict == "worse"]
    assert [(e.tag, e.wins, e.ties, e.losses) for e in worse] == [
        ("billing", 0, 1, 14)
    ] * challengers
    assert worse[0].low <= worse[0].win_rate < worse[0].high <= 0.5
    assert found.tests == 20 * challengers


def test_interval_of_wins_and_losses_is_the_exact_binomial_one_at_the_shared_level():
    found = compared({"billing": [1.0] * 7 + [0.0] * 33, **EVEN})
    [billing] = [each for each in found.results if each.tag == "billing"]
    exact = binomtest(7, 40).proportion_ci(1 - 0.05 / 20)
    assert (billing.low, billing.high) == pytest.approx(exact, abs=2e-4)


def test_what_is_flagged_alone_can_be_chance_among_many_tags():
    tag = {"billing": [1.0] * 2 + [0.0] * 13}
    assert verdicts(compared(tag))["billing"] == "worse"
    assert verdicts(compared(tag | EVEN))["billing"] == "no_clear_difference"


def test_trials_of_a_few_tasks_are_still_a_few_tasks():
    found = compared({"billing": [[0.0] * 50] * 4})
    assert verdicts(found) == {"billing": "too_few_to_tell"}
    assert (found.results[0].losses, found.min_tasks) == (4, 6)


def test_ties_are_not_half_of_a_loss():
    assert verdicts(compared({"billing": [0.5] * 500 + [0.0] * 3})) == {
        "billing": "no_clear_difference"
    }


def test_small_tags_are_too_few_to_tell_and_take_no_share_of_the_risk():
    rare = {f"rare{n}": [1.0, 1.0] for n in range(500)}
    found = compared({"billing": BILLING, "unmet": [None] * 30, **rare})
    assert (found.tests, found.small_tags) == (1, 501)
    assert set(verdicts(found).values()) == {"worse", "too_few_to_tell"}


def test_many_narrow_losses_and_a_few_clear_wins_of_an_equal_candidate_are_no_regression():
    scores = np.where(np.random.default_rng(0).random((400, 60)) < 0.2, 1.0, 0.375)
    flagged = [verdicts(compared({"t": row.tolist()}))["t"] == "worse" for row in scores]
    assert np.mean(flagged) <= 0.025


def votes(*rows):
    rows = [row for *row, times in rows for _ in range(times)]
    return pl.DataFrame(rows, ["left", "right", "winner", "tag"], orient="row")


LINKED = [("a", "b", "left", "x", 30), ("a", "b", "right", "x", 10)]
LINKED += [("b", "c", "left", "y", 25), ("b", "c", "right", "y", 15)]


def test_reference_is_1000_and_the_others_have_the_interval_of_their_gap_to_it():
    free, pinned = pairwise.rank(votes(*LINKED)), pairwise.rank(votes(*LINKED), reference="b")
    (a, b, c), before = pinned.ranking, [each.rating for each in free.ranking]
    assert (pinned.reference, b.rating, b.low, b.high) == ("b", 1000, 1000, 1000)
    assert [a.rating, c.rating] == pytest.approx([1000 + r - before[1] for r in before[::2]])
    assert f"{a.low - 1000:.0f} to {a.high - 1000:.0f}" in free.summary
    assert pinned.summary == free.summary


def test_reference_that_is_not_linked_is_explained():
    ranking = pairwise.rank(votes(*LINKED, ("d", "e", "tie", "x", 20)), reference="a", by="tag")
    assert "links the reference, a, to d, e" in " ".join(each.text for each in ranking.warnings)
    assert ranking.by["x"].ranking[0].rating == 1000
    assert ranking.by["y"].reference is None
    assert "has no outcome here" in ranking.by["y"].warnings[0].text


def test_unknown_reference_is_refused_with_the_nearest_name():
    with pytest.raises(pairwise.InputError, match='the nearest is "gpt-4o"'):
        pairwise.rank(votes(("gpt-4o", "other", "left", "x", 3)), reference="gpt4o")
