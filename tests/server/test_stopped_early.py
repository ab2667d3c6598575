"""A batch that stopped early, over HTTP: it can go on, and no reader keeps its old result."""

from pairwise.launch.attempt import attempt
from pairwise.records.service.driver_orders import Changes
from tests.service import serving, submission, wait_for


def test_resume_takes_a_batch_that_stopped_early_to_its_end(memory_arena):
    arena = memory_arena
    arena.anchors = arena.anchors[:4]
    rules = {"stop": "when_decided", "incumbent": "poor", "gates": [{"win_rate_above": "50%"}]}
    with serving(arena.store, judges=[arena.write()], at_once=0) as served:
        client = served.client("operator")
        batch = client.post("/api/v1/batches", json=submission(tasks=50, **rules)).json()["batch"]
        url = f"/api/v1/batches/{batch}"

        def driven():
            attempt(batch, Changes(), arena.store, launched=True)
            page = wait_for(lambda: "held" in (t := client.get(f"/batches/{batch}").text) and t, 20)
            return client.get(f"{url}/gate").json()["conditions"][0]["detail"], page

        detail, page = driven()
        assert "on 30 tasks" in detail
        assert "after 30 of 50 tasks" in page
        assert "Judge the rest" in page
        assert "after 30 of 50 tasks" in client.get(f"{url}/ranking").json()["notices"][0]
        assert attempt(batch, Changes(), arena.store, launched=True).stopped_early
        assert client.post(f"{url}/resume", json={"to_end": False}).status_code == 409

        assert client.post(f"/batches/{batch}/resume").status_code == 409  # A stale form.
        queued = client.post(f"{url}/resume").json()
        assert (queued["status"], queued["ranking"]) == ("queued", None)
        assert (queued["pairs"]["pending"], queued["decisions"][0]["who"]) == (20, "otto")
        detail, page = driven()
        assert "on 50 tasks" in detail
        assert "100% of 50 tasks" in page
        assert "Judge the rest" not in page
        assert client.post(f"{url}/resume").status_code == 409
