"""What people say of a batch's result, by the labels so far."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import fmean

from pairwise.readers.problems import count
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import People
from pairwise.records.review.queue import LabelledItem, RandomLabel
from pairwise.records.settings.gates import PeopleGate, WinRateGate
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BatchSummary
from pairwise.review.people.random_labels import QueuedPairs, queued_pairs
from pairwise.store.store import Store


def with_people(result: Result, store: Store) -> Result:
    """The result as people's labels leave it. Without random labels, it is the same."""
    if result.rankings is None or not store.queue.label_count(result.batch):
        return result
    if not (queued := queued_pairs(store, result)).counted:
        return result
    from pairwise.ranking.people.conclusion import following

    people = people_of(store, result, store.batches.setup(result.batch).tournament, queued)
    overall = following(result.rankings.overall, people)
    rankings = result.rankings.model_copy(update={"overall": overall})
    return result.model_copy(update={"people": people, "rankings": rankings})


def people_for_gates(store: Store, result: Result, rules: Tournament) -> People | None:
    """People's verdict on these gates, unless they refute the batch's own claim.

    None if there is no random label, and no gate asks.
    """
    if (own := with_people(result, store).people) and own.verdict == "refuted":
        return own
    if own is None and not any(isinstance(gate, PeopleGate) for gate in rules.gates):
        return None
    return people_of(store, result, rules, queued_pairs(store, result))


def with_headlines(summaries: Sequence[BatchSummary], store: Store) -> list[BatchSummary]:
    """A list of batches, in which people's verdict replaces the headlines that they refute."""
    labelled = store.queue.labelled_batches()

    def current(summary: BatchSummary) -> BatchSummary:
        if summary.batch not in labelled:
            return summary
        people = with_people(store.batches.result(summary.batch), store).people
        refuted = people and people.verdict == "refuted"
        return summary.model_copy(update={"headline": people.summary} if people and refuted else {})

    return list(map(current, summaries))


def people_of(store: Store, result: Result, rules: Tournament, queued: QueuedPairs) -> People:
    """Of a ranked batch, even without a label. `rules` has the gates that the claim is about."""
    labels = tuple(each.random_label for each in queued.counted)
    people = _concluded(
        store, result.batch, result.stopped_early, rules.incumbent, claimed_gates(rules), labels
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


@lru_cache(maxsize=128)
def _concluded(
    store: Store,
    batch: str,
    stopped_early: bool,
    incumbent: str | None,
    gates: tuple[WinRateGate, ...],
    labels: tuple[RandomLabel, ...],
) -> People:
    from pairwise.ranking.people.conclusion import conclude
    from pairwise.review.people.ranked_batch import ranked_batch

    ranked = ranked_batch(store, batch, stopped_early)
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
