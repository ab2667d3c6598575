"""Gather a tournament's batches, and mark where their scores stop being comparable."""

from collections.abc import Iterator
from typing import get_args

from pairwise.batch.results.approvals import Approvals
from pairwise.records.base import digest
from pairwise.records.judging.checks import CheckStatus, Claim
from pairwise.records.results.batch import Result
from pairwise.records.results.history import Change, Fact, History, HistoryLine, PastBatch, Score
from pairwise.records.settings.tournament import Tournament
from pairwise.report.gates.kept import kept_verdict
from pairwise.review.current_result import result_of
from pairwise.store.batches.history import StoredBatch
from pairwise.store.store import Store

_CLAIMS: tuple[Claim, ...] = "unchanged", "reads_outputs"


def history_of(
    store: Store, name: str, *, last: int | None = None, until: str | None = None
) -> History:
    """The `last` few batches, up to and including the batch `until`."""
    approvals = Approvals(store)
    known: dict[tuple[Change, str], str] = {}
    batches, segment = [], 0
    for stored in store.history.of(name, last=last, until=until):
        line = _line(store, stored, approvals)
        facts = {(fact.change, fact.scope): fact.digest for fact in line.facts}
        changed = {key[0] for key, value in facts.items() if known.get(key, value) != value}
        known |= facts
        segment += bool(changed)
        changes = tuple(change for change in get_args(Change) if change in changed)
        batches.append(line.past.model_copy(update={"changes": changes, "segment": segment}))
    return History(name=name, batches=tuple(batches))


def line_of(store: Store, batch: str) -> HistoryLine | None:
    return next((_line(store, s, Approvals(store)) for s in store.history.among([batch])), None)


def _line(store: Store, stored: StoredBatch | HistoryLine, approvals: Approvals) -> HistoryLine:
    if isinstance(stored, HistoryLine):
        return stored
    rules = stored.setup.tournament
    if stored.labels:
        result = result_of(store, stored.result.batch)  # With what people say of it today.
    else:
        result = approvals.added_to(stored.result, stored.setup.baselines)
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
        gate=kept_verdict(store, result, rules, stored.gate_verdict, stored.labels),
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
