"""What people conclude of a ranking, and the sentences that say so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pairwise.ranking.leader import list_names
from pairwise.ranking.outcomes import Outcomes
from pairwise.ranking.people.claims import Claim
from pairwise.ranking.people.ratings import people_scale
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.people.verdict import (
    Evidence,
    is_confirmed,
    is_refuted,
    is_worse_than_chance,
    labels_to_settle,
    weigh,
)
from pairwise.ranking.ratings import standings
from pairwise.ranking.tally import tally
from pairwise.records.results.rankings import People, PeopleVerdict, Ranking, Standing

MIN_TASKS = 5
"""With labels on fewer of its tasks, a candidate's rating would show mostly the prior."""


def conclude(
    names: list[str], sample: Sample, claims: Sequence[Claim], reference: str | None = None
) -> People:
    """People confirm the first of `claims`, or refute any of them."""
    evidence = [[weigh(sample, each) for each in claim.comparisons] for claim in claims]
    verdict, rows = verdict_on(sample, evidence), sample.labelled
    table = _standings(names, sample, reference) if len(rows) else ()
    more, within_reach = labels_to_settle(evidence[0]) if verdict == "undecided" else (None, True)
    people = People(
        verdict=verdict,
        summary="",
        claim=claims[0].text,
        labels=len(rows),
        tasks=len(np.unique(sample.outcomes.task[rows])),
        agreement=_agreement(sample),
        more_labels=more,
        needs_more_tasks=not within_reach,
        ranking=table,
        notes=tuple(_notes(table)),
    )
    if verdict == "confirmed":
        summary = _confirmed(people)
    elif verdict == "refuted":
        summary = _refuted(people, claims, evidence)
    else:
        unlabelled = _without_labels(names, sample, claims[0])
        summary = _undecided(people, unlabelled, _reversal(names, table, claims[0]))
    return people.model_copy(update={"summary": summary})


def verdict_on(sample: Sample, evidence: Sequence[Sequence[Evidence]]) -> PeopleVerdict:
    """`evidence` is by claim and comparison."""
    if is_refuted([each for claim in evidence for each in claim]):
        return "refuted"
    if is_confirmed(evidence[0]):
        return "confirmed"
    return "refuted" if is_worse_than_chance(sample) else "undecided"


def following(ranking: Ranking, people: People) -> Ranking:
    """The judge's ranking with people's beside it. If they refute it, it says so first."""
    if people.verdict != "refuted":
        return ranking.model_copy(update={"people": people})
    leader = ranking.leader and ranking.leader.model_copy(
        update={"separated": False, "more_tasks": None}
    )
    return ranking.model_copy(
        update={"people": people, "summary": people.summary, "leader": leader}
    )


def _standings(names: list[str], sample: Sample, reference: str | None) -> tuple[Standing, ...]:
    """Wins, ties and losses are those of the labels."""
    every, rows = sample.outcomes, sample.labelled
    labelled = Outcomes(
        every.candidates,
        every.task[rows],
        every.first[rows],
        every.second[rows],
        sample.labels.human[rows],
        {},
    )
    scale = people_scale(sample)
    scale = replace(scale, margins=np.where(scale.tasks < MIN_TASKS, np.nan, scale.margins))
    return standings(names, scale.relative_to(names, reference), tally(labelled))


def _agreement(sample: Sample) -> float | None:
    human, judge = sample.labels.human[sample.labelled], sample.outcomes.score[sample.labelled]
    alike = np.sign(human - 0.5) == np.sign(judge - 0.5)
    return round(float(alike.mean()), 6) if len(alike) else None


def _without_labels(names: list[str], sample: Sample, claim: Claim) -> list[str]:
    """The candidates in the claim that have judged pairs, and no label on any."""
    named = dict.fromkeys(i for each in claim.comparisons for i in (each.candidate, each.rival))
    judged = sample.totals.judged.sum(axis=1)
    return [names[i] for i in named if judged[i] and not len(sample.labelled_with(i))]


def _reversal(names: list[str], table: Sequence[Standing], claim: Claim) -> str | None:
    """The first order of two candidates that the claim has one way, and the labels the other."""
    rated = {line.candidate: line for line in table if line.low is not None}
    for each in claim.comparisons:
        own, rival = rated.get(names[each.candidate]), rated.get(names[each.rival])
        if not (own and rival and each.above >= 0.5):
            continue
        if own.group == rival.group and rival.rating > own.rating:
            return f"{rival.candidate} above {own.candidate}"
    return None


def _evidence(people: People) -> str:
    text = f"{people.labels:,} random label{'s' * (people.labels != 1)}"
    if people.tasks < people.labels:
        text += f" on {people.tasks:,} task{'s' * (people.tasks != 1)}"
    return text


def _confirmed(people: People) -> str:
    if not people.labels:
        return f"Verifiers alone show that {people.claim}: no label could change it."
    return f"People confirm that {people.claim} ({_evidence(people)})."


def _refuted(people: People, claims: Sequence[Claim], evidence: list[list[Evidence]]) -> str:
    if is_refuted([each for claim in evidence for each in claim]):
        worst = int(np.argmax([max(each.opposition for each in claim) for claim in evidence]))
        text = f"People refute the judge's finding that {claims[worst].text}"
    else:
        text = "People refute the judge: they choose against it more often than with it"
    text += f" ({_evidence(people)})."
    rated = [line for line in people.ranking if line.tasks]
    if len(rated) > 1 and all(line.group == 1 for line in rated):
        first, second = rated[:2]
        if first.rating > second.rating and first.low is not None:
            sure = first.worst_rank == 1
            text += f" They put {first.candidate} first{'' if sure else ' so far'}."
    return text


def _undecided(people: People, unlabelled: list[str], reversal: str | None) -> str:
    text = f"People have neither confirmed nor refuted that {people.claim}"
    if not people.labels:
        text += ": no random pair has a label."
    elif unlabelled:
        text += f" ({_evidence(people)}): no label is on a pair with {list_names(unlabelled)}."
    else:
        text += f" ({_evidence(people)})."
    if reversal:
        text += f" So far they put {reversal}."
    more = f"{people.more_labels:,}{' more' * bool(people.labels)}"
    more += " labels" * bool(reversal or not people.labels)
    where = ", on the closest contenders," * (len(people.ranking) > 2)
    reach = " That may take more tasks than there are." * people.needs_more_tasks
    return f"{text} About {more}{where} would likely settle it.{reach}"


def _notes(table: Sequence[Standing]) -> Iterator[str]:
    if none := [line.candidate for line in table if not line.tasks]:
        yield f"Not rated, for lack of any label: {list_names(none)}."
    if few := [line.candidate for line in table if 0 < line.tasks < MIN_TASKS]:
        yield f"Too few labels to rate {list_names(few)}: each needs some on {MIN_TASKS} tasks."
    if len({line.group for line in table if line.tasks}) > 1:
        yield "The labels link only some candidates. People's ratings compare only within a group."
