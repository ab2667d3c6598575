"""Telling a user about several mistakes at once."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from pairwise.errors import InputError
from pairwise.records.names import closest as closest

_MOST = 8


class Problems:
    """Collects errors, and raises them as one when the `with` block ends or there are enough."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, InputError):
            self._messages[str(error)] = None
        elif error is not None:
            return
        if self._messages:
            raise InputError("\n\n".join(self._messages)) from None

    def add(self, message: str) -> None:
        if len(self._messages) >= _MOST:
            raise InputError("There are more problems; correct these first.")
        self._messages[message] = None

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Carry on after an error in this block."""
        try:
            yield
        except InputError as error:
            self.add(str(error))


def short(text: str, most: int = 60) -> str:
    """A user's text on one short line."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 3] + "..."


def some(items: Collection[str], most: int = 3) -> str:
    """The first few, as "t17, t48, t90, ..."."""
    shown = [short(item) for item, _ in zip(items, range(most), strict=False)]
    return ", ".join(shown + ["..."] * (len(items) > most))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
