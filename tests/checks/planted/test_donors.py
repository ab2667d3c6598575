import pytest

from pairwise.checks.planted.donors import OutputSample, TaskOutputs
from pairwise.records.judging.pairs import PARTS, Side
from tests.checks.planted.subjects import SUBJECTS, answers, prompt, sample, side, text

LABELS = "positive", "negative", "neutral"


def swapped_tasks(outputs, part="text"):
    return {frozenset(each.task.id for each in swap) for swap in outputs.swaps(part)}


@pytest.mark.parametrize("part", PARTS)
def test_copy_differs_only_in_one_part_of_like_length_and_shows_no_verifier(part):
    swaps = list(sample().swaps(part))
    assert len(swaps) >= 16
    for own, donor in swaps:
        pair = own.with_part_of(donor, part)
        assert [p for p in PARTS if getattr(pair.a, p) != getattr(pair.b, p)] == [part]
        assert abs(pair.a.size - pair.b.size) <= max(len(getattr(pair.a, part)) / 3, 8)
        assert pair.a.evidence == pair.b.evidence == ()


@pytest.mark.parametrize(
    "form", ["{label}", "{label}, given the {subject}", "The {subject} review is {label}"]
)
def test_labels_are_not_planted_without_references(form):
    rows = [
        (f"Classify: the {s}", None, *[form.format(label=LABELS[n % 3], subject=s)] * 2)
        for n, s in enumerate(SUBJECTS)
    ]
    assert not swapped_tasks(answers(rows))
    assert "share their answers" in answers(rows).why_no_swaps("text")


def test_with_references_a_right_label_is_set_against_a_wrong_one():
    rows = [
        (f"Classify: the {s}", LABELS[n % 3], LABELS[n % 3], LABELS[n % 2])
        for n, s in enumerate(SUBJECTS)
    ]
    pairs = [own.with_part_of(donor, "text") for own, donor in answers(rows).swaps("text")]
    assert pairs
    assert all(pair.a.text == pair.reference != pair.b.text for pair in pairs)


def test_bare_numbers_are_not_planted_without_references():
    rows = [(f"What is {n} + 7?", None, str(n + 7), str(n + 7)) for n in range(20)]
    assert not swapped_tasks(answers(rows))


def test_equal_numbers_never_change_places_however_they_are_spelt():
    spellings = ["8", "eight", "8.0", "3", "5", "17"]
    rows = [(f"Count the {s}.", n, n, n) for s, n in zip(SUBJECTS, spellings, strict=False)]
    found = swapped_tasks(answers(rows))
    assert found
    assert not any(tasks <= {"t0", "t1", "t2"} for tasks in found)


def test_worked_answers_that_end_on_the_same_number_never_change_places():
    rows = [
        (f"Count the {s}.", None, *[f"{s.title()} count: {100 + n % 10}"] * 2)
        for n, s in enumerate(SUBJECTS)
    ]
    swaps = list(answers(rows).swaps("text"))
    assert swaps
    assert all(own.side.text[-3:] != donor.side.text[-3:] for own, donor in swaps)


def test_near_copies_of_a_task_never_change_places():
    rows = [(prompt(s), None, text(s), text(s, 2)) for s in SUBJECTS]
    rows += [(f"Please describe the {s} briefly.", None, text(s), text(s, 3)) for s in SUBJECTS]
    swaps = list(answers(rows).swaps("text"))
    assert swaps
    assert all(own.side.text.split()[0] != donor.side.text.split()[0] for own, donor in swaps)


def test_answer_that_would_fit_any_task_is_not_planted():
    replies = ["Happy to help", "Done", "Fixed", "All good", "Thanks", "Finished", "Ready"]
    rows = [(prompt(s), None, replies[n % 7], replies[n % 6]) for n, s in enumerate(SUBJECTS)]
    assert not swapped_tasks(answers(rows))


def test_output_that_failed_a_verifier_is_not_planted():
    outputs = OutputSample([TaskOutputs(s, prompt(s), None, {}, [side(s)]) for s in SUBJECTS])
    assert not swapped_tasks(outputs, "diff")
    assert "pass their verifiers" in outputs.why_no_swaps("diff")


def test_text_without_spaces_is_planted():
    subjects = ["火山", "提琴", "港口", "冰川", "果园", "灯笼", "罗盘", "马鞍"]
    rows = [(f"请描述{s}", None, f"{s}很有名的{s}", f"{s}很少见的{s}") for s in subjects]
    assert swapped_tasks(answers(rows))


def test_statistics_go_with_a_patch_that_is_the_text():
    def patch(subject, _):
        return Side(text=text(subject), diff_summary=f"+{SUBJECTS.index(subject)}")

    own, donor = next(sample(side=patch).swaps("text"))
    assert own.with_part_of(donor, "text").b == donor.side
