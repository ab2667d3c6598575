"""Each narrow read gives what a pass over everything would, without making that pass."""

import itertools
import random
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

import pairwise
from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.calls import PairId
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Failure
from pairwise.records.results.batch import Spend
from pairwise.records.settings.models import Usage
from pairwise.records.settings.verifiers import Finding
from pairwise.review.current_result import result_of
from pairwise.store import schema
from pairwise.store.batches.outputs import StoredOutput
from tests.store.samples import call, freeze, random_outcomes


def finish(store, batch, outcomes=(), status="incomplete"):
    with store.lease(batch) as lease:
        result = store.batches.result(batch).model_copy(update={"status": status})
        store.batches.finish(lease, result, outcomes, {})


def matches(o, candidate, opponent, won, **equal):
    if candidate and candidate not in (o.left, o.right):
        return False
    if opponent and opponent not in (o.left, o.right):
        return False
    if won is not None and candidate:
        score = 0.5 if o.score is None else o.score if o.left == candidate else 1 - o.score
        if not (score > 0.5 if won else score < 0.5):
            return False
    return all(value in (None, getattr(o, name)) for name, value in equal.items())


def test_pages_of_outcomes_hold_each_match_once_with_the_clearest_first(files, store):
    batch, other, draw = freeze(files, store), freeze(files, store), random.Random(1)
    outcomes = random_outcomes(30, "abcd")
    finish(store, batch, random_outcomes(40, "abcde"))  # An earlier stop, which is replaced.
    finish(store, batch, outcomes)
    finish(store, other, random_outcomes(30, "abcd", seed=2))
    assert store.batches.outcomes(batch) == sorted(outcomes)
    assert store.outcomes.one(batch, outcomes[7].pair) == outcomes[7]
    assert store.outcomes.one(batch, outcomes[7].pair._replace(trial=2**70)) is None

    choices = {"candidate": "abx", "opponent": "cd", "task": ["t3", "t"]}
    choices |= {"basis": ["judge", "verifier", "pending"]}
    choices |= dict.fromkeys(["won", "flip", "disagreement"], (True, False))
    for _ in range(40):
        asked = {k: draw.choice(v) if draw.random() < 0.3 else None for k, v in choices.items()}
        found, after = [], -1
        while after is not None:
            page, after = store.outcomes.page(batch, **asked, after=after, limit=25)
            assert len(page) == 25 or after is None
            found += page
        assert sorted(found) == sorted(o for o in outcomes if matches(o, **asked))
        clear = [(-1 if o.score is None else abs(o.score - 0.5), o.confidence or 0) for o in found]
        assert clear == sorted(clear, reverse=True)


def test_calls_are_found_by_pair_task_and_purpose_and_add_up(files, store):
    batch, other = freeze(files, store), freeze(files, store)
    pair, sibling = PairId("t1", 0, "a", "b"), PairId("t1", 0, "a", "c")
    made = [
        call("1", pair=pair, reply=Failure(kind="empty", detail=""), cost=0.25),
        call(None, purpose="anchor", usage=Usage(input_tokens=7, output_tokens=3)),
        call("1", pair=pair, cost=0.5),
        call("2", pair=sibling, sent=False, reused_from="older"),
        call("3", pair=pair, judge="second", cost=1),
        call("4", pair=PairId("t2", 0, "a", "b"), purpose="blind", judge="second", cost=0),
    ]
    for each in batch, other:
        with store.lease(each) as lease:
            store.calls.add(lease, made[:2])
            store.calls.add(lease, made[2:])
            store.outputs.add(lease, [StoredOutput("new", Output(task_id="t1"), (), paid=2)])
    calls = store.calls
    assert calls.of_pair(batch, pair) == made[::2]
    assert list(calls.of(batch, task="t1", judge="j")) == [made[0], made[2], made[3]]
    assert list(calls.checks(batch)) == [made[1], made[5]]
    assert list(calls.checks(batch, purpose="blind")) == [made[5]]
    assert list(calls.checks(batch, judge="j")) == [made[1]]
    assert [calls.verdict_count(batch, judge) for judge in ("j", "second", "no")] == [2, 1, 0]
    paid = Spend(calls=5, input_tokens=7, output_tokens=3, cost=3.75, unpriced_calls=1)
    assert calls.spend(batch) == paid


def test_batches_are_paged_and_counted_under_the_status_that_they_show(files, store):
    queued, cancelled, stopped, trusted, running = (freeze(files, store) for _ in range(5))
    store.batches.request_stop(cancelled)
    finish(store, stopped)
    finish(store, trusted, status="trusted")

    def listed(**options):
        return [summary.batch for summary in store.batches.summaries(**options)]

    with store.lease(running):
        assert listed(limit=2) == [running, trusted]
        assert listed(limit=2, after=trusted) == [stopped, cancelled]
        assert listed(status="incomplete", limit=1) == [stopped]
        assert listed(status="incomplete", after=stopped) == [cancelled]
        assert (listed(status="queued"), listed(status="running")) == ([queued], [running])
        counts = {status: count for status, count in store.batches.counts().items() if count}
    assert counts == {"queued": 1, "running": 1, "incomplete": 2, "trusted": 1}


