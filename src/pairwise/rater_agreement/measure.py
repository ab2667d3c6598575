"""A judge's labels against people's: the figures, and whether the judge may ship."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pairwise.rater_agreement.reliability import cohen_kappa, kappa_interval, krippendorff_alpha
from pairwise.records.review.agreement import (
    PAIR_LABELS,
    PASS_FAIL,
    Agreement,
    Disagreement,
    Label,
    Labelled,
    Rated,
)

FEW_ROWS = 50
MOST_UNJUDGED = 0.05


def human_label(row: Rated) -> Label | None:
    """The most common human label. None where there is none, or two are level."""
    ranked = Counter(row.human.values()).most_common(2)
    if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1]):
        return None
    return ranked[0][0]


def measure_agreement(
    rows: Sequence[Labelled], *, min_kappa: float = 0.6, max_lenient: int = 0
) -> Agreement:
    """Compare the judge with the people on rows that are all pass/fail, or all A/B/tie."""
    pass_fail = any(label in PASS_FAIL for row in rows for label in _all_labels(row))
    labels = PASS_FAIL if pass_fail else PAIR_LABELS
    settled = [(row, human) for row in rows if (human := human_label(row))]
    cells = Counter((human, row.judge) for row, human in settled if row.judge)
    table = [[cells[human, judge] for judge in labels] for human in labels]
    compared = cells.total()
    low, high = kappa_interval(table) or (None, None)
    disagreements = _disagreements(settled)
    figures = Agreement(
        verdict="ship",
        reasons=(),
        rows=compared,
        agreement=sum(cells[label, label] for label in labels) / compared if compared else None,
        kappa=cohen_kappa(table),
        kappa_low=low,
        kappa_high=high,
        alpha=krippendorff_alpha(map(_all_labels, rows)),
        human_alpha=krippendorff_alpha(list(row.human.values()) for row in rows),
        raters=len({rater for row in rows for rater in row.human}),
        lenient=cells["fail", "pass"] if pass_fail else None,
        strict=cells["pass", "fail"] if pass_fail else None,
        critical_missed=tuple(row.id for row in disagreements if row.critical),
        unjudged=len(settled) - compared,
        confusion={human: {judge: cells[human, judge] for judge in labels} for human in labels},
        disagreements=disagreements,
        warnings=(),
        min_kappa=min_kappa,
        max_lenient=max_lenient,
    )
    reasons = tuple(_objections(figures))
    return figures.model_copy(
        update={
            "verdict": "recalibrate" if reasons else "ship",
            "reasons": reasons,
            "warnings": tuple(_warnings(figures, unsettled=len(rows) - len(settled))),
        }
    )


def _all_labels(row: Labelled) -> list[Label]:
    return [*row.human.values(), *([row.judge] if row.judge else [])]


def _disagreements(settled: list[tuple[Labelled, Label]]) -> tuple[Disagreement, ...]:
    found = [
        Disagreement(
            id=row.id, human=human, judge=row.judge, critical=row.critical, reasons=row.reasons
        )
        for row, human in settled
        # No label is not a wrong label, but neither does it vouch for a critical row.
        if row.judge != human and (row.judge or row.critical)
    ]
    return tuple(sorted(found, key=lambda row: (not row.critical, row.judge != "pass")))


def _objections(figures: Agreement) -> Iterator[str]:
    if not figures.rows:
        yield "Kappa is undefined: no row has both a human label and the judge's."
    elif figures.kappa is None:
        yield "Kappa is undefined: people and judge gave one and the same label to every row."
    elif figures.kappa < figures.min_kappa:
        yield f"Kappa is {figures.kappa:.3f}, under the minimum of {figures.min_kappa:g}."
    if (figures.lenient or 0) > figures.max_lenient:
        yield (
            f"The judge passed {figures.lenient} that people failed; "
            f"the limit on such lenient errors is {figures.max_lenient}."
        )
    if missed := figures.critical_missed:
        more = f" and {len(missed) - 5} more" if len(missed) > 5 else ""
        yield f"The judge missed what is marked critical: {', '.join(missed[:5])}{more}."
    total = figures.rows + figures.unjudged
    if figures.unjudged > MOST_UNJUDGED * total:
        yield (
            f"The judge gave no label to {figures.unjudged} of {total} rows; "
            f"at most {MOST_UNJUDGED:.0%} may lack one."
        )


def _warnings(figures: Agreement, unsettled: int) -> Iterator[str]:
    if figures.rows < FEW_ROWS:
        yield f"The set is small ({figures.rows} compared); label at least {FEW_ROWS} rows."
    if "fail" in figures.confusion and not any(figures.confusion["fail"].values()):
        yield "The set has no failures, so it cannot show a lenient judge. Add outputs that fail."
    kappa, low = figures.kappa, figures.kappa_low
    if kappa is not None and low is not None and low < figures.min_kappa <= kappa:
        yield (
            f"Kappa's interval reaches down to {low:.2f}, under the minimum of "
            f"{figures.min_kappa:g}. More rows would settle it."
        )
    if figures.human_alpha is not None and figures.human_alpha < figures.min_kappa:
        yield (
            f"The raters agree little with each other (alpha {figures.human_alpha:.2f}). "
            "Settle what the rubric means before changing the judge."
        )
    if unsettled:
        yield f"Left out, because the human labels are missing or evenly split: {unsettled}."
    if figures.unjudged:
        yield f"Left out, because the judge's label is missing: {figures.unjudged}."
