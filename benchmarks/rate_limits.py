"""How many calls a rate-limited server refuses, and how much of its rate a batch gets.

    python -m benchmarks.rate_limits

The product's own pacer runs on a simulated clock, against the kinds of limit that servers have.
It is told no limit, and has to find it. `benchmarks.throughput faults` does the same over HTTP.
"""

import heapq
import random
from collections import deque

from pairwise.calls.rate_limits import Pacer

ROUND_TRIP = 0.03


def bucket(rate, burst):
    level, last = burst, 0.0

    def wait(now):
        nonlocal level, last
        level, last = min(burst, level + (now - last) * rate), now
        if level < 1:
            return (1 - level) / rate
        level -= 1
        return None

    return wait


def fixed_window(rate, seconds):
    used = {}

    def wait(now):
        window = int(now // seconds)
        used[window] = used.get(window, 0) + 1
        return (window + 1) * seconds - now if used[window] > rate * seconds else None

    return wait


def sliding_window(rate, seconds):
    times = deque()

    def wait(now):
        while times and times[0] <= now - seconds:
            times.popleft()
        if len(times) >= rate * seconds:
            return times[0] + seconds - now
        times.append(now)
        return None

    return wait


def at_random(share, seed=0):
    chance = random.Random(seed)
    return lambda now: 1.0 if chance.random() < share else None


def simulate(server, calls, *, concurrency=64, latency=0.5, says_wait=True, pacer=None):
    """The share of requests that were refused, and the calls a second."""
    pacer, chance = pacer or Pacer(), random.Random(1)
    now, flying, left, sent = 0.0, [], calls, 0
    while left or flying:
        if left and len(flying) < concurrency and pacer.due <= now:
            wait = server(now)
            takes = latency * chance.uniform(0.8, 1.2) if wait is None else ROUND_TRIP
            heapq.heappush(flying, (now + takes, pacer.send(now, 0), wait))
            left, sent = left - 1, sent + 1
        elif flying and (flying[0][0] <= pacer.due or not left or len(flying) >= concurrency):
            ends, stamp, wait = heapq.heappop(flying)
            now = max(now, ends)
            if wait is not None:
                left += 1
                pacer.refused(stamp, now, wait if says_wait else None)
        else:
            now = pacer.due
    return 1 - calls / sent, calls / now


def main():
    servers = {
        "bucket, 1 s of burst": lambda rate: bucket(rate, rate),
        "bucket, 60 s of burst": lambda rate: bucket(rate, 60 * rate),
        "fixed window of 1 s": lambda rate: fixed_window(rate, 1),
        "fixed window of 60 s": lambda rate: fixed_window(rate, 60),
        "sliding window of 1 s": lambda rate: sliding_window(rate, 1),
        "sliding window of 60 s": lambda rate: sliding_window(rate, 60),
    }
    rates = 1, 5, 20, 100
    for calls in 1000, 20_000:
        for says_wait in True, False:
            print(f"\n{calls:,} calls, {'with' if says_wait else 'without'} retry-after")
            print(f"{'refused / share of the limit':30}", *(f"{f'{r}/s':>13}" for r in rates))
            for name, server in servers.items():
                runs = [(r, *simulate(server(r), calls, says_wait=says_wait)) for r in rates]
                print(f"{name:30}", *(f"{bad:6.1%} /{got / r:5.0%}" for r, bad, got in runs))
    print("\n429s at random, 5,000 calls: share of concurrency / latency")
    for share in 0.002, 0.01, 0.05, 0.2:
        print(f"{share:5.1%} {simulate(at_random(share), 5000)[1] / 128:5.0%}")


if __name__ == "__main__":
    main()
