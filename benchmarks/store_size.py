"""What a batch adds to the store, in bytes a pair: python -m benchmarks.store_size

    --release COMMIT   the same with that commit's code, and then its store migrated to today's
    --postgres         a private PostgreSQL in place of SQLite
    --candidates N --pairs N

The target is under 500 bytes a pair for a fully reused batch. Sizes are those of the database's
files, with the batch's checks and result. Outputs have 1,000 characters.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg

import pairwise
from benchmarks.fast_judge import fast_judge
from benchmarks.throughput import FILLER
from tests.arena import Arena
from tests.manual import ROOT
from tests.postgres import Postgres

TARGET = 500
TABLES = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"


def size_of(store):
    if store.startswith("postgresql:"):
        with psycopg.connect(store) as connection:
            return int(connection.execute(TABLES).fetchone()[0] or 0)
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(store).stat().st_size


def write_outputs(arena, candidates, edited=lambda candidate, task: False):
    arena.settings["candidates"] = []
    for c in range(candidates):

        def output(n, c=c):
            text = f"candidate {c}, task {n}, quality {c + n * c % 7}{FILLER}"
            return {"output": text + " Edited." * edited(c, n)}

        arena.add(f"c{c}", 0, output)


def run(arena, source):
    """The real command, with the code in `source`."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = arena.command("run", str(arena.file), "--yes")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def measure(arena, candidates, pairs, source):
    def added(what):
        before = size_of(arena.store)
        run(arena, source)
        each = (size_of(arena.store) - before) / pairs
        print(f"{what:52} {each:7,.0f}", flush=True)
        return each

    write_outputs(arena, candidates)
    added("the first batch")
    reused = added("the same again, fully reused")
    write_outputs(arena, candidates, lambda candidate, task: candidate == 0 and task % 10 == 0)
    added("with a tenth of one candidate's outputs changed")
    return reused


def checkout(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit, "src", "anchors"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "src"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--release")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--candidates", type=int, default=2)
    parser.add_argument("--pairs", type=int, default=3000)
    options = parser.parse_args()
    duels = options.candidates * (options.candidates - 1) // 2
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        arena = Arena(folder, stack.enter_context(fast_judge(latency=(0, 0))))
        arena.store = str(arena.store)
        if options.postgres:
            arena.store = stack.enter_context(Postgres()).create_database()
        arena.field({}, tasks=options.pairs // duels)
        arena.settings["schedule"] = "round_robin"
        source = checkout(options.release, folder) if options.release else ROOT / "src"
        reused = measure(arena, options.candidates, arena.tasks * duels, source)
        started = time.process_time()
        second = pairwise.batches(store=arena.store)[1].batch
        if options.release:
            print(f"migrating took {time.process_time() - started:.1f} s of processor time")
        assert pairwise.show(second, store=arena.store).pairs.reused == arena.tasks * duels
    return int(reused >= TARGET and not options.release)


if __name__ == "__main__":
    sys.exit(main())
