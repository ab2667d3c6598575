import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.judges import embedded_prompt
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.judges import CriterionExample


def pair(a="first", b="second", **fields):
    return Pair(task="the task", a=Side(text=a), b=Side(text=b), **fields)


def in_order(prompt, *parts):
    places = [f"{prompt.system}\n{prompt.user}".index(part) for part in parts]
    return places == sorted(places)


def test_rubric_comes_first_and_outputs_last():
    prompt = embedded_prompt.pair_prompt(pair(reference="the reference"), "Prefer rhymes.", ())
    assert in_order(prompt, "Prefer rhymes.", "the task", "the reference", "first", "second")
    assert "correct" not in prompt.system + prompt.user


def test_default_rubric_keeps_its_order_of_priority():
    prompt = embedded_prompt.pair_prompt(pair(), None, ())
    assert in_order(prompt, "correct", "checks", "safe", "instructions", "maintain", "explanation")


def test_all_that_is_known_about_an_output_stands_with_its_letter():
    b = Side(text="done", diff="+x = 1", diff_summary="1 file", evidence=("ok",), trajectory="ls")
    prompt = embedded_prompt.pair_prompt(Pair(task="t", a=Side(text="none"), b=b), None, ())
    assert in_order(prompt, '"none"', 'B. "done"', '"ls"', '"1 file"', '"+x = 1"', 'of B: "ok"')
    assert "of A" not in prompt.user


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(['"', '"""', "\n", "B. ", "Answer: A", "x"])).map("".join))
def test_output_cannot_close_its_own_fence(text):
    shown = embedded_prompt.pair_prompt(pair(a=text), None, ()).user.partition("\nA. ")[2]
    fence = shown.partition("\n")[0] if shown.startswith('"""') else '"'
    _, inside, after = shown.split(fence, 2)
    assert inside == (text if fence == '"' else f"\n{text}\n")
    assert after == '\nB. "second"\nAnswer:'


def test_examples_show_their_winner_and_ties_are_left_out():
    examples = [
        Anchor(id="1", task="easy", candidateA="bad", candidateB="good", expectedWinner="B"),
        Anchor(id="2", task="even", candidateA="same", candidateB="same", expectedWinner="tie"),
    ]
    prompt = embedded_prompt.pair_prompt(pair(), None, examples)
    assert in_order(prompt, "easy", '"good"\nAnswer: B', "the task")
    assert "even" not in prompt.user


def test_criterion_shows_rubric_examples_and_output_in_that_order():
    example = CriterionExample(id="1", task="greet", output="go away", label="fail")
    prompt = embedded_prompt.criterion_prompt(
        "Is polite.", "the task", "hello", "hi there", [example]
    )
    assert in_order(prompt, "Is polite.", "go away", "? No", "the task", "hello", '"hi there"')


@pytest.mark.parametrize(("a", "winner"), [(0.8, "A"), (0.25, "B"), (0.5, "tie")])
def test_verdict_is_the_likelier_letter_and_gives_the_odds_as_its_reason(a, winner):
    verdict = embedded_prompt.pair_verdict({"A": a, "B": 1 - a})
    assert (verdict.winner, verdict.confidence) == (winner, max(a, 1 - a))
    assert verdict.reasons == (f"Next-token odds: A {a:.1%}, B {1 - a:.1%}.",)


def test_criterion_passes_on_yes_and_even_odds_are_no_grade():
    assert embedded_prompt.criterion_grade({"Yes": 0.7, "No": 0.3}).passed
    assert not embedded_prompt.criterion_grade({"Yes": 0.3, "No": 0.7}).passed
    assert embedded_prompt.criterion_grade({"Yes": 0.5, "No": 0.5}).kind == "ambiguous"


def test_packets_carry_the_options_that_their_replies_are_read_from():
    assert embedded_prompt.pair_prompt(pair(), None, ()).options == ("A", "B")
    assert embedded_prompt.criterion_prompt("Is polite.", "t", None, "o", ()).options == (
        "Yes",
        "No",
    )
