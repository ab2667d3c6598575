"""Tables that a Python program holds: Polars and pandas frames, and lists of dicts."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from pairwise.errors import InputError

FRAME = Path("frame")
"""What messages and a stored tournament call such a table, in place of a file's path."""

Frame = list[dict[str, Any]]
"""Its rows, numbered from zero, with None for each kind of missing value."""


class _HasColumns(Protocol):
    @property
    def columns(self) -> object: ...


Table = _HasColumns | Sequence[Mapping[str, Any]]
"""What users pass."""


def is_frame(given: object) -> bool:
    """Told without importing either library: pandas is no dependency, and both are slow to load."""
    if isinstance(given, list | tuple):
        return any(isinstance(row, Mapping) for row in given[:1])
    return hasattr(given, "collect_schema") or (
        hasattr(given, "iloc") and hasattr(given, "columns")
    )


def as_frame(table: Any) -> Frame:
    """The rows of something that `is_frame`."""
    if hasattr(table, "collect_schema"):
        return list(table.lazy().collect().iter_rows(named=True))
    if hasattr(table, "iloc"):
        columns = {name: pandas_cells(column) for name, column in pandas_columns(table).items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for number, row in enumerate(table):
        if not isinstance(row, Mapping):
            raise InputError(
                f"{FRAME}, row {number} is a {type(row).__name__}.\nGive a dict for each row."
            )
    return [{str(name): _plain(cell) for name, cell in row.items()} for row in table]


def pandas_columns(table: Any) -> dict[str, Any]:
    """Each series by its name. An index that has a name is a column too."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{FRAME}: two columns are named `{twice}`.\nRename or remove one.")
    return {str(name): column for name, column in table.items()}


def pandas_cells(column: Any) -> Iterable[Any]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return (None if is_missing else _plain(cell) for cell, is_missing in cells)


def _plain(cell: Any) -> Any:
    """NumPy's arrays and numbers, and tuples, as the lists and numbers that a file would give."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return list(cell) if isinstance(cell, tuple) else cell
