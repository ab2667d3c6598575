"""Have a stored batch driven by a process of its own, which outlives the caller."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from pairwise.errors import PairwiseError, StoreError
from pairwise.launch.cluster_jobs import start_job
from pairwise.launch.driver_messages import await_acceptance, release
from pairwise.launch.driver_process import require_lasting
from pairwise.records.service.driver_orders import Changes, Order
from pairwise.store.location import DEFAULT_STORE, Location, resolve
from pairwise.store.store import open_store


def launch(
    batch: str,
    *,
    store: Location = None,
    address: str | None = None,
    changes: Changes | None = None,
) -> None:
    """Drive a `queued` batch, new or resumed, and return once its driver holds it.

    With `address`, the URL of a Ray cluster's Jobs API, the driver is a job there, and finds the
    store in its node's environment. A batch that cannot start is left `incomplete`, with the
    reason that is also raised.
    """
    where = resolve(store)
    with open_store(where) as opened:
        batch = opened.batches.find(batch)
    order = Order(
        release=release(),
        batch=batch,
        on_cluster=bool(address),
        queued=True,
        changes=changes or Changes(),
    )
    try:
        if address:
            require_lasting(where, "The store")
            start_job(order, address)
        else:
            _detach(order, where)
    except PairwiseError as error:
        with suppress(StoreError), open_store(where) as opened:
            opened.batches.abandon(batch, str(error))
        raise


def log_path(batch: str, location: Location) -> Path:
    """Where the drivers that this machine launches for a batch write their log."""
    store = resolve(location)
    beside = Path(DEFAULT_STORE if "://" in store else store).expanduser().parent
    return beside / "logs" / f"{batch}.log"


def _detach(order: Order, store: str) -> None:
    path = log_path(order.batch, store)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as log:
            earlier = log.tell()
            driver = subprocess.Popen(
                [sys.executable, "-P", "-m", "pairwise", "drive", "-"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | {"PAIRWISE_STORE": store, "PAIRWISE_LOG": "json"},
                start_new_session=True,
            )
    except OSError as error:
        raise StoreError(f"Cannot start a driver that logs to {path}: {error}.") from None
    waiting = threading.Thread(target=_await_end, args=[driver, order, store], daemon=True)
    waiting.start()
    await_acceptance(waiting.is_alive, lambda: path.read_bytes()[earlier:].decode(errors="replace"))


def _await_end(driver: subprocess.Popen[bytes], order: Order, store: str) -> None:
    """Reap the driver, which must not seem to hold its lease, and say what it could not."""
    driver.communicate(order.model_dump_json().encode())
    status = driver.returncode
    if status < 0:
        cause = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        cause += ", as when the machine runs out of memory" * (status == -signal.SIGKILL)
    elif status == 1:  # No way of ending in order has this status.
        cause = "crashed"
    else:
        return
    with suppress(PairwiseError), open_store(store) as opened:
        if opened.batches.status(order.batch) == "incomplete":
            reason = f"Its driver {cause}. Its log is {log_path(order.batch, store)}."
            opened.batches.abandon(order.batch, reason)
