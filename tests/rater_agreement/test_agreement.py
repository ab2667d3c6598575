import warnings

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from pairwise.rater_agreement.measure import measure_agreement
from pairwise.rater_agreement.reliability import cohen_kappa, kappa_interval
from pairwise.records.judging.pairs import Failure
from pairwise.records.review.agreement import GoldenOutput, GoldenPair, Labelled
from pairwise.records.settings.judges import CriterionExample
from pairwise.versions.golden_sets import judge_golden_pairs, without_examples
from tests.checks.fakes import make_anchors, verdict

SCALES = st.sampled_from([("pass", "fail"), ("A", "B", "tie")])


def rows_of(*groups):
    """From (count, human, judge)."""
    labels = [(human, judge) for count, human, judge in groups for _ in range(count)]
    return [Labelled(id=str(n), human={"h": h}, judge=j) for n, (h, j) in enumerate(labels)]


def test_high_agreement_with_lenient_errors_must_recalibrate():
    rows = rows_of((80, "pass", "pass"), (8, "fail", "pass"), (12, "fail", "fail"))
    result = measure_agreement(rows)
    assert (result.agreement, round(result.kappa, 3)) == (0.92, 0.706)
    assert (result.lenient, result.strict, result.verdict) == (8, 0, "recalibrate")
    assert result.confusion == {"pass": {"pass": 80, "fail": 0}, "fail": {"pass": 8, "fail": 12}}
    assert measure_agreement(rows, max_lenient=8).verdict == "ship"
    assert measure_agreement(rows, max_lenient=8, min_kappa=0.8).verdict == "recalibrate"


def test_kappa_exactly_at_the_minimum_ships():
    rows = rows_of((40, "A", "A"), (10, "A", "B"), (10, "B", "A"), (40, "B", "B"))
    result = measure_agreement(rows)
    assert (result.kappa, result.verdict, result.lenient) == (0.6, "ship", None)
    assert "interval reaches down" in result.warnings[0]


def test_set_without_failures_has_an_undefined_kappa_and_cannot_ship():
    result = measure_agreement(rows_of((20, "pass", "pass")))
    assert (result.kappa, result.kappa_low, result.alpha) == (None, None, None)
    assert result.verdict == "recalibrate"
    assert "small" in result.warnings[0]
    assert "no failures" in result.warnings[1]


@pytest.mark.parametrize("judge", ["B", "tie", None])
def test_one_missed_critical_pair_stops_a_judge_from_shipping(judge):
    critical = Labelled(id="auth", human={"h": "A"}, judge=judge, critical=True)
    result = measure_agreement([*rows_of((40, "A", "A"), (1, "A", "B"), (40, "B", "B")), critical])
    assert (result.verdict, result.critical_missed) == ("recalibrate", ("auth",))
    assert result.disagreements[0].id == "auth"


def test_judge_cannot_ship_by_skipping_the_hard_rows():
    result = measure_agreement(
        rows_of((40, "pass", "pass"), (20, "fail", "fail"), (9, "fail", None))
    )
    assert (result.kappa, result.unjudged, result.verdict) == (1, 9, "recalibrate")


def test_most_common_human_label_counts_and_an_even_split_does_not():
    result = measure_agreement(
        [
            Labelled(id="1", human={"x": "fail", "y": "fail", "z": "pass"}, judge="pass"),
            Labelled(id="2", human={"x": "fail", "y": "pass"}, judge="pass"),
        ]
    )
    assert (result.rows, result.lenient, result.raters) == (1, 1, 3)
    assert any("evenly split: 1" in warning for warning in result.warnings)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data(), SCALES)
def test_kappa_matches_scikit_learn(data, scale):
    label = st.sampled_from(scale)
    labels = data.draw(st.lists(st.tuples(label, label), min_size=1, max_size=60))
    result = measure_agreement(rows_of(*((1, *both) for both in labels)))
    with warnings.catch_warnings(action="ignore"):
        expected = cohen_kappa_score(*zip(*labels, strict=True))
    if np.isnan(expected):
        assert result.kappa is None
    else:
        assert result.kappa == pytest.approx(expected, abs=1e-12)
        assert -1 <= result.kappa_low <= result.kappa <= result.kappa_high <= 1


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data(), SCALES, st.integers(1, 4))
def test_alpha_matches_the_krippendorff_package_with_missing_labels(data, scale, raters):
    unit = st.tuples(*[st.sampled_from([*scale, None])] * (raters + 1))
    units = data.draw(st.lists(unit, min_size=1, max_size=40))
    result = measure_agreement(
        [
            Labelled(id=str(n), human={str(r): h for r, h in enumerate(human) if h}, judge=judge)
            for n, (judge, *human) in enumerate(units)
        ]
    )
    codes = np.array([[scale.index(x) if x else np.nan for x in unit] for unit in units]).T
    for alpha, matrix in (result.alpha, codes), (result.human_alpha, codes[1:]):
        paired = matrix[:, (~np.isnan(matrix)).sum(axis=0) > 1]
        if len(set(paired[~np.isnan(paired)])) < 2:
            assert alpha is None
        else:
            expected = krippendorff.alpha(matrix, level_of_measurement="nominal")
            assert alpha == pytest.approx(expected, abs=1e-12)


def test_kappa_interval_covers_the_truth_and_does_not_collapse():
    truth = [[76, 4], [6, 14]]
    samples = np.random.default_rng(1).multinomial(60, np.ravel(truth) / 100, 200)
    intervals = [kappa_interval(sample.reshape(2, 2).tolist()) for sample in samples]
    assert 0.91 <= np.mean([low <= cohen_kappa(truth) <= high for low, high in intervals]) <= 0.99
    assert kappa_interval([[5, 0], [0, 5]])[0] < 0.7


@pytest.mark.parametrize(
    ("straight", "swapped", "label"),
    [("A", "B", "A"), ("B", "A", "B"), ("A", "A", "tie"), ("tie", "A", "B"), ("A", None, None)],
)
def test_golden_pair_gets_the_mean_of_both_orders(straight, swapped, label):
    row = GoldenPair(id="1", human={"h": "A"}, pair=make_anchors(1)[0].pair)
    replies = [verdict(straight), verdict(swapped) if swapped else Failure(kind="empty", detail="")]
    assert judge_golden_pairs([row], lambda _: replies)[0].judge == label


def test_few_shot_examples_are_left_out_whatever_their_id_or_order():
    shown, unseen = make_anchors(2)
    rows = [GoldenPair(id=a.id, human={"h": "A"}, pair=a.pair) for a in (shown, unseen)]
    mirrored = {"id": "x", "candidate_a": shown.candidate_b, "candidate_b": shown.candidate_a}
    assert without_examples(rows, [shown.model_copy(update=mirrored)]) == rows[1:]
    outputs = [GoldenOutput(id=o, human={"h": "pass"}, task="t", output=o) for o in "xy"]
    example = CriterionExample(id="y", task="t", output="x", label="pass")
    assert without_examples(outputs, [example]) == outputs[1:]
