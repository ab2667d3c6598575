"""JSON and JSONL, one record at a time, each with its line."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO

import pydantic_core

from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.files import not_utf8, open_text, too_deep, too_long
from pairwise.readers.notes import note

_NOT_SPACE = re.compile(r"[^\s\ufeff]")  # Files that were joined keep their byte-order marks.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})", re.IGNORECASE)
"""Its group is a surrogate without a partner. Tools that cut by UTF-16 units write these."""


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
        place = f"{self._path}, line {self.line}"
        value, end = self._decode(place)
        if end - self._at > self._most:
            raise too_long(place, self._most)
        span = self._at, end
        if self._buffer.count("[", *span) + self._buffer.count("{", *span) > limits.NESTING:
            _check_nesting(value, place)
        if _SURROGATE.search(self._buffer, *span):
            whole = _whole_characters(self._buffer[self._at : end], self._path, self.line)
            value = self._decoder.decode(whole)
        self._move(end)
        return value

    def _decode(self, place: str) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
                # A number at the end of the buffer may go on.
                open_ended = isinstance(value, int | float) and end > len(self._buffer) - 3
                if not (open_ended and self._read_more()):
                    return value, end
            except RecursionError:
                raise too_deep(place) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut and len(self._buffer) - self._at > self._most:
                    raise too_long(place, self._most) from None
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
