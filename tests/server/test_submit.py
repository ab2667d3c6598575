import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pairwise.errors import InputError
from pairwise.readers.inputs.tournament import load_inputs
from pairwise.server.request_guard import MAX_SUBMISSION_BYTES
from pairwise.store.batches import batches
from pairwise.store.service import launches
from pairwise.store.store import open_store
from tests.arena import Arena, write_jsonl
from tests.judge_server import JudgeServer
from tests.service import serving, submission, wait_for

BATCHES = "/api/v1/batches"
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with JudgeServer() as judge:
        files = Arena(tmp_path_factory.mktemp("submit"), judge)
        files.settings |= {"budget": {"max_calls": 500}, "verifiers": [{"max_chars": 9000}]}
        with serving(files.store, judges=[files.write()], at_once=0) as running:
            yield running


@pytest.fixture
def refused(served):
    """Posts a body, and checks that it leaves nothing behind."""

    def post(headers=JSON, **body):
        before = served.store.batches.summaries()
        reply = served.client("operator").post(BATCHES, headers=headers, **body)
        assert served.store.batches.summaries() == before
        assert reply.status_code == reply.json()["error"]["status"]
        return reply.json()["error"]

    return post


def changed(path, value):
    body = part = submission()
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return body


OUTPUT = "candidates", 1, "outputs", 2


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        (["tasks"], [], "tasks"),
        (["tasks", 1, "id"], "t0", "tasks[1].id"),
        (["tasks", 1, "prompt"], " ", "tasks[1].prompt"),
        ([*OUTPUT, "task_id"], "t99", "candidates[1].outputs[2].task_id"),
        ([*OUTPUT, "task_id"], "t0", "candidates[1].outputs[2]"),
        ([*OUTPUT, "output"], None, "candidates[1].outputs[2].output"),
        ([*OUTPUT, "checks"], {"tests": "perhaps"}, "candidates[1].outputs[2].checks.tests"),
        ([*OUTPUT, "trial"], 1, "candidates[1].outputs"),
        (["candidates", 1, "name"], "good", "candidates"),
        (["incumbent"], "nobody", "incumbent"),
        (["judge"], "nobody", "judge"),
        (["budget"], {"max_calls": 501}, "budget.max_calls"),
        (["budget"], {"max_calls": 5}, "budget"),
        (["budget"], {"max_cost": 5}, "budget"),
        (["verifiers"], [{"max_chars": 5}], "verifiers"),
        (["gates"], [{"pass_rate": "90%", "verifier": "absent"}], "gates"),
        (["gates"], [{"win_rate_above": "50%"}], "gates"),
    ],
)
def test_malformed_body_names_the_field(refused, path, value, field):
    error = refused(json=changed(path, value))
    assert (error["status"], error["fields"][0]["field"]) == (422, field)


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        (["judge"], {"provider": "openai", "model": "m", "api_key_env": "HOME"}, "judge"),
        (["panel"], [{"provider": "local", "model": "m"}], "panel"),
        (["tasks"], "tasks.jsonl", "tasks"),
        (["tasks", 0, "workspace"], ".", "tasks[0].workspace"),
        (["anchors"], "starter", "anchors"),
        (["calibration"], {"min_accuracy": 0}, "calibration"),
        (["criteria"], [{"name": "c", "rubric": "r", "golden": "g.jsonl"}], "criteria"),
        (["candidates", 0, "outputs"], "outputs-0.jsonl", "candidates[0].outputs"),
        (["candidates", 0, "command"], ["true"], "candidates[0].command"),
        (["candidates", 0, "url"], "http://127.0.0.1:1", "candidates[0].url"),
        (["candidates", 0, "template"], "{{ prompt }}", "candidates[0].template"),
        ([*OUTPUT, "changes"], {"a.py": None}, "candidates[1].outputs[2].changes"),
        (["verifiers"], [{"command": ["true"]}], "verifiers[0]"),
        (["verifiers"], [{"json_schema": {"$ref": "#"}}], "verifiers[0]"),
        (["verifiers"], [{"required_patterns": ["a+"]}], "verifiers[0]"),
        (["verifiers"], [{"min_citations": 1, "pattern": "a+"}], "verifiers[0].pattern"),
        (["verifiers"], [{"secrets": True, "command": ["true"]}], "verifiers[0].command"),
    ],
)
def test_caller_supplies_no_command_path_url_template_pattern_or_anchor(
    refused, path, value, field
):
    assert field in [each["field"] for each in refused(json=changed(path, value))["fields"]]


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        pytest.param(b'{"name": ', 400, "line 1 column 9", id="cut"),
        pytest.param(b"[" * 500_000, 400, "nested too deeply", id="deep"),
        pytest.param(b'{"name": "\\ud800"}', 400, "cannot be read", id="surrogate"),
        pytest.param(b'{"name": "\xff"}', 400, "cannot be read", id="not UTF-8"),
        pytest.param(b'{"seed": NaN}', 400, "cannot be read", id="NaN"),
        pytest.param(b"[" + b"[]," * 10**6 + b"0]", 413, "values", id="many values"),
        pytest.param(b"[]", 422, "body", id="list"),
    ],
)
def test_unreadable_body_is_refused_with_its_cause(refused, content, status, cause):
    error = refused(content=content)
    assert error["status"] == status
    assert cause in error["message"]


