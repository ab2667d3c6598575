"""Release or reject a quarantined batch. A quarantine takes one decision."""

from datetime import UTC, datetime

from pairwise.batch.judging.version_state import frozen_until
from pairwise.errors import InputError
from pairwise.records.results.batch import Result
from pairwise.records.review.quarantines import MAX_REASON
from pairwise.records.versions.history import Decision, DecisionKind
from pairwise.review.current_result import result_of
from pairwise.store.store import Store


def release(
    store: Store, batch: str, *, who: str, reason: str, number: int | None = None
) -> Result:
    """Waive what fired. The batch is then `released` or, if it has pairs to go, `incomplete`.

    `number` is that of the `Quarantine` that the reviewer saw. A decision that comes second, or
    is about an earlier quarantine, raises `ConflictError`.
    """
    decision, batch = decided("release", who, reason), store.batches.find(batch)
    view, file = store.quarantines.undecided(batch, number), store.batches.setup(batch).baselines
    for waiver in view.waivers:
        if waiver.check == "version" and (until := frozen_until(waiver.judge, store, file)):
            raise InputError(
                f'Judge "{waiver.judge}" is frozen until {until}, so no other version may rank.\n'
                "Judge again with the approved version, or lift the freeze on record: "
                "pairwise judge unfreeze --reason TEXT"
            )
    store.quarantines.release(view, decision.model_copy(update={"waived": view.waivers}))
    return result_of(store, batch)


def reject(store: Store, batch: str, *, who: str, reason: str, number: int | None = None) -> Result:
    """Close the batch for good, without a ranking."""
    decision, batch = decided("reject", who, reason), store.batches.find(batch)
    view = store.quarantines.undecided(batch, number)
    store.quarantines.reject(view, decision, rejected(store.batches.result(batch), decision))
    return result_of(store, batch)


def rejected(result: Result, decision: Decision) -> Result:
    what = f"Judged again as {decision.subject}" if decision.subject else "Rejected"
    reasons = f"{what} by {decision.who}: {decision.reason}", *result.reasons
    return result.model_copy(update={"status": "rejected", "reasons": reasons})


def decided(kind: DecisionKind, who: str, reason: str) -> Decision:
    who, reason = who.strip(), reason.strip()
    if not 0 < len(who) <= 200:
        raise InputError("A decision needs a name of 1 to 200 characters.\nGive yours with --by.")
    if not reason:
        raise InputError("The reason is empty.\nSay why with --reason; it stays on record.")
    if len(reason) > MAX_REASON:
        raise InputError(f"The reason has over {MAX_REASON:,} characters.\nShorten it.")
    try:
        f"{who}{reason}".encode()
    except UnicodeEncodeError:
        raise InputError("The name or the reason is not valid Unicode.\nType it again.") from None
    return Decision(kind=kind, who=who, reason=reason, at=datetime.now(UTC))
