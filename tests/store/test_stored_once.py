"""What a batch has from an earlier one takes no room again, and reads as if it were its own."""

import pytest

from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.pairs import Failure, Grade
from pairwise.records.settings.models import Usage
from pairwise.records.settings.verifiers import Finding
from pairwise.store.batches.outputs import StoredOutput
from tests.store.samples import call, freeze, random_outcomes, sql
from tests.store.test_reads import finish, rows_touched

PAID = {"raw": "why", "model": "m", "cost": 1, "seconds": 2, "usage": Usage(input_tokens=3)}


def rows_of(location, batch):
    query = "SELECT count(*) FROM {} WHERE batch = '{}'"
    return [sql(location, query.format(t, batch))[0][0] for t in ("tasks", "outputs", "outcomes")]


def paid_for(files, store, made):
    """A batch with these calls, and what another needs to reuse each under the same names."""
    with store.lease(freeze(files, store)) as lease:
        store.calls.add(lease, made)
    ids = sql(store.location, f"SELECT id FROM calls WHERE batch = '{lease.batch}' ORDER BY id")
    return lease.batch, [(at, c.packet, {}) for (at,), c in zip(ids, made, strict=True)]


def test_second_run_stores_no_verdict_task_output_or_outcome_again(memory_arena, store_location):
    arena = memory_arena
    arena.store = store_location
    first, second = arena.run(), arena.run()
    assert (second.ranking, second.pairs.reused) == (first.ranking, 30)
    assert rows_of(store_location, first.batch) == [10, 30, 30]
    assert rows_of(store_location, second.batch) == [0, 0, 0]
    assert sql(store_location, "SELECT count(*) FROM calls WHERE purpose = 'pair'") == [(60,)]

    arena.settings["candidates"][0]["name"] = "renamed"
    third = arena.run()
    assert (third.pairs.reused, rows_of(store_location, third.batch)) == (30, [0, 10, 30])
    then = {each.packet: each for each in arena.calls(first.batch, "pair")}
    for each in arena.calls(third.batch, "pair"):
        old = then.pop(each.packet)
        assert (each.reply, each.raw, each.reused_from) == (old.reply, old.raw, first.batch)
        assert (each.sent, each.cost, each.usage, each.seconds) == (False, None, Usage(), 0)
        assert each.subject == old.subject.replace("good", "renamed")
        assert each.pair == tuple("renamed" if name == "good" else name for name in old.pair)
    assert not then


def test_references_are_found_by_every_read_in_the_order_of_arrival(files, store):
    pair, odd = PairId("t1", 0, "a", "b"), PairId("t\0\uffff", 1, "b", "c")
    grade = Grade(passed=True, confidence=1, reasons=())
    source, wanted = paid_for(
        files,
        store,
        [
            call("1", pair=pair, packet="p1", **PAID),
            call("2", pair=pair, packet="p2", swapped=True, **PAID),
            call("3", packet="p3", purpose="criterion", reply=grade, **PAID),
        ],
    )
    wanted[1][2].update(key="other", pair=odd, swapped=False)
    failed, last = call("1", pair=pair, reply=Failure(kind="empty", detail="")), call("4", pair=odd)
    with store.lease(batch := freeze(files, store)) as lease:
        store.calls.add(lease, [failed])
        gone = [(10**6, "p1", {}), (wanted[0][0], "the id of another call by now", {})]
        copies = store.calls.reuse(lease, wanted + gone)
        store.calls.add(lease, [last])
    unpaid = {"raw": "why", "model": "m", "sent": False, "reused_from": source}
    assert copies == [
        call("1", pair=pair, packet="p1", **unpaid),
        call("other", pair=odd, packet="p2", **unpaid),
        call("3", packet="p3", purpose="criterion", reply=grade, **unpaid),
    ]
    calls = store.calls
    assert list(calls.of(batch)) == list(calls.of(batch, judge="j")) == [failed, *copies, last]
    assert list(calls.of(batch, judge="another")) == []
    assert calls.latest(batch, 3) == [last, copies[2], copies[1]]
    assert calls.of_pair(batch, pair) == [failed, copies[0]]
    assert calls.of_pairs(batch, [odd, pair]) == [failed, *copies[:2], last]
    assert list(calls.of(batch, task=odd.task)) == [copies[1], last]
    asked = {"1": pair, "2": pair, "3": None, "4": odd}
    assert calls.settling(batch, asked) == {"1": copies[0], "3": copies[2], "4": last}
    assert (calls.verdict_count(batch, "j"), calls.spend(batch).cost) == (3, 0)

    with store.lease(source) as lease:
        calls.void(lease, "j", lambda _: Failure(kind="too_long", detail=""))
    assert list(calls.of(batch)) == [failed, *copies, last]
    with store.lease(batch) as lease:
        assert calls.reuse(lease, wanted) == []
        calls.withdraw_copies(lease, "j", keep_from={source})
        assert calls.verdict_count(batch, "j") == 3
        calls.withdraw_copies(lease, "j", keep_from=())
    assert (list(calls.of(batch)), calls.verdict_count(batch, "j")) == ([failed, last], 1)


