"""The parts of a report that are about the candidates."""

from collections.abc import Iterator, Mapping, Sequence

from pairwise.records.results.batch import CandidateResult, CriterionResult, Result
from pairwise.records.results.rankings import Ranking, Standing, WinRate
from pairwise.records.review.audits import Revision
from pairwise.records.settings.gates import FIGURES, Figure
from pairwise.records.settings.verifiers import CRASH, PassRate, VerifierSummary
from pairwise.report.gates.measures import figure_of
from pairwise.report.outline import Block, Cell, Paragraph, Row, Standings, table_of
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
        ">passes all verifiers": _pass_cell(overall),
        **{f">{verifier}": _pass_cell(rates.get(verifier)) for verifier in shown},
        **{f">pass^{k}": f"{chance:.3f}" for k, chance in repeated},
    }


def _pass_cell(rate: PassRate | None) -> Cell:
    if rate is None:
        return Cell("no result", tone="quiet")
    counts = f"{rate.passed:,}/{rate.passed + rate.failed:,}"
    counts += f", {rate.errors:,} broke" * bool(rate.errors)
    return Cell("none" if rate.rate is None else percent(rate.rate), counts)


def ranking(result: Result, incumbent: str | None) -> Iterator[Block]:
    if result.rankings is None:
        return
    overall, pairs = result.rankings.overall, result.pairs
    notes = [f"{overall.outcomes:,} outcomes on {overall.tasks:,} tasks."]
    if len(overall.ranking) > 2:
        notes.append("The possible ranks hold at 95% for all candidates at once.")
    if overall.control:
        notes.append(f"Ratings are controlled for {overall.control}; raw ones are not.")
    if pairs.both_failed:
        notes.append(
            f"In {pairs.both_failed / pairs.planned:.0%} of pairs both outputs failed a verifier. "
            "Those tie, which pulls the ratings together; win-rate gates leave them out."
        )
    yield Paragraph(" ".join(notes), "quiet")
    yield standings(overall, incumbent)


def standings(ranking: Ranking, incumbent: str | None = None) -> Standings:
    raw = {standing.candidate: standing for standing in ranking.raw or ()}
    rows = (_standing_row(s, ranking, raw.get(s.candidate), incumbent) for s in ranking.ranking)
    return Standings(table_of(rows), ranking)


def revision(result: Result, revised: Revision | None) -> Iterator[Block]:
    if revised is None:
        return
    original = {standing.candidate: standing for standing in result.ranking or ()}
    yield Paragraph(revised.summary)
    yield table_of(
        {
            "candidate": now.candidate,
            ">original rank": str(original[now.candidate].rank),
            ">revised rank": Cell(
                str(now.rank), tone="warn" if now.rank != original[now.candidate].rank else ""
            ),
            ">original rating": _rating_cell(original[now.candidate]),
            ">revised rating": _rating_cell(now),
        }
        for now in revised.ranking.ranking
    )
    yield Paragraph(" ".join(revised.notes), "quiet")


def _rating_cell(s: Standing) -> Cell:
    return Cell(f"{s.rating:.0f}", "" if s.low is None else f"{s.low:.0f} to {s.high:.0f}")


def _standing_row(s: Standing, among: Ranking, raw: Standing | None, incumbent: str | None) -> Row:
    ranks = "-".join(map(str, sorted({s.best_rank, s.worst_rank})))
    return {
        ">group": str(s.group) if len(among.groups) > 1 else "",
        ">#": str(s.rank),
        "candidate": Cell(s.candidate, "incumbent" if s.candidate == incumbent else ""),
        ">rating": f"{s.rating:.0f}",
        ">95% interval": "none" if s.low is None else f"{s.low:.0f} to {s.high:.0f}",
        ">possible ranks": ranks if len(among.ranking) > 2 else "",
        ">raw rating": Cell(f"{raw.rating:.0f}", f"rank {raw.rank}") if raw else "",
        ">win-tie-loss": f"{s.wins}-{s.ties}-{s.losses}",
    }


def breakdown(label: str, rankings: Mapping[str, Ranking]) -> Iterator[Block]:
    """One row for each ranking of a part, such as a tag."""
    if rankings:
        yield table_of({label: value, **_part_row(part)} for value, part in rankings.items())
    if len(rankings) > 1:
        caution = (
            "Each row has its own 5% risk of a false leader. Confirm a surprise on fresh tasks."
        )
        yield Paragraph(caution, "quiet")


def _part_row(part: Ranking) -> Row:
    if part.leader is None:
        return {">tasks": f"{part.tasks:,}", "separated": "never met"}
    first, second = part.ranking[:2]
    undecided = Cell("too few tasks" if first.low is None else "no", tone="quiet")
    return {
        ">tasks": f"{part.tasks:,}",
        "first": first.candidate,
        "second": Cell(second.candidate, "level" if second.rank == first.rank else ""),
        # On so few tasks the gap is the prior's, and only looks like a measurement.
        ">gap": Cell("none", tone="quiet")
        if first.low is None
        else f"{first.rating - second.rating:.0f}",
        "separated": "yes" if part.leader.separated else undecided,
    }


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
        value = figure_of(candidate, figure)
        return "" if value is None else figure_text(figure, value)

    table = table_of(
        {"candidate": each.name, **{f">{FIGURE_NAMES[f]}": cell(each, f) for f in figures}}
        for each in field
    )
    if len(table.headers) > 1:
        yield table
        yield Paragraph(note, "quiet")
