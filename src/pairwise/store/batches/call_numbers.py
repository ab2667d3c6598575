"""Hashes by which one small index finds the calls about a pair, a task or a question."""

import hashlib
import zlib

from pairwise.records.judging.calls import PairId
from pairwise.store.backends.text import escaped

_PER_TASK = 1 << 20


def pair_number(batch: str, pair: PairId) -> int:
    """One task's pairs are neighbours."""
    within = zlib.crc32(escaped(f"{pair.trial} {pair.left} {pair.right}").encode())
    return _number(batch, pair.task) + within % _PER_TASK


def task_numbers(batch: str, task: str) -> tuple[int, int]:
    """The lowest and the highest that its pairs can have."""
    first = _number(batch, task)
    return first, first + _PER_TASK - 1


def question_number(batch: str, key: str, pair: PairId | None) -> int:
    """That of its pair. A criterion's question has none, and goes by its key."""
    return pair_number(batch, pair) if pair else _number(batch, key)


def _number(batch: str, name: str) -> int:
    hashed = hashlib.blake2b(escaped(f"{batch} {name}").encode(), digest_size=5)
    return int.from_bytes(hashed.digest()) * _PER_TASK
