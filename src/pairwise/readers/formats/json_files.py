"""JSON and JSONL, one record at a time, each with its line.

The standard library decodes each record. The streaming libraries (ijson, json-stream) give no
lines, and refuse or alter what tools really write: NaN, or half of an emoji.
"""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pydantic_core

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.cells import squash
from pairwise.readers.formats.files import not_utf8, open_text, too_deep, too_long
from pairwise.readers.notes import note

Record = dict[str, Any]

_NOT_SPACE = re.compile(r"[^\s\ufeff]")  # Files that were joined keep their byte-order marks.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)
"""Its group is a surrogate without a partner. Tools that cut by UTF-16 units write these."""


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


def json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each value at the top of the file, or each item of the array that is there."""
    with open_text(path) as text:
        cursor = _Cursor(path, text, limits.RECORD_CHARS)
        while start := cursor.peek():
            for _ in cursor.items("[]") if start == "[" else [None]:
                yield cursor.line, cursor.value()


def json_members(path: Path, into: Collection[str]) -> Iterator[tuple[str, int, Any]]:
    """The key, line and value of each member of the object that a file starts with.

    For a log that is too large to be one record: the members with a key in `into` are taken apart,
    an array into its items and an object into its members, which get keys like `results.stats`.
    """

    def members(prefix: str) -> Iterator[tuple[str, int, Any]]:
        for _ in cursor.items("{}"):
            key = f"{prefix}{cursor.value()}"
            cursor.take(":")
            start = cursor.peek() if key in into else ""
            if start == "{":
                yield from members(f"{key}.")
                continue
            for _ in cursor.items("[]") if start == "[" else [cursor.peek()]:
                yield key, cursor.line, cursor.value()

    with open_text(path) as text:
        cursor = _Cursor(path, text, limits.LOG_SAMPLE)
        if cursor.peek() == "{":
            yield from members("")


def load_json(text: str, path: Path | None = None, line: int | None = None) -> Any:
    """One JSON value, or ValueError. `path` and `line` are for a note."""
    return pydantic_core.from_json(_whole_characters(text, path, line).encode())


def parse_json(text: str, place: str, path: Path | None = None, line: int | None = None) -> Any:
    """JSON that a table holds in one cell."""
    try:
        value = load_json(text, path, line)
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON ({error}).\nCorrect or clear it.") from None
    _check_nesting(value, place)
    return value


class _Cursor:
    """A position in a JSON text, of which only about one record is in memory."""

    def __init__(self, path: Path, text: TextIO, most: int) -> None:
        self.line = 1
        self._path, self._text, self._most = path, text, most
        self._buffer, self._at = "", 0
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._move(len(self._buffer))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found.group()

    def take(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(self.line, f"expecting '{character}'")
        self._at += 1

    def items(self, brackets: str) -> Iterator[None]:
        """Stop at the start of each item between these brackets, for the caller to read it."""
        self.take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self.take(",")
        self.take(brackets[1])

    def value(self) -> Any:
        value, end = self._decode()
        if end - self._at > self._most:
            raise too_long(self._place, self._most)
        span = self._at, end
        if self._buffer.count("[", *span) + self._buffer.count("{", *span) > limits.NESTING:
            _check_nesting(value, self._place)
        if _SURROGATE.search(self._buffer, *span):
            whole = _whole_characters(self._buffer[self._at : end], self._path, self.line)
            value = self._decoder.decode(whole)
        self._move(end)
        return value

    @property
    def _place(self) -> str:
        return f"{self._path}, line {self.line}"

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
                # A number at the end of the buffer may go on.
                open_ended = isinstance(value, int | float) and end > len(self._buffer) - 3
                if not (open_ended and self._read_more()):
                    return value, end
            except RecursionError:
                raise too_deep(self._place) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut and len(self._buffer) - self._at > self._most:
                    raise too_long(self._place, self._most) from None
                if cut and self._read_more():
                    continue
                if "\0" in self._buffer:
                    raise not_utf8(self._path) from None
                line = self.line + self._buffer.count("\n", self._at, error.pos)
                where = f", in the record that starts on line {self.line}" * (line != self.line)
                raise self._invalid(line, error.msg.removesuffix(" at").lower() + where) from None
            except ValueError:
                raise self._invalid(self.line, "a number has thousands of digits") from None

    def _read_more(self) -> bool:
        # Doubling keeps the time spent on a long record linear in its length.
        held = len(self._buffer) - self._at
        more = self._text.read(max(limits.MB, min(held, self._most + 1 - held)))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            for key, value in pairs:
                if found[key] is not value and found[key] != value:
                    raise InputError(
                        f"{self._path}, line {self.line}: the key {key[:60]!r} appears twice "
                        "in one object, with different values.\nRemove one."
                    )
        return found

    def _invalid(self, line: int, cause: str) -> InputError:
        return InputError(
            f"{self._path}, line {line}: this is not valid JSON ({cause}).\n"
            "Correct it, or write the file again if it was cut short."
        )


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


def _check_nesting(value: Any, place: str) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    raise too_deep(place)


def _whole_characters(text: str, path: Path | None, line: int | None) -> str:
    if not _SURROGATE.search(text):
        return text
    whole = _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
    if path and whole != text:
        note(path, "half of a character, as of an emoji that was cut, is read as U+FFFD", line)
    return whole
