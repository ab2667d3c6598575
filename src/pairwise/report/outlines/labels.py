"""What people's labels add up to, and the ranking that they revise."""

from collections.abc import Iterator

from pairwise.records.results.rankings import Ranking
from pairwise.records.review.audits import LabelSummary, Revision, SliceAgreement
from pairwise.report.outline import (
    Block,
    Cell,
    Figures,
    Outline,
    Paragraph,
    Section,
    table_of,
    warnings,
)
from pairwise.report.outlines import people
from pairwise.report.outlines.ranking import rating
from pairwise.report.wording import count, interval, percent


def labels_outline(summary: LabelSummary, revised: Revision | None) -> Outline:
    items = count(summary.items, "item")
    if not summary.labelled:
        return Outline(Paragraph(f"None of the {items} in the queue has a label yet."))
    answer = f"{summary.labelled:,} of {items} labelled."
    if rate := summary.random.agreement:
        answer = (
            f"People agree with the judge on {percent(rate.rate)} of "
            f"{count(rate.outcomes, 'random pair')} ({interval(rate.low, rate.high)}). {answer}"
        )
    beside = [*agreement(summary)]
    if split := summary.between_reviewers.split:
        beside.append(Paragraph(f"Reviewers still differ on {', '.join(split)}."))
    return Outline(Paragraph(answer), beside, [revision(revised)] if revised else [])


def agreement(summary: LabelSummary) -> Iterator[Block]:
    cells = {}
    if summary.people:
        yield from people.verdict(summary.people)
        cells["With the judge, in that test"] = Cell(
            percent(summary.people.agreement), count(summary.people.labels, "random pair")
        )
    if summary.random.pairs:
        cells["With the judge, on random pairs"] = _with_judge(summary.random, estimate=True)
    if summary.doubtful.pairs:
        cells["On pairs picked for doubt"] = _with_judge(summary.doubtful, estimate=False)
    for name, found in summary.criteria.items():
        errors = f"{found.lenient} too lenient, {found.strict} too strict"
        note = f"of {count(found.rows, 'grade')}; {errors}"
        cells[f"With the judge, on {name}"] = Cell(percent(found.agreement, "no data"), note)
    among = summary.between_reviewers
    alpha = "" if among.alpha is None else f"; Krippendorff's alpha {among.alpha:.2f}"
    cells["Between reviewers"] = (
        Cell(
            f"Agreed on {among.unanimous:,} of {among.shared:,}",
            f"questions that they shared{alpha}",
        )
        if among.shared
        else Cell("no data", "no item has two reviewers", "quiet")
    )
    yield Figures(cells)
    yield Paragraph(f"From the first, blind labels of {', '.join(summary.reviewers)}.", "quiet")
    yield from warnings(summary.warnings)


def _with_judge(part: SliceAgreement, *, estimate: bool) -> Cell:
    labelled = f"{part.labelled:,} of {part.pairs:,} labelled"
    if (found := part.agreement) is None:
        return Cell("no data", labelled, "quiet")
    reach = interval(found.low, found.high) if estimate else "no estimate for the batch"
    return Cell(percent(found.rate), f"{labelled}; {reach}")


def revision(
    revised: Revision, original: Ranking | None = None, *, detail: bool = False
) -> Section:
    before = {each.candidate: each for each in original.ranking} if original else {}
    table = table_of(
        {
            "candidate": now.candidate,
            ">original rank": str(old.rank) if old else "",
            ">revised rank": Cell(
                str(now.rank), tone="warn" if old and old.rank != now.rank else ""
            ),
            ">original rating": rating(old) if old else "",
            ">revised rating": rating(now),
        }
        for now in revised.ranking.ranking
        for old in [before.get(now.candidate)]
    )
    blocks = Paragraph(revised.summary), table, Paragraph(" ".join(revised.notes), "quiet")
    return Section(people.titled("Revised with human labels", revised.ranking), blocks, detail)