def test_any_text_comes_back_and_finds_its_row(files, store):
    odd = "a\0b \uffff0 \\u0000 %s %(x)s :y '\"; \U0001f600"
    batch, pair = freeze(files, store), PairId(odd, 0, odd, "b")
    made = call(odd, judge=odd, pair=pair, raw=f"{odd} \ud83d")
    found = Finding(verifier="v", status="fail", evidence=odd)
    output = StoredOutput(odd, Output(task_id=odd, text="half \udc00"), (found,))
    with store.lease(batch) as lease:
        store.calls.add(lease, [made])
        store.outputs.add(lease, [output])
    finish(store, batch, [Outcome(*pair, 1, "judge")])
    assert store.calls.of_pair(batch, pair) == [made.model_copy(update={"raw": f"{odd} \ufffd"})]
    assert store.calls.verdict_count(batch, odd) == 1
    mended = output._replace(output=Output(task_id=odd, text="half \ufffd"))
    assert store.outputs.one(batch, odd, odd, 0) == mended
    assert store.outcomes.page(batch, candidate=odd, task=odd).outcomes[0].pair == pair
    assert store.batches.task(batch, "\0\ud800") is None
    with pytest.raises(pairwise.InputError, match="has no batch"):
        store.batches.find("\0\ud800")


def test_every_text_column_takes_any_text():
    columns = [column for table in schema.metadata.tables.values() for column in table.c]
    assert [str(column) for column in columns if isinstance(column.type, sa.String)] == []


def test_task_id_too_long_for_postgres_is_refused_before_anything_is_stored(files, postgres_url):
    for name in "tasks.jsonl", *(f"outputs-{number}.jsonl" for number in range(3)):
        path = files.folder / name
        path.write_text(path.read_text().replace('"t3"', f'"{"long" * 700}"'))
    with pytest.raises(pairwise.InputError, match="has 2,800 bytes"):
        pairwise.run(files.write(), store=postgres_url)
    assert pairwise.batches(store=postgres_url) == []


@contextmanager
def rows_touched(store):
    """Roughly, by the database's own account of each query that is made meanwhile."""
    engine, queries, touched = store._database._engine, [], []

    def note(connection, cursor, statement, values, *_):
        queries.append((statement, values))

    def in_plan(node):
        own = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
        return max([own * node["Actual Loops"], *map(in_plan, node.get("Plans", ()))])

    sa.event.listen(engine, "before_cursor_execute", note)
    yield touched
    sa.event.remove(engine, "before_cursor_execute", note)
    with engine.connect() as connection:
        for statement, values in queries:
            if store.shared:
                explain = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
                plan = connection.exec_driver_sql(explain, values).scalar()
                touched.append(in_plan(plan[0]["Plan"]))
            else:
                raw, steps = connection.connection.dbapi_connection, itertools.count()
                raw.set_progress_handler(lambda steps=steps: next(steps) < 0, 5)
                connection.exec_driver_sql(statement, values).all()
                raw.set_progress_handler(None, 0)
                touched.append(next(steps))


def test_reads_that_pages_need_touch_few_rows_of_a_large_batch(files, store):
    batch, outcomes = freeze(files, store), random_outcomes(2000, ["good", "fair", "poor"])
    with store.lease(batch) as lease:
        made = [call(str(number), pair=o.pair) for number, o in enumerate(outcomes)]
        store.calls.add(lease, [*made, call(None, purpose="anchor")])
    finish(store, batch, outcomes)
    pair = outcomes[-1].pair
    with rows_touched(store) as touched:
        result_of(store, batch)
        assert len(store.calls.of_pair(batch, pair)) == len(list(store.calls.checks(batch))) == 1
        assert store.outcomes.one(batch, pair)
        assert store.outputs.one(batch, "good", "t1", 0).output.text == "answer 0.1, quality 8"
        assert store.batches.task(batch, "t1").prompt == "real task 1"
        for asked in {}, {"task": pair.task}, {"flip": True}, {"basis": "pending"}:
            for candidate in None, "fair":
                store.outcomes.page(batch, **asked, candidate=candidate, after=3000, limit=3)
    assert max(touched) < len(outcomes) / 5
    with rows_touched(store) as touched:
        next(store.calls.of(batch, judge="nobody"), None)
    assert max(touched) > len(outcomes) / 2
