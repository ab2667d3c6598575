"""`history` of 500 batches: python -m benchmarks.history

One real batch, with 3 candidates, 40 tasks, 20 tags and three gates, is copied 500 times. The
target is a second. Beside it is the time that `gate` takes for each batch in turn.
"""

import sqlite3
import sys
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path
from unittest.mock import patch

import pairwise
from tests.arena import Arena, write_jsonl
from tests.judge_server import JudgeServer
from tests.memory_transport import MemoryTransports

BATCHES, TASKS, TAGS = 500, 40, 20
GATES = [{"win_rate_above": "40%"}, {"no_regression": "any_tag"}, {"judge": "approved"}]


def one_batch(arena):
    arena.field({"old": 5, "new": lambda n: n % 11, "other": lambda n: n % 7}, tasks=TASKS)
    tasks = ({"id": f"t{n}", "prompt": f"task {n}", "tags": f"tag{n % TAGS}"} for n in range(TASKS))
    write_jsonl(arena.folder / "tasks.jsonl", tasks)
    arena.settings |= {"incumbent": "old", "gates": GATES}
    with patch("pairwise.calls.transport.start_workers", lambda: nullcontext(MemoryTransports())):
        return arena.run().batch


def copy(store, batch):
    """Only the rows that a history reads, so it would fail if it read outcomes or outputs."""
    with closing(sqlite3.connect(store)) as database, database:
        for table, key in (
            ("batches", "id"),
            *((t, "batch") for t in ("leases", "stamps", "derived")),
        ):
            only = " WHERE kind = 'gate verdict'" * (table == "derived")
            [row] = (cursor := database.execute(f"SELECT * FROM {table}{only}")).fetchall()
            row = dict(zip((column[0] for column in cursor.description), row, strict=True))
            for number in range(1, BATCHES):
                new = row | {key: f"{batch}-{number}"}
                if table == "batches":
                    new["result"] = row["result"].replace(batch, new[key])
                    new["created"] += number
                    name = f"arena#{number + 1}", "arena", new[key]
                    database.execute("INSERT INTO short_names VALUES (?, ?, ?)", name)
                marks = ", ".join("?" * len(new))
                database.execute(f"INSERT INTO {table} VALUES ({marks})", list(new.values()))


def timed(work):
    """The best of three, in seconds on the clock and of this process."""
    times = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder, JudgeServer() as server:
        arena = Arena(Path(folder), server)
        batch, store = one_batch(arena), arena.store
        _, each = timed(lambda: pairwise.gate(batch, store=store))
        copy(store, batch)
        found = pairwise.history(store=store).batches
        assert [b.gate for b in found] == [pairwise.gate(batch, store=store).verdict] * BATCHES
        clock, own = timed(lambda: pairwise.history(store=store))
    print(f"history of {BATCHES} batches: {clock:.2f} s, with {own:.2f} s of processor time")
    print(f"`gate` on each would take {BATCHES * each / own:.0f} times that processor time")
    return int(own > 1)


if __name__ == "__main__":
    sys.exit(main())
