"""Parquet files, through pyarrow: on a damaged one, polars can abort the whole process."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import column_names
from pairwise.readers.formats.files import check_expansion, open_seekable

_DAMAGE = pa.ArrowException, OSError, ValueError, OverflowError


def parquet_batches(path: Path, expected: Collection[str], rows: int) -> Iterator[Any]:
    """Arrow record batches, with normalised column names."""
    with open_seekable(path) as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
            _check_size(path, stream, file)
            names = column_names(file.schema_arrow.names, expected, str(path))
            packed, unpacked = path.stat().st_size, 0
            for batch in file.iter_batches(rows):
                check_expansion(path, packed, unpacked := unpacked + batch.nbytes)
                batch.validate(full=True)
                yield batch.rename_columns(names)
        except _DAMAGE:
            raise _damaged(path) from None


def parquet_records(path: Path, expected: Collection[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    batches = parquet_batches(path, expected, rows=64)
    try:
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), start=1)
    except _DAMAGE:
        raise _damaged(path) from None


def _check_size(path: Path, stream: BinaryIO, file: Any) -> None:
    footer, packed = file.metadata, path.stat().st_size
    # Counted apart from bytes, since a few bytes can stand for a billion equal cells.
    if footer.num_rows * footer.num_columns > limits.PARQUET_CELLS:
        raise InputError(
            f"{path} is over the limit of {limits.PARQUET_CELLS:,} cells.\n"
            "Leave out the rows or columns that you do not need."
        )
    unpacked = sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
    check_expansion(path, packed, unpacked)
    texts = [field.name for field in file.schema_arrow if field.type in ("string", "large_string")]
    coded = pq.ParquetFile(stream, metadata=footer, read_dictionary=texts)
    check_expansion(path, packed, sum(_repeated_bytes(coded, texts)))


def _repeated_bytes(coded: Any, texts: list[str]) -> Iterator[int]:
    """The size of texts written out, since the footer counts one that is repeated only once."""
    for number in range(coded.num_row_groups):
        group = coded.metadata.row_group(number)
        for chunk in map(group.column, range(group.num_columns)):
            size = chunk.total_uncompressed_size
            if chunk.path_in_schema in texts and size <= limits.FREE_EXPANSION:
                for part in coded.read_row_group(number, [chunk.path_in_schema])[0].chunks:
                    lengths = pc.binary_length(part.dictionary).take(part.indices)
                    yield pc.sum(lengths).as_py() or 0


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a readable Parquet file.\nCopy or export it again.")
