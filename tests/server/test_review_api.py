import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

import pairwise
from pairwise.store.batches.batches import Batches
from tests.service import submission
from tests.store.samples import sql

API = "/api/v1"
CANDIDATES = "alpha", "beta", "gamma"


def every(client, path, **query):
    items = []
    while True:
        page = client.get(API + path, params=query).json()
        assert len(page["items"]) <= query["limit"]
        items += page["items"]
        if page["next"] is None:
            return items
        query["after"] = page["next"]


def labelled_item(client, batch):
    """Labels the queue's first item by the quality that its outputs state."""
    client.post(f"{API}/batches/{batch}/audit", json={"sample": 6})
    item = f"{API}/queue/{every(client, '/queue', batch=batch, limit=2)[0]['id']}"
    a, b = (output["text"][-1] for output in client.get(item).json()["outputs"])
    return item, client.post(f"{item}/labels", json={"winner": "A" if a > b else "B"}).json()


def test_batch_reads_as_it_does_from_python(stocked, played):
    client, path = stocked.client("reader"), f"{API}/batches/{played.trusted}"
    result = pairwise.show(played.trusted, store=played.arena.store)
    assert client.get(path).json() == json.loads(result.model_dump_json())
    ranking = client.get(f"{path}/ranking").json()["overall"]["ranking"]
    assert [each["candidate"] for each in ranking] == ["good", "fair", "poor"]
    gated = pairwise.gate(played.trusted, store=played.arena.store)
    assert client.get(f"{path}/gate").json() == json.loads(gated.model_dump_json())


def test_gate_reads_the_outcomes_once_and_keeps_no_failure(stocked, played, monkeypatch):
    client, path = stocked.client("reviewer"), f"{API}/batches/{played.trusted}/gate"
    reads, outcomes = [], Batches.outcomes

    def counted(*arguments):
        reads.append(arguments)
        if len(reads) == 1:
            raise pairwise.StoreError("The store is away.")
        return outcomes(*arguments)

    monkeypatch.setattr(Batches, "outcomes", counted)
    sql(stocked.store.location, "DELETE FROM derived")
    assert client.get(path).status_code == 503
    with ThreadPoolExecutor() as readers:
        assert set(readers.map(lambda _: client.get(path).status_code, range(8))) == {200}
    assert len(reads) == 2
    labelled_item(client, played.trusted)
    before = len(reads)
    assert (client.get(path).status_code, len(reads)) == (200, before)


def test_pages_cover_each_list_once(stocked, played):
    client, both = stocked.client("reader"), [played.held, played.trusted]
    assert [each["batch"] for each in every(client, "/batches", limit=1)] == both
    assert [each["batch"] for each in every(client, "/judges/arena/history", limit=1)] == both
    assert len(every(client, "/batches", status="trusted", limit=1)) == 1
    assert [each["name"] for each in every(client, "/judges", limit=1)] == ["arena"]
    assert every(client, "/offers", limit=1)[0]["budget"]["max_calls"] == 10_000
    pairs = every(client, f"/batches/{played.trusted}/pairs", limit=7)
    assert len({(each["task"], each["left"], each["right"]) for each in pairs}) == len(pairs) == 30
    assert len(every(client, f"/batches/{played.trusted}/pairs", candidate="poor", limit=7)) == 20


def test_pair_has_its_outputs_and_the_raw_replies_of_both_orders(stocked, played):
    client, path = stocked.client("reader"), f"{API}/batches/{played.trusted}"
    first = client.get(f"{path}/pairs").json()["items"][0]
    key = {name: first[name] for name in ("task", "trial", "left", "right")}
    pair = client.get(f"{path}/pair", params=key).json()
    assert [each["candidate"] for each in pair["outputs"]] == [key["left"], key["right"]]
    assert {call["swapped"] for call in pair["calls"]} == {False, True}
    assert {json.loads(call["raw"])["winner"] for call in pair["calls"]} == {"A", "B"}


def test_errors_have_one_form_and_never_name_the_store(stocked):
    client = stocked.client("operator")
    for path, status in {
        "/nowhere": 404,
        "/batches/absent": 404,
        "/batches?after=absent": 422,
        "/batches?limit=0": 422,
        "/batches/latest/cancel": 405,
        "/batches/%00": 400,
        "/queue?batch=absent": 404,
        "/queue/absent": 404,
        "/judges/a/b/history": 404,
    }.items():
        reply = client.get(API + path)
        assert reply.status_code == status, path
        assert reply.json()["error"].keys() == {"status", "code", "message", "fields"}
        assert "store.db" not in reply.text


