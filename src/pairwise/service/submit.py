"""Take in a submission as a queued batch, at most once for each idempotency key."""

from collections.abc import Mapping, Sequence

from pairwise.batch.plan.preflight import preflight
from pairwise.batch.plan.prepare import Prepared, new_batch_id, prepare
from pairwise.errors import ConflictError, FieldError, InputError, PairwiseError
from pairwise.records.base import digest
from pairwise.records.review.queue import Scope
from pairwise.records.service.submissions import Submission
from pairwise.review.promotion.history import histories
from pairwise.service.offered_judges import Offer, offer_named
from pairwise.service.submitted_inputs import inputs_of
from pairwise.store.service.launches import Keyed
from pairwise.store.store import Store


def submit(
    store: Store,
    offers: Mapping[str, Offer],
    submission: Submission,
    caller: str,
    key: str | None,
    notes: Sequence[str] = (),
) -> tuple[str, bool]:
    """The batch's id, and whether it is new."""
    wanted = Keyed(_digest(submission), new_batch_id(submission.name))
    earlier = store.launches.keyed(caller, key) if key else None
    if earlier and store.batches.exists(_batch_of(earlier, wanted)):
        return earlier.batch, False
    prepared = prepare_submission(store, offers, submission, notes)  # A refusal spends no key.
    keyed = store.launches.take_key(caller, key, wanted) if key else wanted
    store.launches.add(batch := _batch_of(keyed, wanted))
    try:
        prepared.freeze(store, batch)
    except PairwiseError:
        if key and store.batches.exists(batch):  # Another service was first.
            return batch, False
        raise
    return batch, True


def prepare_submission(
    store: Store, offers: Mapping[str, Offer], submission: Submission, notes: Sequence[str]
) -> Prepared:
    """`notes` say what was left out or decided when the submission was read from files."""
    offer = offer_named(offers, submission.judge)
    anchors, baselines = offer.current_evidence(store)
    inputs = inputs_of(submission, offer, anchors)
    kept = histories(store, Scope(), judge=offer.name)
    suspended = (h.summary for h in kept if h.current.target == "anchor" and h.state == "suspended")
    inputs = inputs.model_copy(update={"notes": (*notes, *inputs.notes, *suspended)})
    try:
        preflight(inputs, lambda _: f'judge "{offer.name}"', workers_here=False)
        return prepare(inputs, baselines, store, submission.fresh)
    except InputError as error:
        about_budget = "`budget`" in str(error) or "`max_cost`" in str(error)
        raise FieldError("budget" if about_budget else "candidates", str(error)) from None


def _digest(submission: Submission) -> str:
    """The same for bodies that differ only in spacing, the order of keys or stated defaults."""
    return digest(submission.model_dump(mode="json", exclude_defaults=True))


def _batch_of(keyed: Keyed, wanted: Keyed) -> str:
    if keyed.digest != wanted.digest:
        raise ConflictError(
            f"This Idempotency-Key made batch {keyed.batch} from another body.\n"
            "Send that body again, or use a new key."
        )
    return keyed.batch
