"""Every page and list of the service, with 500,000 verdicts stored and a batch writing.

    python -m benchmarks.service FOLDER [--store URL] [--seconds 60] [--pause 1 0]

FOLDER keeps the filled store between runs. Each of 20 readers asks for the addresses in an order of
its own, and pauses between an answer and its next request. The batch is a real one, on local Ray,
against a loopback judge. Readers, judge, Ray and service share the machine.
"""

import argparse
import asyncio
import random
import re
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlencode

import aiohttp
import httpx
import numpy as np

from benchmarks.service_store import fill, tournament
from pairwise.store.store import open_store
from tests.arena import Arena
from tests.judge_server import JudgeServer, by_quality
from tests.service import wait_for

READERS = 20
TARGET_MS = 300
API = "/api/v1"
LARGE, DRIFTED = "large-101", "drifted-100"


def addresses(client, running):
    pair = client.get(f"{API}/batches/{LARGE}/pairs").json()["items"][0]
    pair = urlencode({key: pair[key] for key in ("task", "trial", "left", "right")})
    item = client.get(f"{API}/queue?batch={LARGE}").json()["items"][-1]["id"]
    parts = "", "/ranking", "/gate", "/audit", "/agreement", "/pairs", "/pairs?after=140000"
    api = [
        f"/batches/{LARGE}{part}" for part in (*parts, "/pairs?candidate=agent-3", f"/pair?{pair}")
    ]
    api += [f"/batches/{LARGE}/pairs?search=quality+17&tag=topic-2"]
    api += ["/batches", f"/batches/{running}", f"/batches/{DRIFTED}/quarantine?provisional=true"]
    api += ["/queue", f"/queue/{item}", "/judges", "/judges/arena/history", "/offers"]
    parts = "", "/audit", "/pairs", "/pairs?candidate=agent-3", f"/pair?{pair}"
    pages = [f"/batches/{LARGE}{part}" for part in parts]
    pages += [f"/batches/{LARGE}/pairs?search=refund+is+on"]
    pages += ["/", f"/batches/{running}", f"/batches/{DRIFTED}/quarantine", "/submit"]
    pages += ["/queue", f"/queue?batch={LARGE}", f"/queue/{item}", "/judges", "/judge?name=arena"]
    return ["/health", "/metrics", *(API + path for path in api), *pages]


async def read(client, paths, seconds, pause):
    taken, end = defaultdict(list), time.monotonic() + seconds

    async def reader(number, session):
        chance = random.Random(number)
        while True:
            for path in chance.sample(paths, len(paths)):
                await asyncio.sleep(chance.uniform(0, 2 * pause))
                if (began := time.monotonic()) > end:
                    return
                async with session.get(path, raise_for_status=True) as reply:
                    await reply.read()
                taken[path].append(1000 * (time.monotonic() - began))

    headers = {"authorization": client.headers["authorization"]}
    async with aiohttp.ClientSession(str(client.base_url), headers=headers) as session:
        await asyncio.gather(*(reader(number, session) for number in range(READERS)))
    return taken


def timed(client, path):
    return 1000 * client.get(path).raise_for_status().elapsed.total_seconds()


def measure(client, options):
    def calls():
        return client.get(f"{API}/batches/{running}").json()["spend"]["calls"]

    running = client.post(f"{API}/batches", json=tournament("live", 20, 200, 0)).json()["batch"]
    try:
        wait_for(lambda: calls() > 200)
        paths = addresses(client, running)
        first, again = ({path: timed(client, path) for path in paths} for _ in range(2))
        for pause in options.pause:
            before = calls()
            taken = asyncio.run(read(client, paths, options.seconds, pause))
            written, answered = calls() - before, sum(map(len, taken.values()))
            print(
                f"\nPause {pause:g} s: {answered / options.seconds:.0f} requests and "
                f"{written / options.seconds:.0f} stored verdicts a second. In ms:"
            )
            print("first  alone  median    p95  requests")
            worst = {path: np.percentile(times, 95) for path, times in taken.items()}
            for path in sorted(worst, key=worst.get):
                print(
                    f"{first[path]:5.0f} {again[path]:6.0f} {np.median(taken[path]):7.0f} "
                    f"{worst[path]:6.0f} {len(taken[path]):9}  {path[:80]}"
                )
            print(f"The slowest p95 is {max(worst.values()) / TARGET_MS:.2f} of {TARGET_MS} ms.")
    finally:
        client.post(f"{API}/batches/{running}/cancel")
        wait_for(lambda: client.get(f"{API}/batches/{running}").json()["status"] != "running")


def slowly(seen):
    time.sleep(0.5)
    return by_quality(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--store", help="an empty PostgreSQL database, in place of SQLite")
    parser.add_argument("--seconds", type=float, default=60, help="for each pause")
    parser.add_argument("--pause", type=float, nargs="*", default=[1, 0], help="mean seconds")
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
        command, log = (
            arena.command("serve", "--port=0", f"--judge={arena.file}"),
            options.folder / "log",
        )
        with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as service:
            try:
                url = wait_for(lambda: re.search(r"serving at (\S+)\n", log.read_text()))[1]
                headers = {"authorization": f"Bearer {token}"}
                with httpx.Client(
                    base_url=url, headers=headers, timeout=120, trust_env=False
                ) as client:
                    measure(client, options)
            finally:
                service.terminate()


if __name__ == "__main__":
    main()
