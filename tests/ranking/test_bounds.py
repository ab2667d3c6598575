import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.ranking.bounds import difference_of, mean_of

# Each score with whether it goes missing.
TRIALS = st.lists(st.tuples(st.sampled_from([0.0, 1.0]), st.booleans()), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(TRIALS, TRIALS), min_size=1, max_size=8), st.floats(-1, 1))
def test_losing_scores_never_changes_a_verdict_to_its_opposite(tasks, threshold):
    def side(index, *, whole):
        return {
            str(n): [score if whole or not lost else None for score, lost in task[index]]
            for n, task in enumerate(tasks)
        }

    truth = difference_of(side(0, whole=True), side(1, whole=True), None).reaches(threshold)
    if seen := difference_of(side(0, whole=False), side(1, whole=False), None):
        assert seen.reaches(threshold) in (truth, "inconclusive")


def test_repeating_the_same_tasks_adds_no_evidence():
    once = {str(n): [float(n < 14)] for n in range(20)}
    often = {task: scores * 50 for task, scores in once.items()}
    assert mean_of(often, 0.95).low == pytest.approx(mean_of(once, 0.95).low, abs=0.01)


def test_no_number_of_tasks_shows_a_perfect_rate_and_one_task_shows_nothing():
    assert mean_of({str(n): [1.0] for n in range(500)}, 0.95).reaches(1) != "pass"
    assert mean_of({"only": [1.0] * 100}, 0.95).reaches(0.1) == "inconclusive"


@pytest.mark.parametrize(
    ("tasks", "worse", "better"), [(30, 0.1, 0), (100, 0.05, 0), (50, 0.3, 0.2)]
)
def test_candidate_at_the_tolerance_passes_a_95_percent_test_under_5_percent_of_the_time(
    tasks, worse, better
):
    """`worse` and `better` are the chances that only the incumbent, or only it, passes a task."""
    chances = [worse, better, 1 - worse - better]
    draws = np.random.default_rng(0).multinomial(tasks, chances, size=2000)
    passes = 0
    for counts, times in zip(*np.unique(draws, axis=0, return_counts=True), strict=True):
        own, other = (
            {str(n): [float(score)] for n, score in enumerate(np.repeat(scores, counts))}
            for scores in ([0, 1, 1], [1, 0, 1])
        )
        passes += times * (difference_of(own, other, 0.95).reaches(better - worse) == "pass")
    assert passes / 2000 < 0.05
