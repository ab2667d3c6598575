"""Drawing from a large log: is time linear in its size, and memory constant?

    python benchmarks/sampling.py [--megabytes 1000]

Each draw runs in a process of its own, so that its peak memory is its own. The second table
masks hostile texts of two sizes: with linear time, four times the text takes four times as long.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from large_file import measure

from pairwise.api.sample import sample
from pairwise.sampling.masking.masks import Masks

MAX_RATIO = 15
"""To `json.loads` of every line."""
MAX_GROWTH = 1.25
"""Of peak memory, and of the time for a megabyte, when the log is four times as large."""
MAX_HOSTILE_GROWTH = 8
"""Quadratic time would give 16."""
HOSTILE = [
    *(
        "a",
        "1",
        "1 ",
        "1.",
        "1:",
        "a.",
        "a@",
        "@a.",
        "+1 ",
        "+44 20 ",
        "0 ",
        "4111 ",
        "://",
        "://a:",
    ),
    *("eyJ-", "sk-", "password=", 'token:"', "cookie:a=", "a@b.cc ", "-----BEGIN PRIVATE KEY-----"),
]


def write_log(path: Path, megabytes: int) -> None:
    words = ["my", "order", "of", "2026-12-25", "cost", "$1,250.00", "and", "has", "not", "come."]
    text = " ".join(random.Random(0).choices(words, k=2000))
    with path.open("w") as log:
        for n in range(megabytes * 500):
            asked = f"{text[n % 5000 :][:600]} I am user{n}@example.com, +1 415 555 {n % 9999:04}."
            messages = [
                {"role": "system", "content": text[:300]},
                {"role": "user", "content": asked},
            ]
            answer = {"role": "assistant", "content": text[n % 4000 :][:840]}
            record = {
                "id": n,
                "request": {"model": "m", "messages": messages},
                "response": {"choices": [{"message": answer}]},
            }
            log.write(json.dumps(record) + "\n")


def draw(rate: float, log: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        result = sample(log, rate=rate, out=out)
    assert result.masked == {"email": result.drawn, "phone": result.drawn}


def parse_only(log: Path) -> None:
    with log.open() as lines:
        for line in lines:
            json.loads(line)


def masking_seconds(unit: str, characters: int) -> float:
    started = time.process_time()
    Masks().apply([unit * (characters // len(unit))])
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    largest = parser.parse_args().megabytes
    rows = []
    print("     MB   records  seconds  x json.loads  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "chat.jsonl"
        for megabytes in largest // 4, largest:
            write_log(log, megabytes)
            seconds, peak = measure(partial(draw, 0.05), log)
            ratio, size = seconds / measure(parse_only, log)[0], log.stat().st_size / 1e6
            print(f"{size:7.0f} {megabytes * 500:9,} {seconds:8.1f} {ratio:13.1f} {peak:8.0f}")
            rows.append((seconds / size, peak))
    growth = max(large / small for small, large in zip(*rows, strict=True))

    print("\nhostile text                   s per MB  x a quarter of it")
    masking_seconds("+1 415 555 2671 ", 100)  # Imports are paid once.
    growths = []
    for unit in HOSTILE:
        small, large = masking_seconds(unit, 25_000), masking_seconds(unit, 100_000)
        growths.append(large / small)
        print(f"{unit!r:30} {large * 10:8.1f} {large / small:18.1f}")
    if ratio > MAX_RATIO or growth > MAX_GROWTH or max(growths) > MAX_HOSTILE_GROWTH:
        sys.exit("over a target")


if __name__ == "__main__":
    main()