def test_body_of_another_type_is_told_to_be_json(refused):
    assert refused(headers={}, data={"name": "nightly"})["status"] == 415


def test_chunked_body_past_the_limit_is_refused(refused):
    chunks = (b" " * 2**20 for _ in range(MAX_SUBMISSION_BYTES // 2**20 + 1))
    assert refused(content=chunks)["code"] == "too_large"


@pytest.mark.parametrize(
    ("role", "length", "status"),
    [("operator", MAX_SUBMISSION_BYTES + 1, 413), ("reader", 2**21, 413), (None, 100, 401)],
)
def test_refusal_does_not_wait_for_the_body(served, role, length, status):
    head = f"POST {BATCHES} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += f"Authorization: Bearer {served.tokens.get(role)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(served.url.rpartition(":")[2])), 20) as line:
        line.sendall(head.encode())
        assert line.recv(100).split()[1] == b"%d" % status


def test_few_bytes_cannot_stand_for_millions_of_lost_outputs(refused):
    body = submission({f"c{n}": 1 for n in range(500)}, tasks=1)
    body["tasks"] = submission(tasks=5000)["tasks"]
    for candidate in body["candidates"]:
        candidate["missing"] = "lose"
    assert "2,500,000 outputs" in refused(json=body)["message"]


def test_batch_has_the_operators_judge_whatever_it_is_named(served):
    body = submission(name="ü / other", verifiers=[{"banned_terms": ["a" + ", b" * 60]}])
    body["tasks"][0]["prompt"] = "," * 1_000_001  # Commas in text are no values.
    client = served.client("operator")
    reply = client.post(BATCHES, content=b"\xef\xbb\xbf" + json.dumps(body).encode(), headers=JSON)
    assert (reply.status_code, reply.json()["judge"]["name"]) == (202, "arena")
    assert client.get(reply.headers["location"]).json()["status"] == "queued"
    inputs = served.store.batches.inputs(reply.json()["batch"])
    assert (len(inputs.anchors), inputs.tournament.budget.max_calls) == (20, 500)
    assert [each.name for each in inputs.tournament.verifiers] == ["max_chars", "banned_terms"]


@pytest.mark.parametrize("missing", ["lose", "skip"])
def test_submitted_rows_mean_what_they_mean_in_a_file(served, files, missing):
    body = submission(tasks=3)
    said = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Done"}]
    body["candidates"][1] |= {"missing": missing}
    body["candidates"][1]["outputs"] = [
        {"task_id": "t2", "messages": said, "checks": {"tests": True}, "seconds": 2},
        {"task_id": "t0", "diff": "--- a\n+++ b\n", "cost": 0.5},
    ]
    files.field({"good": 8, "poor": 2}, tasks=3)
    files.settings["candidates"][1]["missing"] = missing
    write_jsonl(files.folder / "outputs-1.jsonl", body["candidates"][1]["outputs"])
    batch = served.client("operator").post(BATCHES, json=body).json()["batch"]
    stored = {
        each.output.task_id: each.output
        for each in served.store.outputs.of(batch)
        if each.candidate == "poor"
    }
    assert stored == {o.task_id: o for o in load_inputs(files.write()).outputs["poor"]}


def test_one_key_makes_one_batch_across_services_and_concurrent_repeats(files, store_location):
    options = {"judges": [files.write()], "at_once": 0}
    with serving(store_location, **options) as one, serving(store_location, **options) as two:
        client, key = two.client("operator"), {"idempotency-key": "build-17"}

        def post(url, body=None):
            return client.post(url + BATCHES, json=body or submission(), headers=key)

        assert post(one.url, submission(budget={"max_calls": 5})).status_code == 422
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(post, [one.url, two.url] * 4))
        assert sorted(reply.status_code for reply in replies) == [200] * 7 + [202]
        (batch,) = (summary.batch for summary in one.store.batches.summaries())
        assert {reply.json()["batch"] for reply in replies} == {batch}
        assert post(one.url, dict(reversed(submission(seed=0).items()))).status_code == 200
        other = post(one.url, submission(seed=1))
        assert other.status_code == 409
        assert batch in other.json()["error"]["message"]
        client.headers["authorization"] = f"Bearer {one.store.tokens.create('ci', 'operator')}"
        assert post(one.url).status_code == 202