def test_quarantined_ranking_is_read_only_on_explicit_request(stocked, played):
    client, path = stocked.client("operator"), f"{API}/batches/{played.held}"
    labelled_item(client, played.held)
    for part in "ranking", "pairs", "pair?task=t0&left=alpha&right=beta":
        assert client.get(f"{path}/{part}").status_code == 409
    for part in "", "/quarantine", "/gate", "/audit", "/agreement":
        reply = client.get(path + part)
        assert reply.status_code == 200
        assert '"rating"' not in reply.text
    assert "alpha" not in client.get(f"{API}/batches").text
    asked = {"provisional": True}
    assert '"rating"' in client.get(f"{path}/quarantine", params=asked).text
    assert client.get(f"{path}/pairs", params=asked).json()["items"]


def test_labelling_is_blind_until_this_reviewer_has_answered(stocked, played):
    item, reveal = labelled_item(stocked.client("reviewer"), played.held)
    assert [label["reviewer"] for label in reveal["labels"]] == ["vera"]
    assert reveal["judge_winner"] == reveal["labels"][0]["winner"]
    other = stocked.client("operator")
    seen = other.get(item).text + other.get(f"{API}/queue").text
    assert not any(word in seen for word in (*CANDIDATES, "winner", "secret"))
    assert other.get(f"{item}/labels").status_code == 409
    assert other.post(f"{item}/promotions", json={"to": "anchor"}).status_code == 409
    assert other.post(f"{item}/labels", json={"winner": "A", "reviewer": "vera"}).status_code == 422


def test_promoted_anchor_checks_the_judge_in_its_next_batch(stocked, played):
    reviewer = stocked.client("reviewer")
    item, _ = labelled_item(reviewer, played.held)
    (promotion,) = reviewer.post(f"{item}/promotions", json={"to": "anchor"}).json()
    batch = stocked.client("operator").post(f"{API}/batches", json=submission()).json()["batch"]
    assert [anchor.id for anchor in stocked.store.batches.anchors(batch)][20:] == [promotion["id"]]


def test_two_who_decide_at_once_get_one_decision_and_one_conflict(stocked, played):
    def decide(role, kind):
        body = {"kind": kind, "reason": "I read it.", "number": 1}
        return stocked.client(role).post(f"{API}/batches/{played.held}/decisions", json=body)

    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(decide, ["reviewer", "operator"], ["release", "reject"])
        won, lost = sorted(replies, key=lambda reply: reply.status_code)
    assert (won.status_code, lost.status_code) == (200, 409)
    (decision,) = won.json()["decisions"]
    assert decision["who"] == {"release": "vera", "reject": "otto"}[decision["kind"]]
    assert decision["who"] in lost.json()["error"]["message"]


def test_released_ranking_says_who_released_it_and_has_the_revised_one(stocked, played):
    client, path = stocked.client("reviewer"), f"{API}/batches/{played.held}"
    labelled_item(client, played.held)
    client.post(f"{path}/decisions", json={"kind": "release", "reason": "The pairs are sound."})
    ranking = client.get(f"{path}/ranking").json()
    assert "vera" in ranking["notices"][0]
    assert ranking["revised"]["labelled"] == 1


def test_judging_again_lines_up_a_linked_batch(stocked, played):
    body = {"kind": "rejudge", "reason": "The provider has rolled back."}
    new = (
        stocked.client("reviewer").post(f"{API}/batches/{played.held}/decisions", json=body).json()
    )
    assert (new["status"], new["parent"]["batch"]) == ("queued", played.held)
    assert [each.batch for each in stocked.store.launches.queue()] == [new["batch"]]


def test_metrics_count_batches_by_status_and_requests_by_route(stocked, played):
    client = stocked.client("reader")
    client.get(f"{API}/batches/{played.held}")
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert values["pairwise_batches", "quarantined"] == 1
    assert values["pairwise_batches", "running"] == 0
    route = "GET", "/api/v1/batches/{batch}", "200"
    assert values["pairwise_http_request_seconds_count", *route] == 1


@pytest.mark.parametrize("kind", ["reject", "rejudge"])
def test_rejected_batchs_items_stop_waiting_and_its_labels_stay(stocked, played, kind):
    vera, otto = stocked.client("reviewer"), stocked.client("operator")
    item, _ = labelled_item(vera, played.held)
    vera.post(f"{API}/batches/{played.trusted}/audit", json={"sample": 2})
    vera.post(f"{API}/batches/{played.held}/decisions", json={"kind": kind, "reason": "Drift."})
    audit = vera.post(f"{API}/batches/{played.held}/audit", json={"sample": 40}).json()
    assert (audit["newly_queued"], audit["waiting"]) == (0, 0)
    for only in "waiting", "unlabelled":
        lines = otto.get(f"{API}/queue", params={"only": only}).json()["items"]
        assert [line["batch"] for line in lines] == [played.trusted] * 2
    [line] = otto.get(f"{API}/queue", params={"batch": played.held}).json()["items"]
    assert item.endswith(line["id"])
    assert "2 items to label" in otto.get("/queue").text
    for path in f"/queue?batch={played.held}", f"/batches/{played.held}/audit":
        text = otto.get(path).text
        assert ("was rejected" in text, "Start labelling" in text) == (True, False)
