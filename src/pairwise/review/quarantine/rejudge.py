"""Judge a quarantined batch's outputs again, as a new batch that is linked to it."""

from collections.abc import Sequence
from typing import NamedTuple

from pairwise.batch.imported import check_may_run
from pairwise.batch.judging.version_state import Member, member_for
from pairwise.batch.plan.prepare import new_batch_id
from pairwise.checks.model_names import family_warning
from pairwise.errors import InputError
from pairwise.records.base import digest
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import JudgeResult, PairCounts, Parent, Result
from pairwise.records.review.quarantines import Quarantine
from pairwise.records.settings.candidates import Candidate, ModelCandidate, RecordedCandidate
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.records.versions.history import BaselineFile
from pairwise.review.quarantine.decisions import decided, rejected
from pairwise.store.batches.quarantines import Successor
from pairwise.store.store import Store

_CARRIED = "exclude", "import", "allow_run", "judge_to_end"
"""Decisions about which outputs to judge, and their source. They hold for the new batch too."""


class Mended(NamedTuple):
    """Takes the place of a batch's judges and their checks."""

    tournament: Tournament
    """Only `judge`, `panel`, `anchors` and `calibration` are taken from it."""
    anchors: tuple[Anchor, ...]
    baselines: BaselineFile | None
    budget: Budget | None = None
    """In place of the batch's own."""


def rejudge(
    store: Store,
    batch: str,
    *,
    who: str,
    reason: str,
    number: int | None = None,
    mended: Mended | None = None,
    fresh: bool = False,
) -> Result:
    """Reject the batch, and return a `queued` one with its outputs, for the caller to drive.

    `fresh` keeps none of its verdicts, and reuses none from the cache.
    """
    decision, batch = decided("rejudge", who, reason), store.batches.find(batch)
    view = store.quarantines.undecided(batch, number)
    check_may_run(batch, store)
    old, before = store.batches.result(batch), store.batches.setup(batch)
    inputs = next_inputs(store, batch, mended)
    tournament, file = inputs.tournament, mended.baselines if mended else before.baselines
    members = [member_for(name, judge, store, file) for name, judge in tournament.judges.items()]
    _refuse_unapproved(members, "FILE" if mended else batch)

    plan = store.batches.plan(batch) or before.estimate
    stale = _family_warnings(before.tournament)
    warnings = *(w for w in before.warnings if w not in stale), *_family_warnings(tournament)
    changes = {
        "tournament": tournament,
        "versions": {member.name: member.version for member in members},
        "baselines": file,
        "fresh": fresh or before.fresh,
        "estimate": plan,
        "warnings": warnings,
    }
    setup: Setup = before.model_copy(update=changes)
    judge, *panel = (
        JudgeResult(name=m.name, version=m.version, model=m.judge.model, approved=m.approved)
        for m in members
    )
    while store.batches.exists(successor := new_batch_id(old.name, digits=4)):
        pass
    result = Result(
        **old.model_dump(include={"name", "label", "commit", "schedule", "seed", "task_set"}),
        batch=successor,
        status="queued",
        judge=judge,
        panel=tuple(panel),
        pairs=PairCounts(planned=plan.pairs, pending=plan.pairs),
        warnings=warnings,
        parent=Parent(batch=batch, kept_verdicts={} if fresh else _kept(view, members)),
        created=decision.at,
        anchor_set=digest([anchor.model_dump(mode="json") for anchor in inputs.anchors])[:12],
    )
    for member in members:
        store.judges.add_version(member.as_version())
    decision = decision.model_copy(update={"subject": successor})
    carried = [each for each in old.decisions if each.kind in _CARRIED]
    new = Successor(result, setup, inputs, carried)
    store.quarantines.reject(view, decision, rejected(old, decision), new)
    return store.batches.result(successor)


def next_inputs(store: Store, batch: str, mended: Mended | None) -> Inputs:
    """The batch's frozen inputs, as the batch that judges it again has them."""
    inputs, tournament = store.batches.inputs(batch), store.batches.setup(batch).tournament
    if store.batches.plan(batch):  # Without one, it was stopped before its candidates had run.
        recorded = tuple(_recorded(each, batch) for each in tournament.candidates)
        tournament = tournament.model_copy(update={"candidates": recorded})
    if mended is None:
        return inputs.model_copy(update={"tournament": tournament})
    name, judge = next(iter(mended.tournament.judges.items()))
    taken = {key: getattr(mended.tournament, key) for key in ("panel", "anchors", "calibration")}
    taken["judge"] = judge.model_copy(update={"name": name})  # It may go by its tournament's name.
    taken["budget"] = mended.budget or tournament.budget
    tournament = tournament.model_copy(update=taken)
    return inputs.model_copy(update={"tournament": tournament, "anchors": mended.anchors})


def _recorded(candidate: Candidate, batch: str) -> RecordedCandidate:
    """So that nothing can run it again, and nobody needs its key or its program."""
    if isinstance(candidate, RecordedCandidate):
        return candidate
    family = candidate.model if isinstance(candidate, ModelCandidate) else candidate.family
    return RecordedCandidate(name=candidate.name, outputs=f"batch {batch}", family=family)


def _kept(view: Quarantine, members: Sequence[Member]) -> dict[str, int]:
    versions = {member.name: member.version for member in members}
    return {
        judge.name: judge.onset.reusable_verdicts
        for judge in view.judges
        if judge.onset.reusable_verdicts and versions.get(judge.name) == judge.version
    }


def _refuse_unapproved(members: Sequence[Member], target: str) -> None:
    """Before the quarantine's one decision is spent on a batch that could not rank either."""
    for member in members:
        if objection := member.objection(target):
            raise InputError(f"The new batch would be quarantined too.\n{objection}")


def _family_warnings(tournament: Tournament) -> list[str]:
    models = {
        c.name: c.model if isinstance(c, ModelCandidate) else c.family or c.name
        for c in tournament.candidates
    }
    warnings = (family_warning(judge.model, models) for judge in tournament.judges.values())
    return list(filter(None, warnings))
