"""A batch's answer: who won, by how much, and where not."""

from collections.abc import Iterator

from pairwise.records.results.batch import Result
from pairwise.records.review.audits import Revision
from pairwise.report.outline import Paragraph
from pairwise.report.outlines.people import verdict
from pairwise.report.outlines.provider_jobs import waiting
from pairwise.report.outlines.ranking import answer
from pairwise.report.outlines.tags import where_worse
from pairwise.report.wording import count

_MOST_TESTED = 3


def headline(result: Result, revised: Revision | None) -> Iterator[Paragraph]:
    """The first paragraph is the answer, and the others are read with it."""
    if for_jobs := waiting(result):
        yield for_jobs
    elif result.rankings is None:
        bad = result.status in ("quarantined", "rejected")
        text = f"This batch is {result.status}, so it has no ranking."
        yield Paragraph(text, "bad" if bad else "warn")
        if result.status == "quarantined":
            yield Paragraph("Its judge is in doubt, so a person must decide what becomes of it.")
    elif result.pairs.identical == result.pairs.planned:
        every = count(result.pairs.planned, "comparison")
        yield Paragraph(f"Nothing differs: the outputs are identical in all {every}.")
    elif result.rankings.overall.refuted:
        yield from answer(result.rankings.overall)
        yield from _tests_passed(result)
    elif result.uninformative:
        yield Paragraph(result.uninformative, "warn")
        yield from verdict(result.people) if result.people else ()
    else:
        yield from answer(result.rankings.overall)
        if same := result.pairs.identical:
            every = count(result.pairs.planned, "comparison")
            yield Paragraph(f"In {same:,} of {every} the outputs are identical, which is a tie.")
        yield from where_worse(result)
        yield from _tests_passed(result)
        if revised and revised.order_changed and not result.people:
            yield Paragraph(
                "But people's labels change the order: see the revised ranking.", "warn"
            )


def _tests_passed(result: Result) -> Iterator[Paragraph]:
    """Verifiers' results for the first few, since those owe nothing to the judge."""
    rates = {each.name: each.verifiers.overall for each in result.candidates if each.verifiers}
    passed = [
        f"{each.candidate} {rate.passed:,} of {rate.passed + rate.failed:,}"
        for each in (result.ranking or ())[:_MOST_TESTED]
        if (rate := rates.get(each.candidate))
    ]
    if passed:
        yield Paragraph(f"Outputs that pass their tests: {', '.join(passed)}.")
