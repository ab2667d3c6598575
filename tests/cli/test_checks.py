from pairwise.cli.views.checks import health_line, show_health
from tests.checks.fakes import Judge, make_anchors, make_watch, misses, run_batch

ANCHORS = make_anchors()


def test_sound_judge_gets_one_line_that_says_whether_it_had_a_baseline():
    first, _ = run_batch(ANCHORS, Judge(misses("a1")))
    second, _ = run_batch(ANCHORS, Judge(), first.baseline())
    assert health_line("j", first.report()).startswith(
        "Judge j is sound: anchors 98% (no baseline)"
    )
    assert health_line("j", second.report()) == (
        "Judge j is sound: anchors 100% (baseline 98%), mean confidence 0.80, "
        "first shown wins 50%, ties 0%."
    )


def test_unchecked_judge_is_not_called_sound():
    assert health_line("j", make_watch(ANCHORS).report()) == "Judge j has not been checked."


def test_quarantine_shows_the_check_and_the_reasons_then_and_now(capsys):
    baseline = run_batch(ANCHORS, Judge())[0].baseline()
    watch, _ = run_batch(ANCHORS, Judge(misses("a1", "a2", "a3")), baseline)
    show_health("j", watch.report())
    shown = capsys.readouterr().out
    assert 'Check "fall" failed before the tournament: 6 of 100 anchor calls' in shown
    assert (
        "  a1: expected B, got A\n      judge:  Looks wrong.\n      before: Looks right.\n" in shown
    )
    assert "By category: odd 46/50, even 48/50" in shown
