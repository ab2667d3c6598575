"""A driver that crashes, or is killed, leaves its cause on the batch's page."""

import os
import signal

import pytest

import pairwise
from pairwise.launch import attempt
from pairwise.launch.detached_driver import launch, log_path
from pairwise.launch.enqueue import enqueue
from tests.service import serving, wait_for
from tests.store.samples import sql


def test_exception_is_the_batchs_reason_and_it_can_be_resumed(arena, monkeypatch):
    monkeypatch.setattr(attempt, "run_batch", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        arena.run()
    monkeypatch.undo()
    result = pairwise.show("latest", store=arena.store)
    assert result.status == "incomplete"
    assert result.reasons == ("Its driver crashed: ZeroDivisionError: division by zero",)
    assert arena.resume().status == "trusted"


@pytest.mark.ray
def test_killed_drivers_page_gives_the_signal_and_to_operators_the_log(files):
    batch = enqueue(files.write(), store=files.store)
    launch(batch, store=files.store)
    ((holder,),) = sql(files.store, "SELECT holder FROM leases")
    os.kill(int(holder.split()[-2]), signal.SIGKILL)
    wait_for(lambda: "signal" in str(pairwise.show(batch, store=files.store).reasons), 30)
    with serving(files.store, at_once=0) as served:
        pages = [served.client(r).get(f"/batches/{batch}").text for r in ("reader", "operator")]
    for page in pages:
        assert "ended by signal 9" in page
        assert str(log_path(batch, files.store)) in page
    assert ["The driver has started." in page for page in pages] == [False, True]
