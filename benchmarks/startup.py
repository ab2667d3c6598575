"""What pairwise adds to starting and stopping Ray, and how long `--help` takes.

    python -m benchmarks.startup [--runs 5]

The batch makes 200 or more calls to a judge on loopback that answers at once, into a new store.
Each figure is the median of whole processes, run in turn.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.arena import Arena
from tests.judge_server import JudgeServer

RAY_ALONE = "from pairwise.workers.cluster.local_ray import local_ray\nwith local_ray(): pass"


def timed(command):
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5)
    seconds = defaultdict(list)
    for _ in range(parser.parse_args().runs):
        with tempfile.TemporaryDirectory() as folder, JudgeServer() as server:
            arena = Arena(Path(folder), server)
            arena.field({"good": 8, "fair": 5, "poor": 2}, tasks=22)
            seconds["--help"].append(timed([sys.executable, "-m", "pairwise", "--help"])[0])
            seconds["Ray alone"].append(timed([sys.executable, "-c", RAY_ALONE])[0])
            took, output = timed(arena.command("run", str(arena.file), "--json"))
            seconds["batch"].append(took)
    medians = {name: median(values) for name, values in seconds.items()}
    for name, value in medians.items():
        print(f"{name:10} {value:5.2f} s  ({min(seconds[name]):.2f} to {max(seconds[name]):.2f})")
    batch, alone = medians["batch"], medians["Ray alone"]
    calls = json.loads(output)["spend"]["calls"]
    print(f"A batch of {calls} calls adds {batch - alone:.2f} s, a ratio of {batch / alone:.2f}.")


if __name__ == "__main__":
    main()
