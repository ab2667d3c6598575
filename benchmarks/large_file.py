"""Loading a large outputs file: is time linear in its size, and memory under twice its size?

    python benchmarks/large_file.py [--megabytes 1000]

Each measurement runs in a process of its own, so that its peak memory is its own. The second
table gives the time and memory that it takes to refuse a file past each limit.
"""

import argparse
import gzip
import json
import random
import resource
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.inputs.tournament import load_inputs, read_tournament

OUTPUT_CHARS = 4000
TOURNAMENT = """\
name: large
tasks: tasks.jsonl
candidates:
  - {name: recorded, outputs: outputs.jsonl}
  - {name: live, command: [cat]}
judge: {provider: openai, model: none}
anchors: starter
"""


def write_tournament(folder: Path, megabytes: int) -> Path:
    words = ["the", "answer", "is", "that", "a", "tournament", "ranks", "each", "of", "them\n"]
    text = " ".join(random.Random(0).choices(words, k=OUTPUT_CHARS))
    with (folder / "tasks.jsonl").open("w") as tasks, (folder / "outputs.jsonl").open("w") as out:
        for n in range(megabytes * limits.MB // OUTPUT_CHARS):
            output = text[n % OUTPUT_CHARS :][:OUTPUT_CHARS]
            print(json.dumps({"id": n, "prompt": f"Question {n}"}), file=tasks)
            print(json.dumps({"task_id": n, "output": output}), file=out)
    (folder / "tournament.yaml").write_text(TOURNAMENT)
    return folder / "tournament.yaml"


def write_oversized(folder: Path) -> None:
    with (folder / "file.jsonl").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    (folder / "record.jsonl").write_text('{"a": "' + "x" * 2 * limits.RECORD_CHARS)
    (folder / "record.csv").write_text('a,b\n1,"' + ("x" * 99 + "\n") * (limits.RECORD_CHARS // 50))
    (folder / "nesting.json").write_text("[" * limits.MB)
    (folder / "nesting.yaml").write_text("a: " + "[" * limits.MB)
    doubling = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    (folder / "aliases.yaml").write_text("a0: &a0 [x]\n" + doubling)
    (folder / "values.yaml").write_text("- x\n" * 2 * limits.YAML_VALUES)
    (folder / "expansion.jsonl.gz").write_bytes(gzip.compress(b"\n" * limits.MB) * 10_000)
    with (
        zipfile.ZipFile(folder / "expansion.xlsx", "w", zipfile.ZIP_DEFLATED) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(100):
            part.write(b" " * limits.MB)


def refuse(path: Path) -> None:
    try:
        read_tournament(path) if path.suffix == ".yaml" else list(read_rows(path))
    except InputError as error:
        if "limit" in str(error):
            return
        raise
    raise AssertionError(f"{path.name} was accepted")


def parse_only(tournament: Path) -> None:
    with (tournament.parent / "outputs.jsonl").open() as lines:
        for line in lines:
            json.loads(line)


def timed(job, path: Path) -> tuple[float, float]:
    start = time.perf_counter()
    job(path)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / limits.MB


def measure(job, path: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(timed, job, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    largest = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        print("     MB  seconds  s per GB  x json.loads  peak MB")
        for megabytes in largest // 4, largest:
            tournament = write_tournament(Path(folder), megabytes)
            seconds, peak = measure(load_inputs, tournament)
            ratio = seconds / measure(parse_only, tournament)[0]
            per_gb = seconds / megabytes * 1000
            print(f"{megabytes:7} {seconds:8.1f} {per_gb:9.1f} {ratio:13.1f} {peak:8.0f}")
    with tempfile.TemporaryDirectory() as folder:
        measure(write_oversized, Path(folder))
        print("\nrefusal of           seconds  peak MB")
        for path in sorted(Path(folder).iterdir()):
            seconds, peak = measure(refuse, path)
            print(f"{path.name:20} {seconds:7.2f} {peak:8.0f}")


if __name__ == "__main__":
    main()
