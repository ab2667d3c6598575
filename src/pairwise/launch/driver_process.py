"""The driver's side of `launch` and `submit`: carry out an order, and report on standard output."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from pydantic import ValidationError

from pairwise.errors import InputError, PairwiseError, cause_of
from pairwise.launch.attempt import attempt, checked_cluster
from pairwise.launch.driver_messages import Reporter, release
from pairwise.launch.enqueue import enqueue
from pairwise.records.results.batch import Result
from pairwise.records.service.driver_orders import Order, Submission
from pairwise.store.location import label_of, url_of

_SAME_RELEASE = "Install the same version on both machines."


def carry_out(
    file: IO[bytes], stop: threading.Event, named: Callable[[str], None]
) -> Result | None:
    """None if the order was refused, or the attempt ended in an error."""
    reporter = Reporter()
    try:
        with ExitStack() as stack:
            order = _read(file, reporter)
            named(order.batch)
            if order.on_cluster:
                require_lasting(os.environ.get("PAIRWISE_STORE"), "PAIRWISE_STORE on the head")
            if is_new := order.submission is not None:
                order = _freeze(order, order.submission, stack)
            result = attempt(
                order.batch,
                order.changes,
                None,
                address="auto" if order.on_cluster else None,
                checked=is_new,
                launched=order.queued,
                progress=reporter.progress,
                stop=stop,
            )
    except (PairwiseError, KeyboardInterrupt) as error:
        reporter.say("failed" if reporter.accepted else "refused", str(error) or "It was stopped.")
        return None
    except Exception as error:
        if reporter.accepted:  # For `pairwise status`, which has only the log.
            reporter.say("failed", f"Its driver crashed: {cause_of(error)}")
        raise
    if not reporter.accepted:
        reporter.say(
            "refused", f"Batch {result.batch} is {result.status}, so it cannot be resumed."
        )
        return None
    reporter.say("ended", " ".join([f"The batch is {result.status}.", *result.reasons]), result)
    return result


def require_lasting(store: str | None, where: str) -> None:
    """Refuse a store that a job cannot be trusted to find again."""
    if not store or url_of(store).drivername == "sqlite":
        found = f"is {label_of(store)}" if store else "is not set"
        raise InputError(
            f"{where} {found}, and a store in a file would vanish with the job or its node.\n"
            "Set PAIRWISE_STORE to a PostgreSQL URL in the head's environment, before `ray start`."
        )


def _read(file: IO[bytes], reporter: Reporter) -> Order:
    text = file.read()
    try:
        order = Order.model_validate_json(text)
    except ValidationError as error:  # Another release may write other fields.
        _check_release(json.loads(text)["release"])
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"The driver does not understand `{field}`.\n{_SAME_RELEASE}") from None
    reporter.batch = order.batch
    _check_release(order.release)
    return order


def _check_release(theirs: str) -> None:
    if theirs != release():
        raise InputError(
            f"The driver's machine has pairwise {release()}, and this one has pairwise {theirs}.\n"
            f"{_SAME_RELEASE}"
        )


def _freeze(order: Order, sent: Submission, stack: ExitStack) -> Order:
    """Check the nodes, store the batch, and return the order without its bulk."""
    stack.enter_context(checked_cluster("auto", sent.inputs.tournament))
    enqueue(
        sent.inputs,
        fresh=sent.fresh,
        yes=True,  # The sender was asked.
        batch=order.batch,
        baselines=sent.baselines,
        for_cluster=True,
    )
    return order.model_copy(update={"submission": None})
