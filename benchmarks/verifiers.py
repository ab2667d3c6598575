"""Time masking, verifiers and trajectory figures on outputs of SWE-bench size.

    python benchmarks/verifiers.py [OUTPUTS]

Each output has a real SWE-bench Lite patch and a real tau-bench trajectory, from ../shared/data.
The target is 10,000 outputs in under a minute and 2 GB. The ratio to parsing the same outputs'
JSON, measured in the same run, carries over between machines.
"""

import gzip
import json
import resource
import sys
import time
from pathlib import Path

from pydantic import TypeAdapter

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.verifiers import Verifiers
from pairwise.verifiers.pass_rates import summarise_findings
from pairwise.verifiers.secrets import mask_secrets
from pairwise.verifiers.trajectories import summarise_trajectories
from pairwise.verifiers.verify import verify

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MAX_RATIO = 15
MAX_MEGABYTES = 2000
VERIFIERS = TypeAdapter(Verifiers).validate_python(
    [
        "secrets",
        {"json_schema": {"type": "object", "required": ["summary"]}},
        {"banned_terms": ["breakpoint", "pdb", "do not merge"]},
        {"required_patterns": [r"\bdef \w+", "return"]},
        {"max_chars": 10_000},
        {"min_citations": 1},
        {"forbidden_paths": ["tests/", "*.cfg"]},
        {"max_diff_lines": 100},
    ]
)


def rows(count):
    patches = [
        json.loads(row)["model_patch"]
        for path in sorted(DATA.glob("swe_bench_lite/*/*pred*.gz"))
        for row in gzip.decompress(path.read_bytes()).splitlines()
    ]
    runs = json.loads(gzip.decompress((DATA / "tau_bench/gpt-4o-airline.json.gz").read_bytes()))
    for n in range(count):
        yield json.dumps(
            {
                "task_id": str(n // 4),
                "trial": n % 4,
                "text": json.dumps({"summary": f"Fixes the fault in [{n % 9}]."}),
                "diff": patches[n % len(patches)],
                "messages": runs[n % len(runs)]["traj"],
            }
        )


def timed(label, work):
    started = time.process_time()
    result = work()
    seconds = time.process_time() - started
    print(f"{label:<22}{seconds:7.2f} s of CPU")
    return result, seconds


def main(count=10_000):
    lines = list(rows(count))
    print(f"{count:,} outputs, {sum(map(len, lines)) / 1e6:.0f} MB")
    outputs, parsing = timed(
        "parsing (yardstick)", lambda: [Output(**json.loads(x)) for x in lines]
    )
    verify(mask_secrets(outputs[0]), VERIFIERS)  # Imports are paid once, whatever the count.
    masked, masking = timed("masking", lambda: [mask_secrets(output) for output in outputs])
    _, verifying = timed(
        "verifiers", lambda: summarise_findings((o.task_id, verify(o, VERIFIERS)) for o in masked)
    )
    _, figures = timed("trajectory figures", lambda: summarise_trajectories(masked))

    total = masking + verifying + figures
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"total {total:.1f} s, {total / parsing:.1f} times parsing; peak {megabytes:.0f} MB")
    if total / parsing > MAX_RATIO or megabytes > MAX_MEGABYTES:
        sys.exit(f"over the target of {MAX_RATIO} times parsing and {MAX_MEGABYTES} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
