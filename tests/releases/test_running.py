"""Today's code goes on from where a release left off, and buys nothing that it paid for."""

from collections import Counter
from pathlib import Path

import pytest

import pairwise
from tests.judge_server import verdict
from tests.releases.fixtures import assert_nothing_lost, each_release, expected_of
from tests.releases.readings import read_export
from tests.releases.scenario import reads
from tests.releases.stores import kind_of, restore, unpack

pytestmark = [each_release, pytest.mark.usefixtures("shared_ray")]


@pytest.fixture
def expected(release, store_location, server):
    server.reply = reads
    expected = expected_of(release, kind_of(store_location), url=server.url)
    restore(release, store_location, moved=(expected["url"], server.url))
    return expected


def calls(export):
    return [line["call"] for line in export if "call" in line]


def answers(export):
    """The verdicts and grades that count. Checks ask about real pairs again on purpose."""
    counted = (call for call in calls(export) if call["purpose"] in ("pair", "blind", "criterion"))
    return [call for call in counted if "confidence" in call["reply"]]


def result_of(expected, role):
    return expected["commands"][f"show {expected['batches'][role]}"]["stdout"]


def test_half_done_batch_resumes_with_no_call_bought_twice(store_location, expected, server):
    batch = expected["batches"]["half-done"]
    then = expected["exports"][batch]
    assert {call["sent"] for call in answers(then) if call["purpose"] == "pair"} == {True, False}

    result = pairwise.resume(batch, store=store_location)

    assert result.status == "trusted", result.reasons
    assert [each.candidate for each in result.ranking] == ["birch", "alder", "dogwood", "cedar"]
    now = read_export(batch, store_location)
    assert_nothing_lost(calls(then), calls(now))
    questions = Counter(
        (call["purpose"], str(call["pair"] or call["subject"]), call["swapped"])
        for call in answers(now)
    )
    assert set(questions.values()) == {1}
    sent_then, sent_now = (sum(call["sent"] for call in calls(each)) for each in (then, now))
    assert sent_now - sent_then == len(server.requests)
    paid = [call["usage"] for call in calls(now) if call["sent"]]
    assert result.spend.calls == sent_now
    for tokens in "input_tokens", "output_tokens":
        assert getattr(result.spend, tokens) == sum(usage[tokens] for usage in paid) > 0


def test_new_batch_reuses_every_cached_verdict(store_location, expected):
    before = result_of(expected, "trusted")
    result = pairwise.run("tournament.yaml", store=store_location)
    assert (result.status, result.judge.approved) == ("trusted", True), result.reasons
    assert result.judge.version == before["judge"]["version"]
    assert result.pairs.reused == result.pairs.judged == before["pairs"]["judged"]
    sources = {call["reused_from"] for call in answers(read_export(result.batch, store_location))}
    assert sources == {before["batch"]}
    assert_nothing_lost(before["ranking"], result.model_dump(mode="json")["ranking"])


def test_baseline_file_holds_the_judge_on_a_runner_with_an_empty_store(release, server):
    def drifted(seen):
        """On real pairs alone, which only the file's verdicts can reveal."""
        return verdict("tie") if seen.task.startswith("real") and seen.a else reads(seen)

    expected_of(release, url=server.url)
    Path("baseline.json").write_bytes(unpack(release / "baseline.json.gz"))
    server.reply = drifted
    result = pairwise.run("tournament.yaml", store="new.db")
    assert (result.status, result.judge.approved) == ("quarantined", True)
    assert "sample" in {alarm.check for alarm in result.judge.health.alarms}
