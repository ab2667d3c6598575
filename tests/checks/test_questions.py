import random

from pairwise.checks.questions import STRIKES, Case, ask_each, ask_while_missing, least_change
from pairwise.records.judging.pairs import Pair, Question, Side
from tests.checks.fakes import verdict

PAIR = Pair(task="task", a=Side(text="right"), b=Side(text="wrong"))


def repeated(scripts, fewest):
    """The cases that were never right, and the calls. A script has one case's answers in turn."""
    answers = {str(number): iter(script) for number, script in enumerate(scripts)}
    asked = (Question(pair=PAIR, swapped=False, purpose="anchor", subject=s) for s in answers)
    cases = [Case(question, "A") for question in asked]

    def ask(questions):
        return [verdict(next(answers[question.subject])) for question in questions]

    ask_each(cases, ask)
    ask_while_missing(cases, ask, fewest=fewest)
    missing = [case.question.subject for case in cases if case.never_hit]
    return missing, sum(len(case.replies) for case in cases)


def test_stopping_the_repeats_early_changes_no_decision():
    rng = random.Random(0)
    for _ in range(200):
        scripts = [rng.choices("AB", [1, 2], k=STRIKES) for _ in range(12)]
        persistent = [str(n) for n, script in enumerate(scripts) if "A" not in script]
        missing, _ = repeated(scripts, fewest := rng.randint(1, 6))
        assert missing == persistent if len(persistent) >= fewest else len(missing) < fewest


def test_misses_that_can_no_longer_quarantine_are_not_asked_again():
    noise = ["BA"] * 6 + ["A"] * 94
    assert [least_change(calls) for calls in (0, 60, 61, 100)] == [1, 3, 4, 5]
    assert repeated(noise, fewest=5)[1] == 102
    assert repeated(noise, fewest=1)[1] == 106
