"""Losses and history over HTTP."""

import pairwise
from tests.service import serving


def test_routes_give_what_the_functions_give_and_refuse_unknown_names(memory_arena):
    batch, store = memory_arena.run().batch, memory_arena.store
    asked = {"candidate": "poor", "opponent": "good", "limit": 2}
    lost = pairwise.losses(batch, store=store, **asked).model_dump(mode="json")
    history = pairwise.history(store=store).model_dump(mode="json")
    assert (lost["lost"], len(lost["losses"]), len(history["batches"])) == (10, 2, 1)
    with serving(store, judges=[memory_arena.file], at_once=0) as served:
        client, losses = served.client("reader"), f"/api/v1/batches/{batch}/losses"
        assert client.get(losses, params=asked).json() == lost
        assert client.get("/api/v1/history").json() == history
        assert client.get(losses, params={"tag": "none"}).status_code == 422
        assert client.get("/api/v1/history", params={"name": "other"}).status_code == 404
