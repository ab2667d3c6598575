"""Gather a tournament's batches, and mark where their scores stop being comparable."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import get_args

from pairwise.batch.results.approvals import Approvals
from pairwise.records.base import digest
from pairwise.records.judging.checks import CheckStatus, Claim
from pairwise.records.results.batch import Result
from pairwise.records.results.history import Change, Fact, History, HistoryLine, PastBatch, Score
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import Status
from pairwise.report.gates.kept import Verdict, batch_verdicts, judge_verdict, worst
from pairwise.review.people.conclusion import people_by_batch, with_verdict
from pairwise.store.batches.history import StoredBatch
from pairwise.store.store import Store

_CLAIMS: tuple[Claim, ...] = "unchanged", "reads_outputs"
_AT_ONCE = 50


def history_of(
    store: Store, name: str, *, last: int | None = None, until: str | None = None
) -> History:
    """The `last` few batches, up to and including the batch `until`."""
    known: dict[tuple[Change, str], str] = {}
    batches, segment = [], 0
    for line in _kept_lines(store, store.history.statuses(name, last=last, until=until)):
        facts = {(fact.change, fact.scope): fact.digest for fact in line.facts}
        changed = {key[0] for key, value in facts.items() if known.get(key, value) != value}
        known |= facts
        segment += bool(changed)
        changes = tuple(change for change in get_args(Change) if change in changed)
        batches.append(line.past.model_copy(update={"changes": changes, "segment": segment}))
    return History(name=name, batches=tuple(batches))


def line_of(store: Store, batch: str) -> HistoryLine | None:
    return next(_lines(store, [batch]), None)


def _kept_lines(store: Store, statuses: Mapping[str, Status | None]) -> list[HistoryLine]:
    credentials, stamps = store.history.credentials_stamp(), store.derived.stamps_of([*statuses])
    wanted = {batch: (statuses[batch], stamps[batch], credentials) for batch in statuses}
    found = {batch: store.memory.peek(("line", batch), wanted[batch]) for batch in wanted}
    for line in _lines(store, [batch for batch in found if not found[batch]]):
        found[batch := line.past.batch] = line
        store.memory.put(("line", batch), wanted[batch], line)
    return list(filter(None, found.values()))


def _lines(store: Store, ids: Sequence[str]) -> Iterator[HistoryLine]:
    """`ids` has the oldest first."""
    approvals, stamps = Approvals(store), store.derived.stamps_of(ids)
    read = store.history.among(ids)
    while chunk := list(islice(read, _AT_ONCE)):
        live = (each.result for each in chunk if isinstance(each, StoredBatch))
        ranked = {each.batch: stamps[each.batch] for each in live if each.rankings}
        people, gates = people_by_batch(store, ranked), batch_verdicts(store, ranked)
        for stored in chunk:
            if isinstance(stored, HistoryLine):
                yield stored
                continue
            batch, rules = stored.result.batch, stored.setup.tournament
            result = approvals.added_to(stored.result, stored.setup.baselines)
            result = with_verdict(result, people.get(batch))
            own = gates[batch].verdict if batch in gates else None
            yield _line(result, rules, worst(own, judge_verdict(store, result, rules)))


def _line(result: Result, rules: Tournament, gate: Verdict | None) -> HistoryLine:
    against, stopping = rules.reference or rules.opponent, result.stopping
    people = result.rankings and result.rankings.overall.people
    past = PastBatch(
        batch=result.batch,
        short_name=result.short_name,
        created=result.created,
        label=result.label,
        commit=result.commit,
        status=result.status,
        against=against,
        measure="rating" if rules.reference else "win_rate",
        scores=tuple(_scores(result, against, rated=bool(rules.reference))),
        stopped_after=stopping.overall.tasks if stopping and stopping.early else None,
        uninformative=bool(result.uninformative),
        gate=gate,
        judge_version=result.judge.version,
        judge_checks=_judge_checks(result),
        people=people.verdict if people else None,
        changes=(),
        segment=0,
    )
    facts = (
        Fact(change=change, scope=scope, digest=digest(value))
        for (change, scope), value in _facts(result, rules, against)
        if value is not None
    )
    return HistoryLine(name=result.name, past=past, facts=tuple(facts))


def _facts(
    result: Result, rules: Tournament, against: str
) -> Iterator[tuple[tuple[Change, str], object]]:
    """What must stay the same for scores to compare. None is not known, as in a stopped batch."""
    yield ("judge", ""), sorted({judge.version for judge in result.judges})
    for judge in result.judges:
        yield ("judge", judge.version), sorted(set(judge.reported_models)) or None
    yield ("tasks", ""), result.task_set
    yield ("reference", ""), (against, bool(rules.reference))
    outputs = next((each.fingerprint for each in result.candidates if each.name == against), None)
    # Other tasks have other outputs, which is no change of the reference.
    yield ("reference", result.task_set), outputs if result.rankings else None
    yield ("control", ""), (rules.control or "") if rules.reference else None


def _scores(result: Result, against: str, *, rated: bool) -> Iterator[Score]:
    if result.rankings is None or not result.has_answer:
        return
    overall, found = result.rankings.overall, {}
    if rated:
        linked = next((group for group in overall.groups if against in group), ())
        found = {s.candidate: (s.rating, s.low, s.high) for s in overall.ranking}
        found = {name: found[name] for name in linked if name != against}
    for duel in () if rated else overall.head_to_head:
        if duel.opponent == against:
            found[duel.candidate] = duel.rate, duel.low, duel.high
        elif duel.candidate == against:
            low, high = (
                None if end is None else round(1 - end, 6) for end in (duel.high, duel.low)
            )
            found[duel.opponent] = round(1 - duel.rate, 6), low, high
    for name, (value, low, high) in sorted(found.items(), key=lambda item: -item[1][0]):
        yield Score(
            candidate=name,
            value=value,
            low=None if result.is_adaptive else low,
            high=None if result.is_adaptive else high,
            worse_on=tuple(each.tag for each in result.regressions if each.candidate == name),
        )


def _judge_checks(result: Result) -> CheckStatus:
    found = {
        judge.health.claim(claim).status if judge.health else "not_tested"
        for judge in result.judges
        for claim in _CLAIMS
    }
    if any(judge.health and judge.health.unfinished for judge in result.judges):
        found.discard("passed")
    return next((status for status in get_args(CheckStatus) if status in found), "not_tested")
