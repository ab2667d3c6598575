"""A scorecard's examples: the clearest wins and losses, and conflicts with verifiers."""

from collections.abc import Iterator

from pairwise.records.results.scorecards import Example, Scorecard
from pairwise.report.outline import Block, Case, Cell, Paragraph
from pairwise.report.wording import count, interval, listed, percent


def conflicts(card: Scorecard) -> Iterator[Block]:
    if found := card.result.verifier_conflicts:
        yield Paragraph(
            "Not shown the verifiers' results, the judge preferred the failing output in "
            f"{found.conflicts:,} of {count(found.sampled, 'sampled pair')}: "
            f"{percent(found.rate.rate)} ({interval(found.rate.low, found.rate.high)}). "
            "That changed no outcome."
        )
        yield from (case_of(each) for each in card.examples if each.kind == "conflict")


def wins_and_losses(card: Scorecard) -> Iterator[Block]:
    if cases := [case_of(each) for each in card.examples if each.kind != "conflict"]:
        yield Paragraph("The clearest pairs on each side, which are not a random sample.", "quiet")
        yield from cases


def case_of(example: Example) -> Case:
    own, other = example.own, example.other
    where = f"task {example.task}" + (f", trial {example.trial}" if example.trial else "")
    where += f" ({listed(example.tags, 3)})" * bool(example.tags)
    title = {
        "win": f"{own.candidate} beats {other.candidate} on {where}",
        "loss": f"{own.candidate} loses to {other.candidate} on {where}",
        "conflict": f"The judge preferred {other.candidate} to {own.candidate} on {where}",
    }[example.kind]
    failures = [
        Cell(finding.evidence, f"{side.candidate} fails {finding.verifier}", "bad")
        for side in (own, other)
        for finding in side.findings
        if finding.status == "fail"
    ]
    opinions = [Cell(" ".join(each.reasons), each.describe()) for each in example.opinions]
    return Case(title, (*failures, *opinions), example)
