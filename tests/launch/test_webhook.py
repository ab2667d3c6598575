"""The signed announcement at the end of an attempt."""

import pytest

from tests.review.drifts import contrary
from tests.workers.cluster.receiver import Receiver


def run_with(arena, monkeypatch, variables):
    for name, value in {**variables, "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    return arena.run()


def test_finish_is_signed_and_repeated_under_one_id_until_it_arrives(arena, monkeypatch):
    with Receiver(statuses=[503]) as receiver:
        result = run_with(arena, monkeypatch, receiver.environment)
    first, second = receiver.messages
    assert first == second
    assert len({headers["webhook-id"] for _, headers in receiver.requests}) == 1
    assert (first["type"], first["data"]["batch"]) == ("batch.finished", result.batch)
    assert [row["candidate"] for row in first["data"]["ranking"]] == ["good", "fair", "poor"]


def test_quarantine_is_announced_with_its_reasons_and_no_ranking(arena, monkeypatch):
    arena.server.reply = contrary
    with Receiver() as receiver:
        result = run_with(arena, monkeypatch, receiver.environment)
    (message,) = receiver.messages
    assert (message["type"], message["data"]["ranking"]) == ("batch.quarantined", None)
    assert message["data"]["reasons"] == list(result.reasons) != []


@pytest.mark.parametrize(
    ("secret", "sent", "cause"),
    [({}, 1, "HTTP 307 from 127.0.0.1"), ({"PAIRWISE_WEBHOOK_SECRET": "c2hvcnQ="}, 0, "24 bytes")],
)
def test_redirect_or_weak_secret_is_logged_and_leaves_the_batch_alone(
    arena, monkeypatch, caplog, secret, sent, cause
):
    with Receiver(statuses=[307]) as receiver:
        assert run_with(arena, monkeypatch, receiver.environment | secret).status == "trusted"
    assert len(receiver.requests) == sent
    (logged,) = (each.details["cause"] for each in caplog.records if "webhook" in each.name)
    assert cause in logged
    assert "s3cret" not in logged
