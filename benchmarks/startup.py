"""What pairwise adds to starting Ray, and what a second run in one process takes.

    python -m benchmarks.startup [--runs 5]

Each run compares two columns of a sheet of 40 tasks, into a new store, with a judge on loopback
that answers at once. Each figure is the median of whole processes, run in turn. The targets: the
command takes at most 2 s more than a bare Ray, and a second run in Python takes under half as
long as the first, and under 2 s. The second run has other outputs, so it reuses no verdict.

A bare Ray is `ray.init()` and `ray.shutdown()`, kept to loopback. Our Ray is the one that pairwise
starts, which leaves out three of its servers.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.arena import Arena
from tests.judge_server import JudgeServer

TASKS = 40
BARE_RAY = """
import os
from pairwise.workers.cluster.local_ray import private_environment

os.environ.update(private_environment())
import ray

ray.init(address="local", include_dashboard=False, resources={"TPU": 0})
ray.shutdown()
"""
OUR_RAY = "from pairwise.workers.cluster.local_ray import local_ray\nwith local_ray(): pass"
TWO_RUNS = """
import sys, time
import pairwise

for new in "v2", "v3":
    started = time.perf_counter()
    result = pairwise.run(
        "sheet.csv", candidates=["v1", new], judge="openai:test-judge", base_url=sys.argv[1],
        anchors="anchors.yaml", store="python.db",
    )
    assert result.status == "trusted" and not result.pairs.reused
    print(time.perf_counter() - started)
"""


def write_sheet(path):
    with path.open("w", newline="") as file:
        rows = (
            [f"real task {n}", *(f"answer {v}.{n}, quality {(n + v * v) % 9}" for v in (1, 2, 3))]
            for n in range(TASKS)
        )
        csv.writer(file).writerows([["question", "v1", "v2", "v3"], *rows])


def timed(folder, *arguments):
    """Seconds, CPU seconds of the process and those that it waited for, and what it printed."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.perf_counter(), cpu()
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, cpu() - before, done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5)
    seconds, cpu = defaultdict(list), defaultdict(list)
    for _ in range(parser.parse_args().runs):
        with tempfile.TemporaryDirectory() as folder, JudgeServer() as server:
            Arena(Path(folder), server).write()
            write_sheet(Path(folder, "sheet.csv"))
            judge = "--judge", "openai:test-judge", "--base-url", server.url
            flags = "--candidates", "v1,v2", *judge, "--anchors", "anchors.yaml", "--json"
            for name, arguments in {
                "--help": ("-m", "pairwise", "--help"),
                "bare Ray": ("-c", BARE_RAY),
                "our Ray": ("-c", OUR_RAY),
                "command": ("-m", "pairwise", "run", "sheet.csv", *flags),
            }.items():
                took, used, printed = timed(folder, *arguments)
                seconds[name].append(took)
                cpu[name].append(used)
            calls = json.loads(printed)["spend"]["calls"]
            first, second = map(float, timed(folder, "-c", TWO_RUNS, server.url)[2].split())
            seconds["first run"].append(first)
            seconds["second run"].append(second)

    medians = {name: median(values) for name, values in seconds.items()}
    for name, values in seconds.items():
        used = f", {median(cpu[name]):.2f} s of CPU" if name in cpu else ""
        print(f"{name:10} {medians[name]:5.2f} s ({min(values):.2f} to {max(values):.2f}){used}")
    print(f"{os.cpu_count()} CPUs, with a load of {os.getloadavg()[0]:.1f} in the last minute")
    command, alone = medians["command"], medians["bare Ray"]
    first, second = medians["first run"], medians["second run"]
    added = f"{command - alone:.2f} s to a bare Ray, a ratio of {command / alone:.2f}"
    ours = medians["our Ray"]
    print(f"The command adds {command - ours:.2f} s to our Ray, a ratio of {command / ours:.2f}")
    targets = [
        (f"a command of {calls} calls adds {added}", command - alone <= 2),
        (f"a second run takes {second / first:.2f} of the first's time", second < first / 2),
        (f"a second run takes {second:.2f} s", second < 2),
    ]
    for text, met in targets:
        print("met   " if met else "MISSED", text)
    return 0 if all(met for _, met in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
