"""How far a judge agrees with people on a golden set, or on any table of labels."""

from collections.abc import Iterator

from pairwise.records.review.agreement import Agreement
from pairwise.records.versions.calibrations import Calibrated, CalibrationReport
from pairwise.report.outline import (
    Block,
    Case,
    Cell,
    Figures,
    Heading,
    Outline,
    Paragraph,
    Section,
    paragraphs,
    tables,
    warnings,
)
from pairwise.report.outlines.versions import ending
from pairwise.report.wording import count, decimal, percent

_MOST_DISAGREEMENTS = 50


def agreement_outline(found: Agreement) -> Outline:
    return Outline(_verdict(found), [*_evidence(found)])


def calibration_outline(report: CalibrationReport) -> Outline:
    last = [*_notes(report.notes), *ending(report.warnings, report.spend, report.baseline_file)]
    if len(report.results) == 1:
        (only,) = report.results
        beside = [Paragraph(f"{_subject(only)}."), *_calibrated(only)]
        return Outline(_verdict(only.agreement), beside, ending=last)
    shipping = sum(each.agreement.verdict == "ship" for each in report.results)
    return Outline(
        Paragraph(f"Overall: {report.verdict}; {shipping} of {len(report.results)} ship."),
        sections=[
            Section(_subject(each), [_verdict(each.agreement), *_calibrated(each)])
            for each in report.results
        ],
        ending=last,
    )


def _subject(run: Calibrated) -> str:
    what = f'Criterion "{run.criterion}"' if run.criterion else "Pairs"
    return f"{what}, judged by {run.judge}@{run.version}"


def _calibrated(run: Calibrated) -> Iterator[Block]:
    previous = run.previous
    yield from _evidence(run.agreement, previous.agreement if previous else None)
    if run.examples_left_out:
        yield Paragraph(f"Left out as few-shot examples: {count(run.examples_left_out, 'row')}.")
    if previous and previous.golden != run.golden:
        yield Paragraph(f"The last version, {previous.version}, was scored on other rows.", "warn")


def _verdict(found: Agreement) -> Paragraph:
    return Paragraph(f"Verdict: {found.verdict}", "good" if found.verdict == "ship" else "bad")


def _evidence(found: Agreement, previous: Agreement | None = None) -> Iterator[Block]:
    yield from paragraphs(found.reasons)
    yield _figures(found, previous)
    yield from tables(
        {"": f"human {human}", **{f">judge {judge}": f"{n:,}" for judge, n in counts.items()}}
        for human, counts in found.confusion.items()
    )
    if found.disagreements:
        yield Heading("Disagreements")
    for row in found.disagreements[:_MOST_DISAGREEMENTS]:
        labels = f"human {row.human}, judge {row.judge or 'gave no label'}"
        yield Case(f"{row.id}{' (critical)' * row.critical}: {labels}", [*map(Cell, row.reasons)])
    if rest := len(found.disagreements[_MOST_DISAGREEMENTS:]):
        yield Paragraph(f"And {rest:,} more, which --json lists.")
    yield from warnings(found.warnings)
    yield from _notes(found.notes)


def _figures(found: Agreement, previous: Agreement | None) -> Figures:
    bounds = f"95% interval {decimal(found.kappa_low)} to {decimal(found.kappa_high)}"
    alone = f"the {found.raters} raters alone: {decimal(found.human_alpha, 3)}"
    cells = {
        "Agreement": Cell(percent(found.agreement, "undefined"), f"of {count(found.rows, 'row')}"),
        "Cohen's kappa": Cell(decimal(found.kappa, 3), bounds * (found.kappa_low is not None)),
        "Krippendorff's alpha": Cell(decimal(found.alpha, 3), alone * (found.raters > 1)),
    }
    if found.lenient is not None:
        cells["Lenient errors"] = Cell(str(found.lenient), "people failed it, the judge passed it")
        cells["Strict errors"] = Cell(str(found.strict), "people passed it, the judge failed it")
    if previous:
        now, before = ({row.id for row in each.disagreements} for each in (found, previous))
        cells["The last version"] = Cell(
            f"agreement {percent(previous.agreement)}, kappa {decimal(previous.kappa, 3)}",
            f"{len(before - now)} disagreements are gone since, {len(now - before)} are new",
        )
    return Figures(cells)


def _notes(notes: tuple[str, ...]) -> list[Paragraph]:
    return paragraphs(f"Note: {note}" for note in notes)
