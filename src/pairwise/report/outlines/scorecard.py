"""What a report says, and in which order. Both renderings follow this."""

from collections.abc import Iterator, Sequence

from pairwise.readers.problems import count
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Example, Scorecard
from pairwise.records.settings.gates import GateResult
from pairwise.records.versions.history import Decision
from pairwise.report.gates.apply import worst_first
from pairwise.report.outline import (
    Block,
    Case,
    Cell,
    Outline,
    Paragraph,
    Section,
    Table,
    Tone,
    table_of,
)
from pairwise.report.outlines import candidates, judges
from pairwise.report.wording import ANSWERS, money

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "warn", "blocked": "bad"}


def outline_of(card: Scorecard) -> Outline:
    result, rankings = card.result, card.result.rankings
    # Without a ranking, candidates keep the order of the tournament file.
    place = {standing.candidate: n for n, standing in enumerate(result.ranking or ())}
    field = sorted(result.candidates, key=lambda each: place.get(each.name, len(place)))
    parts = {
        "Failed checks": judges.alarms(result) if rankings is None else (),
        "Gates": _gates(card.gates),
        "Verifiers": candidates.verifiers(field),
        "Ranking": candidates.ranking(result, card.incumbent),
        "Revised with human labels": candidates.revision(result, card.revised),
        "Tags": candidates.breakdown("tag", rankings.by_tag if rankings else {}),
        "Dimensions": candidates.breakdown("dimension", rankings.by_dimension if rankings else {}),
        "Criteria": candidates.criteria(field),
        "Trajectories": candidates.trajectories(field),
        "Cost and latency": candidates.costs(field),
        "Judge health": judges.health(result),
        "Verifier conflicts": _conflicts(card),
        "Decisions": [decision_table(result.decisions)] if result.decisions else (),
        "Provenance": _provenance(result),
        "Wins and losses": _wins_and_losses(card),
    }
    sections = (Section(title, tuple(blocks)) for title, blocks in parts.items())
    return Outline(
        title=result.name,
        subtitle=f"Batch {result.batch}, {result.status}, {result.created:%Y-%m-%d %H:%M} UTC",
        answer=_answer(result),
        beside=tuple(_beside(card)),
        figures=judges.main_figures(result),
        sections=tuple(section for section in sections if section.blocks),
    )


def _answer(result: Result) -> Paragraph:
    if result.rankings:
        return Paragraph(result.rankings.overall.summary)
    tone: Tone = "bad" if result.status in ("quarantined", "rejected") else "warn"
    return Paragraph(f"This batch is {result.status}, so it has no ranking.", tone)


def _beside(card: Scorecard) -> Iterator[Paragraph]:
    result = card.result
    yield from (Paragraph(notice, "warn") for notice in result.notices)
    if result.status != "released":  # Its reasons are among the notices, as what was waived.
        yield from map(Paragraph, result.reasons)
    if parent := result.parent:
        text = f"It judges the outputs of the quarantined batch {parent.batch} again."
        yield Paragraph(text, batch=parent.batch)
    for each in result.decisions:
        if each.kind == "rejudge":
            yield Paragraph(f"The batch {each.subject} took its place.", batch=each.subject)
    if card.gates:
        yield Paragraph(card.gates.summary, _TONES[card.gates.verdict])
    if card.revised and card.revised.order_changed:
        yield Paragraph("Human labels change the order: see the revised ranking.", "warn")
    if result.status == "incomplete":
        yield Paragraph(f"What was paid for is stored. Go on with: pairwise resume {result.batch}")
    caveats = result.rankings.overall.warnings if result.rankings else ()
    yield from (Paragraph(caveat.text, "warn") for caveat in caveats)
    if result.warnings:
        yield Paragraph(f"Provenance lists {count(len(result.warnings), 'warning')}.", "warn")


def _gates(gates: GateResult | None) -> Iterator[Block]:
    if gates is None or not gates.conditions:
        return
    yield table_of(
        {
            "result": Cell(ANSWERS[each.verdict], "informs only", "quiet")
            if each.inform
            else Cell(ANSWERS[each.verdict], tone=_TONES[each.verdict]),
            "for": each.subject,
            "condition": each.name,
            "evidence": each.detail,
        }
        for each in worst_first(gates.conditions)
    )
    yield from (Paragraph(note, "quiet") for note in gates.notes)


def _conflicts(card: Scorecard) -> Iterator[Block]:
    if conflicts := card.result.verifier_conflicts:
        rate = candidates.rate_cell(conflicts.rate)
        yield Paragraph(
            "Not shown the verifiers' results, the judge preferred the failing output in "
            f"{conflicts.conflicts:,} of {count(conflicts.sampled, 'sampled pair')}: "
            f"{rate.text} (95% interval {rate.note}). That changed no outcome."
        )
        yield from (_case(each) for each in card.examples if each.kind == "conflict")


def _wins_and_losses(card: Scorecard) -> Iterator[Block]:
    if cases := [_case(each) for each in card.examples if each.kind != "conflict"]:
        yield Paragraph("The clearest pairs on each side, which are not a random sample.", "quiet")
        yield from cases


def _case(example: Example) -> Case:
    own, other = example.own, example.other
    where = f"task {example.task}" + (f", trial {example.trial}" if example.trial else "")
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
    opinions = [
        Cell(
            " ".join(each.reasons),
            f"With {each.first} as A and {each.second} as B, judge {each.judge} chose "
            f"{each.preferred or 'a tie'} (confidence {each.confidence:.2f})",
        )
        for each in example.opinions
    ]
    return Case(title, (*failures, *opinions), example)


def decision_table(decisions: Sequence[Decision]) -> Table:
    return table_of(
        {
            "when": f"{each.at:%Y-%m-%d}",
            "who": each.who,
            "decision": f"{each.kind.replace('_', ' ')} {each.subject}".strip(),
            "reason": each.reason,
        }
        for each in decisions
    )


def _provenance(result: Result) -> Iterator[Block]:
    pairs, spend = result.pairs, result.spend
    paid = (
        f"{count(spend.calls, 'judge call')}, {spend.input_tokens + spend.output_tokens:,} tokens"
    )
    if spend.cost:
        paid += f", {'over ' * bool(spend.unpriced_calls)}{money(spend.cost)}"
    facts = {
        "batch": result.batch,
        "schedule": f"{result.schedule.replace('_', ' ')}, seed {result.seed}",
        "pairs": f"{pairs.planned:,} planned: {pairs.describe()}",
        "spent": paid,
        "judges": ", ".join(f"{j.name}@{j.version} ({j.model})" for j in result.judges),
        "task set": result.task_set,
        "anchor set": result.anchor_set,
    }
    if result.warnings:
        yield table_of({"warning": warning} for warning in result.warnings)
    yield table_of({"input or total": what, "value": value} for what, value in facts.items())
