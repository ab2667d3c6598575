"""References beside whole copies, and deleting: python -m benchmarks.store_speed [--postgres]

One batch pays for 150,000 pairs. A second has whole copies of its verdicts, as an imported batch
does, and a third has references and borrows the outcomes. Times are on the clock, and are those of
the store alone.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import sqlalchemy as sa

import pairwise
from pairwise.records.base import digest
from pairwise.records.judging.pairs import Verdict
from pairwise.store.store import open_store
from tests.arena import Arena
from tests.postgres import Postgres
from tests.store.samples import call, freeze, random_outcomes, sql
from tests.store.test_reads import finish

NAMES = [f"agent-{number}" for number in range(20)]
REPLY = Verdict(winner="A", confidence=0.9, reasons=("It answers what was asked. " * 8,))
CHUNK = 500


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def chunks(items):
    return (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))


def pay(store, batch, outcomes):
    raw = REPLY.model_dump_json()
    with store.lease(batch) as lease:
        for chunk in chunks(outcomes):
            asked = ((o.pair, swap, digest(*o.pair, swap)) for o in chunk for swap in (False, True))
            same = {"reply": REPLY, "raw": raw, "cost": 0.001}
            store.calls.add(
                lease, [call(k, packet=k, pair=p, swapped=s, **same) for p, s, k in asked]
            )


def copy(store, batch, wanted):
    with store.lease(batch) as lease:
        for chunk in chunks(wanted):
            found = store.calls.by_id([at for at, _, _ in chunk]).values()
            store.calls.add(lease, [each.reused(source, {}) for source, each in found])


def refer(store, batch, wanted):
    with store.lease(batch) as lease:
        for chunk in chunks(wanted):
            store.calls.reuse(lease, chunk)


def reads(store, pairs):
    def pages(batch):
        for name in NAMES:
            found = store.outcomes.page(batch, candidate=name).outcomes
            store.calls.of_pairs(batch, [each.pair for each in found])

    return {
        "reading every call": lambda batch: sum(1 for _ in store.calls.of(batch)),
        "300 single pairs": lambda batch: [store.calls.of_pair(batch, pair) for pair in pairs],
        "20 pages of pairs": pages,
    }


def delete(store, batch, what):
    began, lengths, engine = [], [0], store._database._engine
    listeners = {
        "begin": lambda _: began.append(time.perf_counter()),
        "commit": lambda _: lengths.append(time.perf_counter() - began[-1]),
    }
    for event in listeners.items():
        sa.event.listen(engine, *event)
    started, done = time.perf_counter(), pairwise.delete(batch, forget=True, store=store)
    for event in listeners.items():
        sa.event.remove(engine, *event)
    print(
        f"deleting {what}: {time.perf_counter() - started:.1f} s, longest transaction "
        f"{max(lengths):.2f} s, {done.bytes_before / 1e6:.0f} to {done.bytes_after / 1e6:.0f} MB"
    )


def compare(what, copies, references):
    print(f"{what:24} {copies:7.2f} s {references:9.2f} s {references / copies:6.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--pairs", type=int, default=150_000)
    options = parser.parse_args()
    outcomes = random_outcomes(round(options.pairs / 190), NAMES)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        arena = Arena(folder, SimpleNamespace(url="http://127.0.0.1:1/v1"))  # It is never called.
        arena.field(dict.fromkeys(NAMES, 5), tasks=len(outcomes) // 190)
        if options.postgres:
            arena.store = stack.enter_context(Postgres()).create_database()
        store = stack.enter_context(open_store(arena.store, create=True))
        paid, copied, referring = (freeze(arena, store) for _ in range(3))
        pay(store, paid, outcomes)
        wanted = [
            (*row, {}) for row in sql(arena.store, "SELECT id, packet FROM calls ORDER BY id")
        ]
        print(f"{'':24} {'copies':>9} {'references':>11} {'ratio':>6}")
        compare(
            "reusing", timed(copy, store, copied, wanted), timed(refer, store, referring, wanted)
        )
        compare(
            "writing outcomes", *(timed(finish, store, b, outcomes) for b in (copied, referring))
        )
        finish(store, paid)
        pairs = [each.pair for each in outcomes[:: len(outcomes) // 300]]
        for what, read in reads(store, pairs).items():
            compare(what, *(min(timed(read, b) for _ in range(2)) for b in (copied, referring)))
        delete(store, copied, "the copies")
        delete(store, [paid, referring], "the rest")


if __name__ == "__main__":
    main()
