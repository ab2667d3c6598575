"""What reading left out, replaced or chose, for the command that reads to show.

Notes arise deep in the formats, under generators that every reader and importer shares. So they
go to whoever is collecting, as warnings do, and not through each return value.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pairwise.readers.formats.files import place_in, relative
from pairwise.readers.problems import some

_MOST = 50


class Notes:
    """Each note once, however often a file is read, with the lines that it holds for."""

    def __init__(self, base: Path | None) -> None:
        self._base = base
        self.lines: dict[tuple[Path, str], set[int]] = defaultdict(set)

    def __iter__(self) -> Iterator[str]:
        for (path, text), lines in list(self.lines.items())[:_MOST]:
            shown = relative(path, self._base) if self._base else path.name
            places = some([place_in(path, line) for line in sorted(lines, key=abs)[:4]])
            where = f" ({places}{f' {len(lines):,} in all' * (len(lines) > 3)})" * bool(lines)
            yield f"{shown}: {text}{where}{'.' * (not text.endswith('?'))}"
        if len(self.lines) > _MOST:
            yield f"There are {len(self.lines) - _MOST:,} more notes on these files."


_collector: ContextVar[Notes | None] = ContextVar("notes", default=None)


@contextmanager
def collecting_notes(base: Path | None = None) -> Iterator[Notes]:
    """Files are shown by their path from `base`, or without one by their name."""
    token = _collector.set(notes := Notes(base))
    try:
        yield notes
    finally:
        _collector.reset(token)


def note(path: Path, text: str, line: int | None = None) -> None:
    if (notes := _collector.get()) is not None:
        notes.lines[path, text].update([] if line is None else [line])
