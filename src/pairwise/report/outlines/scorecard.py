"""A batch's result: the first screen, and the evidence that follows it."""

import shlex
from collections.abc import Iterator

from pairwise.records.judging.jobs import LEFT_WAITING
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Scorecard
from pairwise.report.outline import (
    Block,
    Heading,
    Outline,
    Paragraph,
    Section,
    Tone,
    paragraphs,
    table_of,
    warnings,
)
from pairwise.report.outlines import (
    candidates,
    examples,
    gates,
    history,
    judge_checks,
    people,
    provider_jobs,
    ranking,
    tags,
)
from pairwise.report.outlines.cautions import cautions
from pairwise.report.outlines.claims import claims
from pairwise.report.outlines.explanation import explanation_sections
from pairwise.report.outlines.headline import headline
from pairwise.report.outlines.labels import revision
from pairwise.report.outlines.versions import decisions
from pairwise.report.wording import count, dollars, spent


def scorecard_outline(card: Scorecard, options: str = "") -> Outline:
    """`options` end each command that it suggests, such as " --store other.db"."""
    result = card.result
    answer, *with_it = headline(result, card.revised)
    about = [f"Batch {_name(result)}", result.label, result.status]
    about += f"{result.created:%Y-%m-%d %H:%M} UTC", result.commit and f"commit {result.commit}"
    return Outline(
        answer,
        beside=[
            *with_it,
            *_history(result),
            *([gates.verdict(card.gates)] if card.gates and result.rankings else ()),
            *claims(result),
            *warnings(cautions(result)),
        ],
        sections=[*_sections(card)],
        ending=[
            Paragraph(f"Cost: {spent(result.spend)}."),
            *_saved(result, options),
            *tags.see_losses(result, options),
            *next_step(result, options),
        ],
        title=result.name,
        subtitle=", ".join(filter(None, about)),
        more=f"The rest: pairwise show {shlex.quote(_name(result))} --detail{options}",
    )


def next_step(result: Result, options: str = "") -> Iterator[Paragraph]:
    steps = {
        "incomplete": ("What was paid for is stored. Go on with:", "resume"),
        "quarantined": ("See what happened, and what to do:", "review show"),
    }
    decided = result.people is not None and result.people.verdict != "undecided"
    if result.rankings and result.pairs.judged > result.pairs.identical and not decided:
        steps[result.status] = "Next, label a few pairs to confirm this:", "confirm"
    if for_jobs := next(provider_jobs.next_step(result, options), None):
        yield for_jobs
    elif step := steps.get(result.status):
        yield Paragraph(
            step[0], command=f"pairwise {step[1]} {shlex.quote(_name(result))}{options}"
        )


def _saved(result: Result, options: str) -> Iterator[Paragraph]:
    if (stopping := result.stopping) and stopping.early:
        calls, cost = stopping.saved_calls, stopping.saved_cost
        amount = f"{calls / max(calls + result.spend.calls, 1):.0%}"
        amount += f", about {dollars(cost)}" if cost else ""
        yield Paragraph(
            f"Stopping saved {count(calls, 'call')} ({amount}). To judge the rest:",
            command=f"pairwise resume {shlex.quote(_name(result))}{options}",
        )


def _name(result: Result) -> str:
    return result.short_name or result.batch


def _history(result: Result) -> Iterator[Paragraph]:
    """Why the batch has its status, and what people decided about it."""
    parent = result.parent.batch if result.parent else ""
    for notice in result.notices[result.refuted :]:  # A refutation is the headline.
        tone: Tone = "" if result.stopping and notice == result.stopping.notice else "warn"
        yield Paragraph(notice, tone, batch=parent if notice.endswith(f"{parent} again.") else "")
    if result.status != "released":  # Its reasons are among the notices, as what was waived.
        alarms = tuple(a.message for j in result.judges if j.health for a in j.health.alarms)
        # Alarms follow with their evidence.
        told = *alarms, LEFT_WAITING
        lines = (text.splitlines() for text in result.reasons if not text.endswith(told))
        yield from paragraphs(line for text in lines for line in text if line.strip())
    if result.status == "incomplete":
        yield Paragraph(f"Of {result.pairs.planned:,} comparisons: {result.pairs.describe()}.")
    for each in result.decisions:
        if each.kind == "rejudge":
            yield Paragraph(f"The batch {each.subject} took its place.", batch=each.subject)
    cancels = [each for each in result.decisions if each.kind == "cancel"]
    if cancels and result.status == "incomplete":
        yield Paragraph(f"{cancels[-1].who} cancelled it at {cancels[-1].at:%Y-%m-%d %H:%M} UTC.")


