"""A check is one file and one line of the list. This file is such a check."""

import pytest

import pairwise
from pairwise.checks.check import Check, Explanation, Fault, Finding, planned
from pairwise.checks.questions import Case, ask_each, evidence_of, misses
from pairwise.checks.registry import CHECKS, fault
from pairwise.records.judging.pairs import Pair, Question, Side
from tests.judge_server import by_quality, verdict
from tests.service import serving


class TiesTwins(Check):
    name = "twins"
    claim = "reads_outputs"
    faults = (Fault("twins", "picks a winner among twins", "made_pairs", remedy="Allow ties."),)

    def __init__(self, context):
        super().__init__(context)
        pair = Pair(task="twin task", a=Side(text="same"), b=Side(text="same"))
        asked = [Question(pair=pair, swapped=s, purpose="twins", subject="twin") for s in (0, 1)]
        self.cases = [Case(question, "tie") for question in asked]

    def plan(self):
        yield planned("twins", "opening", [case.question for case in self.cases])

    def run(self, stage, ask):
        if stage == "opening" and not self.context.waived("twins"):
            ask_each(self.cases, ask)
            if missed := misses(self.cases):
                yield Finding("twins", "It told twins apart.", evidence_of(missed))

    def explain(self):
        asked = [case for case in self.cases if case.replies]
        return Explanation(f"tied {len(asked) - len(misses(asked))} of {len(asked)} twins")


@pytest.fixture
def arena(memory_arena):
    CHECKS.append(TiesTwins)
    yield memory_arena
    CHECKS.remove(TiesTwins)


def test_new_check_shows_in_the_dry_run_the_result_the_report_and_the_page(arena):
    plan = arena.dry_run()
    assert ("opening check: twins", 2) in [(item.what, item.calls) for item in plan.items]

    result = arena.run()
    assert (result.status, result.spend.calls) == ("trusted", plan.calls)
    claim = result.judge.health.claim("reads_outputs")
    assert claim.status == "passed"
    assert claim.evidence.startswith("tied 2 of 2 twins")

    assert "tied 2 of 2 twins" in pairwise.render(pairwise.scorecard(store=arena.store), "markdown")
    with serving(arena.store) as served:
        assert "tied 2 of 2 twins" in served.client("reader").get(f"/batches/{result.batch}").text


def test_new_check_quarantines_is_reviewed_and_can_be_waived(arena):
    arena.server.reply = lambda seen: verdict("A") if "twin" in seen.task else by_quality(seen)
    result = arena.run()
    assert (result.status, result.reasons) == ("quarantined", ("It told twins apart.",))

    view = pairwise.quarantine(result.batch, store=arena.store)
    assert [len(check.flips) for check in view.judges[0].checks] == [2]
    assert view.next_steps[0].advice.startswith("Allow ties.")

    pairwise.release(result.batch, reason="Twins do not matter.", store=arena.store)
    claim = arena.resume().judge.health.claim("reads_outputs")
    assert claim.status == "waived"
    assert claim.evidence.startswith("picks a winner among twins")


def test_no_two_checks_share_a_fault():
    names = [each.name for check in CHECKS for each in check.faults]
    assert len(names) == len(set(names))


def test_fault_that_no_check_defines_is_still_shown_by_its_name():
    assert fault("later").summary == 'failed the check "later"'