@pytest.mark.parametrize("changing", [0, 1], ids=["lender", "borrower"])
def test_change_to_shared_rows_shows_in_no_other_batch(files, store, changing):
    batches, outcomes = [freeze(files, store) for _ in range(3)], random_outcomes(9, "abc")
    for batch in batches:
        finish(store, batch, outcomes)
    assert [rows_of(store.location, batch) for batch in batches[1:]] == [[0, 0, 0]] * 2
    before = list(store.outputs.of(batches[0]))
    found = before[0]._replace(findings=(Finding(verifier="v", status="fail"),))
    more = StoredOutput("poor", Output(task_id="t99"), ())
    with store.lease(changed := batches.pop(changing)) as lease:
        store.outputs.set_findings(lease, [found])
        store.outputs.add(lease, [more])
    finish(store, changed, outcomes[:5])
    assert list(store.outputs.of(changed)) == [found, *before[1:], more]
    assert store.outcomes.of(changed) == sorted(outcomes[:5])
    for batch in batches:
        assert list(store.outputs.of(batch)) == before
        assert store.outcomes.of(batch) == list(store.outcomes.each(batch)) == sorted(outcomes)
        assert store.outcomes.page(batch, task="t2", candidate="a").outcomes


def test_produced_outputs_are_shared_and_the_newest_is_reused(files, store):
    def ended(add, text, paid=0):
        outputs = [Output(task_id=f"t{n}", text=text) for n in range(3)]
        stored = [StoredOutput("live", each, (), each.task_id, paid) for each in outputs]
        with store.lease(batch := freeze(files, store)) as lease:
            add(lease, stored)
            result = store.batches.result(batch).model_copy(update={"status": "trusted"})
            store.batches.finish(lease, result, (), {})
        assert [each for each in store.outputs.of(batch) if each.candidate == "live"] == stored
        return rows_of(store.location, batch)[1], store.outputs.reusable(["t1"])["t1"].text

    assert ended(store.outputs.add, "first", paid=1) == (33, "first")
    assert ended(store.outputs.add_reused, "first") == (0, "first")
    assert ended(store.outputs.add, "second") == (3, "second")
    assert ended(store.outputs.add, "first") == (0, "first")
    assert ended(store.outputs.add, "second", paid=1) == (3, "second")


def test_reads_that_pages_need_touch_few_rows_of_a_large_reused_batch(files, store):
    files.field({"good": 8, "fair": 5}, tasks=1500)
    outcomes = random_outcomes(1500, ["good", "fair"])
    made = [call(str(n), pair=each.pair, packet=str(n)) for n, each in enumerate(outcomes)]
    source, wanted = paid_for(files, store, made)
    with store.lease(batch := freeze(files, store)) as lease:
        store.calls.reuse(lease, wanted)
    for each in source, batch:
        finish(store, each, outcomes)
    assert [each.key for each in store.calls.of(batch)] == [each.key for each in made]
    pair = outcomes[-1].pair
    with rows_touched(store) as touched:
        assert store.calls.of_pair(batch, pair) == list(store.calls.of(batch, task=pair.task)) != []
        assert store.calls.settling(batch, {made[-1].key: pair})
        assert store.outcomes.one(batch, pair)
        assert store.outcomes.page(batch, task=pair.task).outcomes
        assert store.outputs.one(batch, "good", "t1", 0)
        assert store.outputs.findings(batch, ["t1"], ["good"])
        assert store.batches.task(batch, "t1")
    assert max(touched) < len(outcomes) / 5
