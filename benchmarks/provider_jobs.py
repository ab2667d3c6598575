"""What a large batch costs by provider job against live, and the driver's memory.

    python -m benchmarks.provider_jobs [--pairs 100000] [--provider anthropic]

The driver has a process of its own. The vendor is the tests' loopback server, whose own bill gives
the cost. The live price is that bill with the jobs' pairs at full price and without the checks that
only jobs carry, so it leaves out the anchors that a live run interleaves. Outputs have 1,000
characters.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pairwise
from tests.arena import Arena
from tests.job_server import PRICE, JobServer

FILLER = " and so the answer goes on," * 37
CANDIDATES, PAIRS_PER_TASK = 5, 10


def drive(file, store):
    result = pairwise.run(file, store=store, yes=True)
    used = resource.getrusage(resource.RUSAGE_SELF)
    # Not `ru_maxrss`, which starts from that of the parent.
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return result, int(status["VmHWM"].split()[0]) / 1000, used.ru_utime + used.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--provider", choices=["openai", "anthropic"], default="openai")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, JobServer() as server:
        arena = Arena(Path(folder), server)
        arena.field({}, tasks=options.pairs // PAIRS_PER_TASK)
        for number in range(CANDIDATES):
            arena.add(f"c{number}", lambda task, n=number: f"{n + task * (n + 3) % 7}{FILLER}")
        arena.judge.update(provider=options.provider, delivery="batch", price=PRICE)
        started = time.monotonic()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as driver:
            result, megabytes, cpu = driver.submit(drive, arena.write(), arena.store).result()
    pairs = [times for prompt, times in server.billed.items() if "real task" in prompt]
    paid, live = (
        server.dollars.total(),
        server.dollars["live"] + 2 * server.dollars["pairs in jobs"],
    )
    print(f"{result.status}: {result.pairs.judged:,} pairs in {len(server.jobs)} jobs")
    print(f"calls on pairs: {sum(pairs):,}, of which twice: {sum(pairs) - len(pairs)}")
    print(
        f"bill ${paid:,.2f}, booked ${result.spend.cost:,.2f}, live ${live:,.2f}: {paid / live:.1%}"
    )
    print(
        f"driver: {megabytes:,.0f} MB at most, {cpu:.0f} CPU s, {time.monotonic() - started:.0f} s"
    )


if __name__ == "__main__":
    main()
