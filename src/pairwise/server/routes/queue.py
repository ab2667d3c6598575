"""Blind labelling, under the name of the caller's token."""

from pydantic import Field

from pairwise.api import review
from pairwise.records.base import Name, Record
from pairwise.records.judging.pairs import Winner
from pairwise.records.review.promotions import Promoted, Promotion, Target
from pairwise.records.review.queue import BlindItem, Mark, Only, QueuePage, Reveal
from pairwise.server.access import OpenStore, Reader, Reviewer, find_batch
from pairwise.server.routes.conventions import After, Limit, api_router

router = api_router("queue")


class Answer(Record):
    winner: Winner | None = None
    """For a pair: A is the first of the `outputs` that you were shown."""
    grades: dict[Name, Mark] = Field(default={}, max_length=100)
    """For a single output: one for each of its `criteria`."""
    note: str = Field(default="", max_length=10_000)
    """A correction without one keeps your earlier note, unless `clear_note` is set."""
    clear_note: bool = False


class Proposal(Record):
    to: Target
    reason: str = Field(default="", max_length=10_000)
    """With A and B as you were shown them. By default, the labels' notes."""
    critical: bool = False


class Withdrawal(Record):
    why: str = Field(min_length=1, max_length=10_000)
    """It stays on record, with your name and the time."""
    target: Target | None = None
    """Needed if the item is both an anchor and a golden row."""
    criterion: Name | None = None
    """Of a single output's golden rows, this one alone."""


class Edit(Withdrawal):
    reason: str = Field(default="", max_length=10_000)
    """With A and B as you were shown them. By default, it stays as it is."""
    critical: bool | None = None


@router.get("/queue")
def list_items(
    caller: Reader,
    store: OpenStore,
    batch: str | None = None,
    collection: str | None = None,
    only: Only = "all",
    after: After = None,
    limit: Limit = 50,
) -> QueuePage:
    """In the order for labelling. `only=waiting` leaves out what you have labelled."""
    batch = batch and find_batch(store, batch)
    return review.review_queue(
        batch,
        collection=collection,
        who=caller.name,
        store=store,
        only=only,
        after=after,
        limit=limit,
    )


@router.get("/queue/{item}")
def show_item(caller: Reviewer, item: str, store: OpenStore) -> BlindItem:
    """Without names or the judge's verdict, on sides drawn for you. Needs a reviewer."""
    return review.review_item(item, who=caller.name, store=store)


@router.post("/queue/{item}/labels")
def label(caller: Reviewer, item: str, answer: Answer, store: OpenStore) -> Reveal:
    """Answers with the judge's verdict. A second label corrects the first. Needs a reviewer."""
    return review.label(item, who=caller.name, store=store, **dict(answer))


@router.get("/queue/{item}/labels")
def show_labels(caller: Reviewer, item: str, store: OpenStore) -> Reveal:
    """The judge's verdict and everyone's labels. A conflict until you have given yours."""
    return review.reveal(item, who=caller.name, store=store)


@router.post("/queue/{item}/promotions")
def promote(caller: Reviewer, item: str, proposal: Proposal, store: OpenStore) -> list[Promotion]:
    """Make an item that you have labelled an anchor or a golden row. Needs a reviewer.

    If it is one already, `who` and `at` stay those of its maker, and a new `reason` or `critical`
    is applied as an edit, which `change` records.
    """
    review.reveal(item, who=caller.name, store=store)  # The answer would give away others' labels.
    asked = proposal.model_dump(exclude={"to"})
    made = review.promote(item, target=proposal.to, who=caller.name, store=store, **asked)
    return list(made.promotions)


@router.post("/queue/{item}/promotions/edits")
def edit_promotion(caller: Reviewer, item: str, edit: Edit, store: OpenStore) -> Promoted:
    """Edit the anchor or golden rows of an item that you have labelled. Needs a reviewer."""
    review.reveal(item, who=caller.name, store=store)
    return review.edit_promotion(item, who=caller.name, store=store, **dict(edit))


@router.post("/queue/{item}/promotions/withdrawals")
def withdraw_promotion(
    caller: Reviewer, item: str, asked: Withdrawal, store: OpenStore
) -> Promoted:
    """Withdraw the anchor or golden rows of an item that you have labelled. Needs a reviewer."""
    review.reveal(item, who=caller.name, store=store)
    return review.withdraw_promotion(item, who=caller.name, store=store, **dict(asked))


@router.get("/promotions")
def list_promotions(
    _: Reviewer,
    store: OpenStore,
    target: Target = "anchor",
    batch: str | None = None,
    collection: str | None = None,
    judge: str | None = None,
    history: bool = False,
) -> Promoted:
    """The anchors or golden rows in use or, with `history`, every decision. Needs a reviewer."""
    batch = batch and find_batch(store, batch)
    return review.promoted(
        target=target, batch=batch, collection=collection, judge=judge, history=history, store=store
    )
