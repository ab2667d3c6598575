import io

from rich.console import Console

from pairwise.report.outlines.judge_checks import checked_alone, scores
from pairwise.report.render.terminal import Terminal
from tests.checks.fakes import Judge, make_anchors, make_monitor, misses, run_batch

ANCHORS = make_anchors()


def printed(monitor):
    console, health = Console(file=io.StringIO(), width=200), monitor.report()
    Terminal(console).blocks([*checked_alone("j", health), *scores(health)])
    return " ".join(console.file.getvalue().split())


def test_judge_that_passes_has_figures_that_say_whether_it_had_a_baseline():
    first, _ = run_batch(ANCHORS, Judge(misses("a1")))
    second, _ = run_batch(ANCHORS, Judge(), first.baseline())
    assert "Anchors 98% (no baseline, " in printed(first)
    assert "Anchors 100% (baseline 98%, floor 90%) Mean confidence 0.80" in printed(second)


def test_unchecked_judge_is_not_said_to_pass():
    assert printed(make_monitor(ANCHORS)).startswith("Checks has not been checked")


def test_quarantine_shows_the_check_and_the_reasons_then_and_now():
    baseline = run_batch(ANCHORS, Judge())[0].baseline()
    shown = printed(run_batch(ANCHORS, Judge(misses("a1", "a2", "a3")), baseline)[0])
    assert "failed a check before any pair. 6 of 100 known answers" in shown
    case = shown.partition("a1 The right answer is B")[2]
    assert "Before, the judge chose B: Looks right. Now it chose A: Looks wrong." in case
    assert "category odd 92% (46/50)" in shown
    assert "category even 96% (48/50)" in shown
