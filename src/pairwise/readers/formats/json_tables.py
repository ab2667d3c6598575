"""The shapes in which JSON holds a table."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import squash
from pairwise.readers.formats.json_files import json_values

Record = dict[str, Any]


def json_records(path: Path, expected: Collection[str]) -> Iterator[tuple[int, Record]]:
    """Objects one after another, in an array, in a wrapper's list, keyed by id, or by column."""
    values = json_values(path)
    first = list(islice(values, 2))
    if len(first) == 1 and (inner := _unwrap(first[0][1], expected)) is not None:
        first = [(-number, record) for number, record in enumerate(inner, start=1)]
    for part in first, values:
        for line, value in part:
            if not isinstance(value, dict):
                raise InputError(
                    f"{path}, line {line}: a record must be a JSON object.\n"
                    'Write each like {"id": "t1", ...}.'
                )
            yield line, value


def _unwrap(value: Any, expected: Collection[str]) -> list[Record] | None:
    if not isinstance(value, dict) or not value:
        return None
    names = {squash(name) for name in expected}

    def has_columns(record: Record) -> bool:
        return not names.isdisjoint(map(squash, record))

    if all(isinstance(item, dict) for item in value.values()):
        top = next(iter(value.values()))
        if has_columns(value) and not has_columns(top):  # As pandas writes by default.
            rows = dict.fromkeys(row for cells in value.values() for row in cells)
            return [{name: cells.get(row) for name, cells in value.items()} for row in rows]
        return [{"key": key} | item for key, item in value.items()]
    tables = [
        items
        for items in value.values()
        if isinstance(items, list)
        and all(isinstance(item, dict) and "role" not in item for item in items)
        and (len(value) == 1 or (items and has_columns(items[0]) and not has_columns(value)))
    ]
    return tables[0] if len(tables) == 1 else None