def test_line_gives_turns_in_order_up_to_its_bound(files, store_location, monkeypatch):
    with serving(store_location, judges=[files.write()], at_once=0) as served:
        client, line = served.client("operator"), served.store.launches
        ids = [client.post(BATCHES, json=submission()).json()["batch"] for _ in range(4)]
        client.post(f"{BATCHES}/{ids[0]}/cancel")
        with ThreadPoolExecutor(4) as pool:
            turns = list(pool.map(line.claim_next, [2] * 4))
        assert {turn.batch for turn in turns if turn} == set(ids[1:3])
        monkeypatch.setattr(launches, "CLAIM_SECONDS", -1)  # As if its service had died.
        line.keep_claim(next(turn for turn in turns if turn and turn.batch == ids[1]))
        assert line.claim_next(2).batch == ids[1]


def test_batch_keeps_its_place_through_a_long_downtime_unless_cancelled(files, monkeypatch):
    with serving(files.store, judges=[files.write()], at_once=0) as served:
        client = served.client("operator")
        kept, cancelled = (client.post(BATCHES, json=submission()).json()["batch"] for _ in "12")
        assert client.post(f"{BATCHES}/{cancelled}/cancel").json()["status"] == "incomplete"
    with monkeypatch.context() as patch, open_store(files.store) as store:
        patch.setattr(batches, "QUEUE_SECONDS", -1)
        store.batches.keep_queued(kept)
        assert store.batches.status(kept) == "incomplete"
    with serving(files.store, at_once=0) as served:
        line = served.store.launches.queue
        wait_for(lambda: [(each.batch, each.status) for each in line()] == [(kept, "queued")])


def test_resume_keeps_to_the_judges_budget_and_to_incomplete_batches(served):
    client = served.client("operator")
    batch = client.post(BATCHES, json=submission()).headers["location"]
    assert client.post(f"{batch}/resume").status_code == 409
    client.post(f"{batch}/cancel")
    for changes in {"max_calls": 501}, {"exclude": ["nobody"], "reason": "Gone."}, {"who": "x"}:
        assert client.post(f"{batch}/resume", json=changes).status_code == 422
    assert client.post(f"{batch}/resume", json={"max_calls": 400}).json()["status"] == "queued"
    changes = served.store.launches.queue()[-1].changes
    assert (changes.max_calls, changes.who) == (400, "otto")


def test_anchors_that_have_gone_missing_name_no_path_to_the_caller(files):
    with serving(files.store, judges=[files.write()], at_once=0) as served:
        (files.folder / "anchors.yaml").unlink()
        reply = served.client("operator").post(BATCHES, json=submission())
    assert reply.status_code == 503
    assert "anchors.yaml" not in reply.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"verifiers": [{"command": ["true"]}]}, "would run on what callers send"),
        ({"anchors": "absent.yaml"}, "absent.yaml"),
        ({"judge": {"provider": "openai", "model": "m", "api_key_env": "UNSET_KEY"}}, "UNSET_KEY"),
        ({}, "both have a judge named"),
    ],
)
def test_unfit_judge_file_stops_the_start(files, settings, cause):
    files.settings |= settings
    with pytest.raises(InputError, match=cause), serving(files.store, judges=[files.write()] * 2):
        pass