def _sections(card: Scorecard) -> Iterator[Section]:
    result, rankings = card.result, card.result.rankings
    # Without a ranking, candidates keep the order of the tournament file.
    place = {standing.candidate: n for n, standing in enumerate(result.ranking or ())}
    field = sorted(result.candidates, key=lambda each: place.get(each.name, len(place)))
    failed = [
        block
        for judge in result.judges
        if judge.health
        for block in judge_checks.failed_checks(judge.name, judge.health, first=1)
    ]
    yield Section("Provider jobs", [*provider_jobs.job_table(result.jobs)], detail=bool(rankings))
    yield Section("Failed checks", [] if rankings else failed)
    yield Section("Gates", [*gates.conditions(card.gates)] if card.gates else [])
    yield Section("Verifiers", [*candidates.verifiers(field)], detail=True)
    if rankings:
        overall = rankings.overall
        # Between two candidates, the answer has said what the table would.
        table = [*ranking.standings(overall, card.incumbent)]
        brief = len(place) == 2 or bool(result.uninformative)
        yield people.section(result.people, detail=not result.refuted, figures=False)
        yield Section(people.ranking_title(overall), table, detail=brief and not result.refuted)
        if revised := card.revised:
            yield revision(
                revised, overall, detail=bool(result.people) or not revised.order_changed
            )
        yield from ranking.evidence(overall)
        by_tag = tags.by_tag(result.tag_comparison)
        title = people.titled("Better and worse by tag", overall)
        yield Section(title, [*by_tag], detail=True, key="by-tag")
        # Between two candidates it would be the same rows again, under a laxer test.
        tag_leaders = {} if len(place) == 2 and result.tag_comparison else rankings.by_tag
        leaders = [*ranking.breakdown("tag", tag_leaders)]
        yield Section(people.titled("Tags", overall), leaders, detail=True)
        dimensions = ranking.breakdown("dimension", rankings.by_dimension)
        yield Section(people.titled("Dimensions", overall), [*dimensions], detail=True)
    yield from explanation_sections(card.explanations)
    details = {
        "Over time": history.over_time(card.history) if card.history else (),
        "Criteria": candidates.criteria(field),
        "Trajectories": candidates.trajectories(field),
        "Cost and latency": candidates.costs(field),
        "Judge health": _judges(result),
        "Checks that the release waived": failed if rankings else (),
        "Each judge's own ranking" + " (refuted by people)" * result.refuted: ranking.breakdown(
            "judge", rankings.by_judge if rankings else {}
        ),
        "Verifier conflicts": examples.conflicts(card),
        "Decisions": decisions(result.decisions),
        "Provenance": [_provenance(result)],
        "Wins and losses": examples.wins_and_losses(card),
    }
    yield from (Section(title, [*blocks], detail=True) for title, blocks in details.items())


def _judges(result: Result) -> Iterator[Block]:
    for judge in result.judges:
        if result.panel:
            yield Heading(f"Judge {judge.name}")
        yield judge_checks.figures(judge)
        if judge.health:
            yield from judge_checks.scores(judge.health)


def _provenance(result: Result) -> Block:
    facts = {
        "batch": result.batch,
        "label": result.label,
        "commit": result.commit,
        "schedule": f"{result.schedule.replace('_', ' ')}, seed {result.seed}",
        "pairs": f"{result.pairs.planned:,} planned: {result.pairs.describe()}",
        "judges": ", ".join(f"{j.name}@{j.version} ({j.model})" for j in result.judges),
        "task set": result.task_set,
        "anchor set": result.anchor_set,
    }
    return table_of({"input or total": what, "value": it} for what, it in facts.items() if it)
