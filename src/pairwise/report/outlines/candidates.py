"""What was measured of each candidate apart from its rating: verifiers, criteria and costs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pairwise.records.results.batch import CandidateResult, CriterionResult
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.results.rankings import WinRate
from pairwise.records.settings.gates import FIGURES, Figure
from pairwise.records.settings.verifiers import CRASH, PassRate, VerifierSummary
from pairwise.report.outline import Block, Cell, Paragraph, Row, table_of
from pairwise.report.wording import FIGURE_NAMES, figure_text, percent, span

Field = Sequence[CandidateResult]
MOST_VERIFIERS = 12
_COSTS, _STEPS = FIGURES[:3], FIGURES[3:]


def rate_cell(rate: WinRate) -> Cell:
    return Cell(percent(rate.rate), span(rate.low, rate.high))


def verifiers(field: Field) -> Iterator[Block]:
    summaries = {each.name: each.verifiers for each in field if each.verifiers}
    if not summaries:
        return
    failures: dict[str, int] = {}
    for summary in summaries.values():
        for name, rate in summary.verifiers.items():
            failures[name] = failures.get(name, 0) + rate.failed + rate.errors
    shown = sorted(failures, key=lambda name: -failures[name])[:MOST_VERIFIERS]
    yield table_of(_verifier_row(name, summary, shown) for name, summary in summaries.items())
    note = "An output that fails any verifier loses to one that passes them all."
    if any(len(summary.pass_hat_k) > 1 for summary in summaries.values()):
        note += " pass^k is the chance that k trials of a task all pass."
    if len(shown) < len(failures):
        note += f" Of {len(failures):,} verifiers, these failed most; --json has them all."
    yield Paragraph(note, "quiet")


def _verifier_row(name: str, summary: VerifierSummary, shown: Sequence[str]) -> Row:
    repeated, overall = enumerate(summary.pass_hat_k[1:4], start=2), summary.overall
    # Only a crash leaves a finding, so a candidate without any has no rate of its own.
    uncrashed = PassRate(
        passed=overall.passed + overall.failed + overall.errors, failed=0, errors=0
    )
    rates = {CRASH: uncrashed} | summary.verifiers
    return {
        "candidate": name,
        ">passes all verifiers": replace(_pass_cell(overall), pairs=PairFilter(name)),
        **{f">{verifier}": _pass_cell(rates.get(verifier)) for verifier in shown},
        **{f">pass^{k}": f"{chance:.3f}" for k, chance in repeated},
    }


def _pass_cell(rate: PassRate | None) -> Cell:
    if rate is None:
        return Cell("no result", tone="quiet")
    counts = f"{rate.passed:,}/{rate.passed + rate.failed:,}"
    counts += f", {rate.errors:,} broke" * bool(rate.errors)
    return Cell("none" if rate.rate is None else percent(rate.rate), counts)


def criteria(field: Field) -> Iterator[Block]:
    if not any(each.criteria for each in field):
        return
    yield table_of(
        {"candidate": each.name}
        | {
            f">{name}{'' if found.calibrated else ' (uncalibrated)'}": _criterion_cell(found)
            for name, found in each.criteria.items()
        }
        for each in field
    )
    note = "Pass rates as the judge graded them, with 95% intervals."
    if not all(found.calibrated for each in field for found in each.criteria.values()):
        note += (
            " An uncalibrated criterion has not been shown to agree with people, and cannot gate."
        )
    yield Paragraph(note, "quiet")


def _criterion_cell(found: CriterionResult) -> Cell:
    cell = rate_cell(found.rate) if found.rate else Cell("none")
    ungraded = f"{found.ungraded:,} ungraded" if found.ungraded else ""
    return Cell(cell.text, ", ".join(filter(None, (cell.note, ungraded))))


def trajectories(field: Field) -> Iterator[Block]:
    note = (
        "Means for one trajectory. An unnecessary call is a repeat with nothing changed since, "
        "and a retry follows wrong arguments. Variation between a task's trials runs from 0 to 1."
    )
    return _figures(field, _STEPS, note)


def costs(field: Field) -> Iterator[Block]:
    return _figures(field, _COSTS, "For one output, over the outputs that have a figure.")


def _figures(field: Field, figures: Sequence[Figure], note: str) -> Iterator[Block]:
    def cell(candidate: CandidateResult, figure: Figure) -> str:
        value = candidate.figure(figure)
        return "" if value is None else figure_text(figure, value)

    table = table_of(
        {"candidate": each.name, **{f">{FIGURE_NAMES[f]}": cell(each, f) for f in figures}}
        for each in field
    )
    if len(table.headers) > 1:
        yield table
        yield Paragraph(note, "quiet")
