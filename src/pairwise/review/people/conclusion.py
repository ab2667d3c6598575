"""What people say of a batch's result, by the labels so far."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from statistics import fmean

from pairwise.readers.problems import count
from pairwise.records.base import dump
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import People
from pairwise.records.review.queue import LabelledItem, RandomLabel
from pairwise.records.settings.gates import PeopleGate, WinRateGate
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import PUBLISHED, BatchSummary
from pairwise.review.people.random_labels import QueuedPairs, queued_pairs
from pairwise.store.batches.derived import Kind, Stamps, json_kind
from pairwise.store.store import Store

_PEOPLE: Kind[People | None] = replace(
    json_kind("people", People), dump=lambda people: dump(people).encode() if people else None
)


def with_people(result: Result, store: Store) -> Result:
    """The result as people's labels leave it. Without random labels, it is the same."""
    if result.rankings is None or not store.queue.label_count(result.batch):
        return result
    stamps, make = store.derived.stamps(result.batch), partial(_people, store, result.batch)
    return with_verdict(result, store.derived.get(_PEOPLE, result.batch, stamps, make))


def people_by_batch(store: Store, ranked: Mapping[str, Stamps]) -> dict[str, People | None]:
    labelled = store.queue.labelled_among([*ranked])
    return store.derived.get_many(
        _PEOPLE, {b: ranked[b] for b in labelled}, partial(_people, store)
    )


def with_verdict(result: Result, people: People | None) -> Result:
    if people is None or result.rankings is None:
        return result
    from pairwise.ranking.people.conclusion import following

    overall = following(result.rankings.overall, people)
    rankings = result.rankings.model_copy(update={"overall": overall})
    return result.model_copy(update={"people": people, "rankings": rankings})


def people_for_gates(store: Store, result: Result, rules: Tournament) -> People | None:
    """People's verdict on these gates, unless they refute the batch's own claim.

    None if there is no random label, and no gate asks.
    """
    if own := with_people(result, store).people:
        frozen = store.batches.setup(result.batch).tournament
        claims = {(each.incumbent, claimed_gates(each)) for each in (rules, frozen)}
        if own.verdict == "refuted" or len(claims) == 1:
            return own
    elif not any(isinstance(gate, PeopleGate) for gate in rules.gates):
        return None
    return people_of(store, result, rules, queued_pairs(store, result))


def with_headlines(summaries: Sequence[BatchSummary], store: Store) -> list[BatchSummary]:
    """A list of batches, in which people's verdict replaces the headlines that they refute."""
    ranked = [each.batch for each in summaries if each.status in PUBLISHED]
    found = people_by_batch(store, store.derived.stamps_of(ranked))
    return [
        each.model_copy(update={"headline": people.summary})
        if (people := found.get(each.batch)) and people.verdict == "refuted"
        else each
        for each in summaries
    ]


def _people(store: Store, batch: str) -> People | None:
    result = store.batches.result(batch)
    if result.rankings is None or not (queued := queued_pairs(store, result)).counted:
        return None
    return people_of(store, result, store.batches.setup(batch).tournament, queued)


def people_of(store: Store, result: Result, rules: Tournament, queued: QueuedPairs) -> People:
    """Of a ranked batch, even without a label. `rules` has the gates that the claim is about."""
    labels = tuple(each.random_label for each in queued.counted)
    # A new draw or a label on a chosen pair changes only the counts below.
    batch, evidence = result.batch, (rules.incumbent, claimed_gates(rules), labels)
    stamp = store.derived.stamps(batch).outcomes, evidence
    people = store.memory.get(
        ("concluded", batch), stamp, partial(_concluded, store, batch, *evidence)
    )
    answers = [[label.winner for label in each.blind.values()] for each in queued.counted]
    with_judge = [
        fmean(answer == each.item.judge_winner for answer in given)
        for each, given in zip(queued.counted, answers, strict=True)
    ]
    among = [fmean(a == b for a, b in combinations(given, 2)) for given in answers if given[1:]]
    found = {
        "agreement": round(fmean(with_judge), 6) if with_judge else None,
        "agreement_among_people": round(fmean(among), 6) if among else None,
        "labelled_twice": len(among),
        "skipped": len(queued.skipped),
        "other_labels": len(queued.chosen),
        "notes": (*people.notes, *_notes(queued.counted, len(queued.chosen))),
    }
    return people.model_copy(update=found)


def claimed_gates(rules: Tournament) -> tuple[WinRateGate, ...]:
    """The gates that labels on pairs can test. Labels are drawn from all tasks, not a tag's."""
    return tuple(g for g in rules.gates if isinstance(g, WinRateGate) and not (g.inform or g.tag))


def _concluded(
    store: Store,
    batch: str,
    incumbent: str | None,
    gates: tuple[WinRateGate, ...],
    labels: tuple[RandomLabel, ...],
) -> People:
    from pairwise.ranking.people.conclusion import conclude
    from pairwise.review.people.ranked_batch import ranked_batch

    ranked = ranked_batch(store, batch)
    reference = store.batches.setup(batch).tournament.reference
    return conclude(ranked.names, ranked.sample(labels), ranked.claims(incumbent, gates), reference)


def _notes(counted: Sequence[LabelledItem], chosen: int) -> Iterator[str]:
    if chosen:
        yield (
            f"Not counted: labels on {count(chosen, 'flagged or chosen pair')}. They correct "
            "those pairs in the revised ranking, and prove nothing about the rest."
        )
    if reused := sum(bool(each.labels[0].reused_from) for each in counted):
        yield f"For {count(reused, 'pair')}, the same two outputs had a label already."
