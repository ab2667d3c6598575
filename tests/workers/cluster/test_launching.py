"""Freezing a batch without driving it, and drivers in processes of their own."""

import time

import pytest

import pairwise
from pairwise.launch.detached_driver import launch
from pairwise.launch.enqueue import enqueue
from pairwise.readers.inputs.tournament import load_inputs


def test_inputs_in_memory_are_frozen_under_the_chosen_id_once(files):
    inputs = load_inputs(files.write())
    (files.folder / "tasks.jsonl").unlink()
    assert enqueue(inputs, store=files.store, batch="chosen") == "chosen"
    assert pairwise.show("chosen", store=files.store).status == "queued"
    assert not files.server.requests
    with pytest.raises(pairwise.InputError, match="already has a batch chosen"):
        enqueue(inputs, store=files.store, batch="chosen")


def test_batch_for_a_cluster_needs_no_key_here_and_a_driver_without_it_says_so(files):
    files.judge["api_key_env"] = "ONLY_ON_THE_NODES"
    with pytest.raises(pairwise.InputError, match="ONLY_ON_THE_NODES is not set"):
        enqueue(files.write(), store=files.store)
    batch = enqueue(files.write(), store=files.store, for_cluster=True)
    with pytest.raises(pairwise.InputError, match="ONLY_ON_THE_NODES is not set"):
        launch(batch, store=files.store)
    result = pairwise.show(batch, store=files.store)
    assert result.status == "incomplete"
    assert "ONLY_ON_THE_NODES" in result.reasons[0]


@pytest.mark.ray
def test_launched_batch_is_running_on_return_and_finishes_by_itself(files):
    batch = enqueue(files.write(), store=files.store)
    launch(batch, store=files.store)
    assert pairwise.show(batch, store=files.store).status == "running"
    while (result := pairwise.show(batch, store=files.store)).status == "running":
        time.sleep(0.2)
    assert [row.candidate for row in result.ranking] == ["good", "fair", "poor"]
