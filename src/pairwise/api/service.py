"""Take in, cancel, resume and decide on batches, for the API and the pages alike."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress

from fastapi import HTTPException

from pairwise.api.review import promoted
from pairwise.batch.imported import may_run
from pairwise.batch.plan.preflight import preflight
from pairwise.batch.plan.prepare import Prepared, new_batch_id, prepare
from pairwise.batch.results.current import result_of
from pairwise.errors import ConflictError, InputError, PairwiseError
from pairwise.launch.attempt import check_changes
from pairwise.readers.problems import short
from pairwise.records.base import digest
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.results.batch import Result
from pairwise.records.service.orders import Changes
from pairwise.records.service.submissions import QuarantineDecision, Resumption, Submission
from pairwise.records.service.tokens import Caller
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.records.versions.history import BaselineFile
from pairwise.review.promotion.promote import promoted_anchors
from pairwise.review.quarantine.decisions import reject, release
from pairwise.review.quarantine.rejudge import Mended, rejudge
from pairwise.server.errors import FieldError
from pairwise.service.offered_judges import DEFAULT_CEILING, Offer
from pairwise.service.scheduler import Line
from pairwise.service.submitted_inputs import check_budget, inputs_of
from pairwise.store.service.launches import Keyed
from pairwise.store.store import Store

_log = logging.getLogger("pairwise.server")


class Desk:
    def __init__(self, store: Store, offers: Mapping[str, Offer], line: Line) -> None:
        self.offers, self.line = offers, line
        self._store, self._launches = store, store.launches
        self._planning = threading.Lock()  # One at a time leaves memory and threads for readers.

    def submit(
        self, submission: Submission, caller: Caller, key: str | None = None
    ) -> tuple[str, bool]:
        """The batch's id, and whether it is new. A caller's `key` makes at most one batch."""
        wanted = Keyed(_digest(submission), new_batch_id(submission.name))
        with self._planning:
            earlier = self._launches.keyed(caller.name, key) if key else None
            if earlier and self._store.batches.exists(_batch_of(earlier, wanted)):
                return earlier.batch, False
            prepared = self._prepare(submission)  # Before the key is taken: a refusal spends none.
            keyed = self._launches.take_key(caller.name, key, wanted) if key else wanted
            self.line.join(batch := _batch_of(keyed, wanted))
            try:
                prepared.freeze(self._store, batch)
            except PairwiseError:
                if key and self._store.batches.exists(batch):  # Another service was first.
                    return batch, False
                raise
        _log.info("%r submitted batch %r.", caller.name, batch)
        return batch, True

    def cancel(self, batch: str, caller: Caller) -> None:
        """Ask a batch to stop. It becomes `incomplete` once the calls in flight are stored."""
        stopping = self._store.batches.request_stop(batch)
        if not stopping and (status := self._store.batches.status(batch)) != "incomplete":
            raise ConflictError(f"Batch {batch} is {status}, so there is nothing to cancel.")
        _log.info("%r cancelled batch %r.", caller.name, batch)

    def resume(self, batch: str, asked: Resumption, caller: Caller) -> None:
        check_budget(asked, self._ceiling(batch))
        changes = Changes(who=caller.name, **asked.model_dump())
        check_changes(self._store, batch, changes)
        self.line.rejoin(batch, changes)
        _log.info("%r resumed batch %r.", caller.name, batch)

    def decide(self, batch: str, decision: QuarantineDecision, caller: Caller) -> Result:
        """The batch or, if it is judged again, the new one: by its judge as offered today."""
        store, who, reason, number = self._store, caller.name, decision.reason, decision.number
        if decision.kind == "reject":
            return reject(store, batch, who=who, reason=reason, number=number)
        if decision.kind == "release":
            result = release(store, batch, who=who, reason=reason, number=number)
            if decision.resume and result.status == "incomplete" and may_run(result.decisions):
                with suppress(ConflictError):  # Someone else has resumed it.
                    self.resume(batch, Resumption(), caller)
            return result_of(store, batch)
        offer = self._offer_for(store.batches.setup(batch).tournament)
        mended = Mended(offer.settings, *self._evidence(offer)) if offer else None
        result = rejudge(store, batch, mended=mended, who=who, reason=reason, number=number)
        self.line.join(result.batch)
        return result

    def _prepare(self, submission: Submission) -> Prepared:
        if (offer := self.offers.get(submission.judge)) is None:
            remedy = "The operator offers judges with `pairwise serve --judge FILE`."
            if self.offers:
                remedy = f"Choose one of: {', '.join(self.offers)}."
            raise FieldError("judge", f'No judge "{short(submission.judge)}" is offered. {remedy}')
        anchors, baselines = self._evidence(offer)
        inputs = inputs_of(submission, offer, anchors)
        suspended = promoted(judge=offer.name, store=self._store).notices
        inputs = inputs.model_copy(update={"notes": (*inputs.notes, *suspended)})
        try:
            preflight(inputs, lambda _: f'judge "{offer.name}"', workers_here=False)
            return prepare(inputs, baselines, self._store, submission.fresh)
        except InputError as error:
            about_budget = "`budget`" in str(error) or "`max_cost`" in str(error)
            raise FieldError("budget" if about_budget else "candidates", str(error)) from None

    def _evidence(self, offer: Offer) -> tuple[tuple[Anchor, ...], BaselineFile | None]:
        """The judge's anchors, with those that reviewers promoted, and its baseline file."""
        try:
            anchors, baselines = offer.evidence()
        except InputError as error:
            _log.error("%s", error)
            raise HTTPException(
                503, "This judge's anchors or baseline cannot be read. The service's log says why."
            ) from None
        ids = {anchor.id for anchor in anchors}
        kept = (a for a in promoted_anchors(self._store, offer.name) if a.id not in ids)
        return (*anchors, *kept), baselines

    def _offer_for(self, tournament: Tournament) -> Offer | None:
        return self.offers.get(next(iter(tournament.judges)))

    def _ceiling(self, batch: str) -> Budget:
        """That of the batch's judge or, for one that is not offered, the batch's own budget."""
        tournament = self._store.batches.setup(batch).tournament
        if offer := self._offer_for(tournament):
            return offer.ceiling
        return DEFAULT_CEILING if tournament.budget == Budget() else tournament.budget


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
