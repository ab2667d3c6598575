"""Kill a driver with kill -9 at seeded moments, crash PostgreSQL, and compare with a quiet run.

    python -m benchmarks.crash_drill [--crashes 20] [--seed 0] [--sqlite]

The batch has three recorded candidates and a command, and a deterministic judge on loopback. Each
kill is followed by `pairwise resume`. PostgreSQL crashes after some kills, and once more under the
last driver. The exit status is 1 if any promise is broken.
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from pairwise.workers.cluster.local_ray import local_ray
from tests.arena import Arena
from tests.crashes import Drill
from tests.judge_server import JudgeServer
from tests.postgres import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--crashes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        arena = Arena(folder, stack.enter_context(JudgeServer()))
        postgres = None if options.sqlite else stack.enter_context(Postgres(durable=True))
        location = postgres.create_database() if postgres else str(folder / "store.db")
        stack.enter_context(local_ray())
        tasks = max(12 * options.crashes, 30)
        drill = Drill(arena, location, postgres, tasks=tasks, seed=options.seed)

        print(f"{'killed during':14} verdicts  repeated  shown as    last process gone")
        for crash in drill.crash(drill.moments(options.crashes)):
            gone = crash.left_behind or f"{crash.cleared_in:.1f} s"
            counts = f"{crash.verdicts:8} {crash.repeated:9}"
            print(f"{crash.stage:14} {counts}  {crash.status:11} {gone}", flush=True)
        drill.finish()

    crashes, allowed = drill.crashes, 2 * drill.concurrency
    promises = {
        **{
            f"same {name}": drill.resumed[name] == drill.undisturbed[name] for name in drill.resumed
        },
        f"each of {drill.questions} verdicts once": len(drill.resumed["verdicts"])
        == drill.questions,
        "nothing stored was lost": all(crash.kept for crash in crashes),
        f"at most {allowed} calls repeated": all(crash.repeated <= allowed for crash in crashes),
        "shown as incomplete": all(crash.status == "incomplete" for crash in crashes),
        "no process left": not any(crash.left_behind for crash in crashes),
    }
    if postgres:
        promises["a restart repeats no call"] = drill.restarted and not drill.repeated_in_restart
    for promise, kept in promises.items():
        print(f"{'ok    ' if kept else 'BROKEN'} {promise}")
    sys.exit(not all(promises.values()))


if __name__ == "__main__":
    main()
