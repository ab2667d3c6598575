"""Numbers for the values of a column, which is most of the work in ranking a large table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pairwise.ranking.intervals import Ints

_CHUNK = 1 << 15  # Rows whose temporary arrays fit in the processor's cache.
_REHASH = np.uint64(0x9E3779B97F4A7C15)  # Odd, so multiplying by it keeps different hashes apart.


def factorise(column: pl.Series) -> tuple[pl.Series, Ints]:
    """A column's distinct values, null among them, and each row's position in those.

    Values are told apart by their 64-bit hashes: among a million, two collide once in 30 million
    tables. That is three to ten times as fast as a cast to `Categorical`.
    """
    examples, numbers = _number(column.hash().to_numpy())
    return column.gather(examples), numbers


def number(column: pl.Series) -> Ints:
    """The positions that `factorise` gives, where the values themselves are not needed."""
    return _number(column.hash().to_numpy())[1]


def _number(hashes: NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """Each hash claims a slot in a table; those that lose their slot try again in another."""
    bits = max(len(hashes).bit_length() - 2, 4)
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(hashes), _CHUNK)]

    def slots(rows: slice) -> Ints:
        return (hashes[rows] >> np.uint64(64 - bits)).view(np.int64)

    table = np.full(1 << bits, -1, dtype=np.int32)
    for rows in chunks:
        table[slots(rows)] = np.arange(*rows.indices(len(hashes)), dtype=np.int32)
    claimed = np.flatnonzero(table >= 0)
    examples = table[claimed]
    table[claimed] = np.arange(len(claimed))

    owners = hashes[examples]
    numbers, displaced = np.empty(len(hashes), dtype=np.int32), np.empty(len(hashes), dtype=bool)
    for rows in chunks:
        numbers[rows] = table.take(slots(rows))
        displaced[rows] = owners.take(numbers[rows]) != hashes[rows]
    if len(lost := np.flatnonzero(displaced)):
        more_examples, more_numbers = _number(hashes[lost] * _REHASH)
        numbers[lost] = len(examples) + more_numbers
        examples = np.concatenate([examples, lost[more_examples]], dtype=np.int32)
    return examples, numbers
