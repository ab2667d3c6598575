"""The pages and lists of the service, with 500,000 verdicts stored and a batch writing.

    python -m benchmarks.service FOLDER [--store URL] [--processes 1] [--seconds 20] [--cpu]

FOLDER keeps the filled store between runs. The service starts anew, and 20 readers who never pause
begin at once. Next they also ask for costlier things, and last a reviewer labels the largest batch.
The writing batch is a real one, on local Ray, against a loopback judge. Readers, judge, Ray and
service share the machine.

`--cpu` gives the service's processor time for each kind of request, which other load hardly moves.
"""

import argparse
import asyncio
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import httpx
import numpy as np
import psutil

from benchmarks.service_addresses import API, COSTLY, DRIFTED, KINDS, Addresses
from benchmarks.service_store import fill, tournament
from pairwise.store.store import open_store
from tests.arena import Arena
from tests.judge_server import JudgeServer, by_quality
from tests.service import wait_for, wait_for_processes

READERS = 20
TARGET_MS = 300
LABEL_SECONDS = 3
LABEL = "a label"
PHASES = (
    ("After a start", KINDS, False),
    ("With the costly kinds too", KINDS + COSTLY, False),
    (f"With a label every {LABEL_SECONDS} s", KINDS, True),
)


@contextmanager
def serving(arena, token, processes=1):
    """A client and the service's processes, once each of them answers."""
    log = arena.folder / "log"
    command = arena.command("serve", "--port=0", f"--judge={arena.file}")
    command.append(f"--processes={processes}")
    with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as service:
        try:
            url = wait_for(lambda: re.search(r"serving at (\S+)\n", log.read_text()))[1]
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=url, headers=headers, timeout=120, trust_env=False
            ) as client:
                client.get("/health").raise_for_status()
                wait_for_processes(client, processes)
                first = psutil.Process(service.pid)
                others = (each for each in first.children() if "spawn_main" in str(each.cmdline()))
                yield client, [first, *others]
        finally:
            service.terminate()


async def read(client, addresses, seconds, kinds, labelling):
    """By kind of request, the milliseconds that each took, in the order in which they ended."""
    taken, end = defaultdict(list), time.monotonic() + seconds

    async def timed(kind, request):
        began = time.monotonic()
        async with request as reply:
            await reply.read()
        taken[kind].append(1000 * (time.monotonic() - began))

    async def reader(number):
        chance = random.Random(f"{number} {len(kinds)} {labelling}")
        while True:
            for kind in chance.sample(kinds, len(kinds)):
                if time.monotonic() > end:
                    return
                await timed(kind, session.get(addresses.of(kind, chance)))

    async def reviewer():
        for item in addresses.items if labelling else ():
            if time.monotonic() > end:
                return
            await timed(LABEL, session.post(f"{API}/queue/{item}/labels", json={"winner": "A"}))
            await asyncio.sleep(LABEL_SECONDS)

    options = {"headers": {"authorization": client.headers["authorization"]}}
    async with aiohttp.ClientSession(
        str(client.base_url), raise_for_status=True, **options
    ) as session:
        await asyncio.gather(reviewer(), *map(reader, range(READERS)))
    return taken


def report(taken, *, first):
    """Prints the times, and returns the worst of the figures that have the target."""
    print("  first median    p95  count")
    each = {kind: np.percentile(times, 95) for kind, times in taken.items()}
    for kind in sorted(each, key=each.get):
        times = taken[kind]
        print(f"{times[0]:7.0f}{np.median(times):7.0f}{each[kind]:7.0f}{len(times):7}  {kind}")
    groups = {
        "all": [ms for times in taken.values() for ms in times],
        "searches": [ms for kind in taken if "search" in kind for ms in taken[kind]],
    }
    if first:
        groups["each kind's first"] = [times[0] for times in taken.values()]
    found = {name: np.percentile(times, 95) for name, times in groups.items()}
    for name, ms in (found | {"the slowest kind": max(each.values())}).items():
        print(f"p95 of {name}: {ms:.0f} ms, {ms / TARGET_MS:.2f} of the target")
    return max(found.values())


def cpu_seconds(processes):
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def under_load(arena, token, seconds, count):
    def batch():
        return client.get(f"{API}/batches/{running}").json()

    with serving(arena, token) as (client, _):
        running = client.post(f"{API}/batches", json=tournament("live", 20, 200, 0)).json()["batch"]
        addresses = Addresses(client, running)
        wait_for(lambda: batch()["spend"]["calls"] > 400)
    worst = []
    with serving(arena, token, count) as (client, processes), open_store(arena.store) as store:
        try:
            for number, (title, *load) in enumerate(PHASES):
                calls, busy = store.calls.spend(running).calls, cpu_seconds(processes)
                taken = asyncio.run(read(client, addresses, seconds, *load))
                calls, busy = (
                    store.calls.spend(running).calls - calls,
                    cpu_seconds(processes) - busy,
                )
                print(
                    f"\n{title}: "
                    f"{sum(map(len, taken.values())) / seconds:.0f} requests and "
                    f"{calls / seconds:.0f} stored verdicts a second. The service used "
                    f"{busy / seconds:.2f} cores and "
                    f"{sum(each.memory_info().rss for each in processes) / 2**20:.0f} MiB."
                )
                worst.append(report(taken, first=not number))
        finally:
            client.post(f"{API}/batches/{running}/cancel")
            wait_for(lambda: batch()["status"] != "running")
    return int(max(worst) > TARGET_MS)


def processor_times(arena, token, repeats=20):
    chance, means = random.Random(0), {}
    with serving(arena, token) as (client, processes):
        addresses = Addresses(client, DRIFTED)
        for kind in KINDS + COSTLY:
            client.get(addresses.of(kind, chance)).raise_for_status()
            before = cpu_seconds(processes)
            for _ in range(repeats):
                client.get(addresses.of(kind, chance)).raise_for_status()
            means[kind] = 1000 * (cpu_seconds(processes) - before) / repeats
    for kind in sorted(means, key=means.get):
        print(f"{means[kind]:6.1f} ms  {kind}")
    print(f"{np.mean([*means.values()]):6.1f} ms  on average")


def slowly(seen):
    time.sleep(0.5)
    return by_quality(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--store", help="a PostgreSQL database, at first empty, in place of SQLite")
    parser.add_argument("--seconds", type=float, default=20, help="for each of three phases")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with JudgeServer(slowly) as judge:
        arena = Arena(options.folder.resolve(), judge)
        arena.store = options.store or arena.store
        arena.judge["concurrency"] = 64
        arena.settings["budget"] = {"max_calls": 1_000_000}
        fill(arena.store, arena.write())
        with open_store(arena.store, create=True) as store:
            token = store.tokens.create(f"reader-{time.time()}", "operator")
        if options.cpu:
            return processor_times(arena, token)
        return under_load(arena, token, options.seconds, options.processes)


if __name__ == "__main__":
    sys.exit(main())
