"""Read a batch's quarantine, and say what can be done about it today."""

import shlex
from collections.abc import Iterator, Sequence

from pairwise.batch.imported import may_run
from pairwise.batch.judging.version_state import approved_baseline, frozen_until
from pairwise.checks.check import Fault
from pairwise.checks.registry import fault
from pairwise.errors import NotFoundError
from pairwise.records.review.quarantines import NextStep, Quarantine
from pairwise.store.store import Store


def quarantine(store: Store, batch: str, *, provisional: bool = False) -> Quarantine:
    """What fired, why and when. The provisional ranking is left out unless it is asked for."""
    batch = store.batches.find(batch)
    status, held = store.batches.status(batch), store.quarantines.view(batch)
    if held is None:
        raise NotFoundError(
            f"Batch {batch} is {status}, and was never quarantined.\n"
            f"See it with `pairwise show {batch}`."
        )
    view = held.model_copy(update={"status": status, "decisions": store.batches.decisions(batch)})
    today = {
        "next_steps": tuple(_open_steps(store, view) if status == "quarantined" else _after(view)),
        "provisional": store.quarantines.provisional(batch) if provisional else None,
    }
    return view.model_copy(update=today)


def _after(view: Quarantine) -> Iterator[NextStep]:
    batch = shlex.quote(view.batch)
    if view.status == "incomplete":
        advice = "Go on with it. The checks that were not waived run again."
        yield NextStep(action="resume", advice=advice, command=f"pairwise resume {batch}")
    elif view.status == "released":
        yield NextStep(action="show", advice="See its ranking.", command=f"pairwise show {batch}")
    elif again := [d.subject for d in view.decisions if d.kind == "rejudge"]:
        advice, command = "See the batch that took its place.", shlex.quote(again[-1])
        yield NextStep(action="show", advice=advice, command=f"pairwise show {command}")


def _open_steps(store: Store, view: Quarantine) -> Iterator[NextStep]:
    batch, file = shlex.quote(view.batch), store.batches.setup(view.batch).baselines
    frozen = [j for j in view.judges if j.objection and frozen_until(j.name, store, file)]
    # An approval since the quarantine has already answered the question of the version.
    approvals = [approved_baseline(judge.name, store, file) for judge in view.judges]
    approved = all(
        kept and kept.approval and kept.approval.at > view.at and kept.baseline.version == j.version
        for kept, j in zip(approvals, view.judges, strict=True)
    )
    fired = [fault(check.check) for judge in view.judges for check in judge.checks]
    changed = any(judge.objection for judge in view.judges) and not approved
    if not may_run(view.decisions):
        yield NextStep(
            action="allow_run",
            advice="It was imported, so it calls no judge and runs no command until you allow it.",
            command="pairwise review import FILE --allow-run",
        )

    def decide(verb: str) -> str:
        return f"pairwise review {verb} {batch} --reason TEXT"

    new_settings = changed or any(each.needs_new_settings for each in fired)
    rejudge = NextStep(
        action="rejudge",
        advice=f"{_remedy(fired, changed, approved)} {_cost(view)}",
        command=decide("rejudge") + " --tournament FILE" * new_settings,
    )
    steps = [rejudge]
    if not (frozen or approved) and all(each.approvable for each in fired):
        advice = (
            "If the judge is now as you want it, approve it, and then judge again. "
            "It must still get its known answers right."
        )
        command = f"pairwise judge approve {batch} --reason TEXT"
        approve = NextStep(action="approve", advice=advice, command=command)
        steps.insert(0 if changed and not fired else 1, approve)
    yield from steps
    if not frozen:
        yield NextStep(action="release", advice=_releasing(view), command=decide("release"))
    advice = "If you do not need this batch, close it for good. It never gets a ranking."
    yield NextStep(action="reject", advice=advice, command=decide("reject"))


def _remedy(fired: Sequence[Fault], changed: bool, approved: bool) -> str:
    if approved:
        return "The judge has been approved since, so judge the same outputs again."
    if changed:
        return "If the change was not meant, restore the judge's settings and judge again."
    return next((each.remedy for each in fired if each.remedy), None) or (
        "Correct the judge, its server or the known answers, and judge again."
    )


def _cost(view: Quarantine) -> str:
    kept = min(judge.onset.reusable_verdicts for judge in view.judges) // 2
    pairs = view.pairs.planned - view.pairs.decided_by_verifier - view.pairs.identical
    if not kept:
        return f"That takes up to {pairs:,} pairs, and runs no candidate again."
    return (
        f"If the judge proves to be as it was before the trouble began, about {kept:,} of "
        f"{pairs:,} pairs are kept. No candidate runs again."
    )


def _releasing(view: Quarantine) -> str:
    advice = "If this does not matter here, accept it for this batch alone. Every report says so."
    not_run = any(judge.not_run for judge in view.judges)
    if view.finished:
        unchecked = ", although some checks did not run after the last pair" * not_run
        return f"{advice} The ranking is published at once{unchecked}."
    others = "Checks that did not get to run" if not_run else "The other checks"
    return f"{advice} It then has to be resumed. {others} can quarantine it again."
