"""Find the question, id, reference and tags in a table that has a column for each candidate."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.formats.cells import normalise
from pairwise.readers.formats.files import JSON, suffix
from pairwise.readers.formats.memory import Frame
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.inputs import tasks
from pairwise.readers.inputs.columns import OPTION, Found, Mapped, check_meanings, no_column
from pairwise.readers.notes import collecting_notes
from pairwise.readers.problems import some

_MORE = {
    "prompt": ("query", "user_input", "user_message"),
    "reference": ("expected", "expected_answer", "ground_truth", "gold", "gold_answer"),
}
"""Usual in sheets. A tasks file does not go by them, since that would change how old ones read."""
_LAST = {"prompt": ("task", "request"), "tags": ("topic",)}
_NAMES = {
    meaning: (
        (*tasks.USUAL[meaning], *_MORE.get(meaning, ())),
        tasks.FALLBACK.get(meaning, ()),
        _LAST.get(meaning, ()),
    )
    for meaning in ("prompt", "id", "reference", "tags")
}
"""For each meaning, groups of names. A group counts only where no name of an earlier is there."""
_WORDS = {"prompt": "question"}
_MEANINGS = {"question": "prompt", "tag": "tags"}


def columns_in(path: Path, named: Collection[str] = (), frame: Frame | None = None) -> list[str]:
    """A table's column names. Those that the user has `named` help to find its header."""
    usual = (name for groups in _NAMES.values() for group in groups for name in group)
    rows = read_rows(path, {*usual, *named}, frame)
    may_differ = frame is not None or suffix(path) in JSON
    names = {name: None for row in islice(rows, None if may_differ else 1) for name in row.values}
    if not names:
        raise InputError(f"{path} has no rows.\nGive it a header, and a row for each question.")
    return list(names)


def find_columns(
    path: Path, candidates: Sequence[str], named: Mapped, frame: Frame | None = None
) -> Found:
    """The columns for `prompt` and, where the table has them, `id`, `reference` and `tags`.

    `candidates` are the columns that hold outputs, and `named` those that the user chose.
    """
    named = {_MEANINGS.get(meaning, meaning): names for meaning, names in named.items()}
    check_meanings(named, _NAMES, several="prompt")
    found = {m: (names,) if isinstance(names, str) else (*names,) for m, names in named.items()}
    chosen = [*candidates, *(name for names in found.values() for name in names)]
    with collecting_notes() as notes:
        present = columns_in(path, chosen, frame)
    taken = set(map(normalise, chosen))
    for name in chosen:
        if normalise(name) not in present:  # A note may say that it is on another sheet.
            raise InputError("\n".join([no_column(path, name, present), *notes]))
    free = [name for name in present if name not in taken]
    for meaning, groups in _NAMES.items():
        matches = ([name for name in group if name in free] for group in groups)
        if meaning not in found and (names := next(filter(None, matches), None)):
            _refuse_several(path, meaning, names)
            found[meaning] = (names[0],)
    if "prompt" not in found:
        raise InputError(
            f"{path} has no column that is named like a question; it has {some(present, 30)}.\n"
            f"Name it with {OPTION} question={free[0] if len(free) == 1 else 'NAME'}."
        )
    return {meaning: found[meaning] for meaning in _NAMES if meaning in found}


def describe(found: Mapping[str, Sequence[str]]) -> str:
    """Such as "the question is read from `query`, the id from `uid`"."""
    (first, read), *rest = (
        (_WORDS.get(meaning, meaning), " and ".join(f"`{name}`" for name in names))
        for meaning, names in found.items()
    )
    return ", ".join([f"the {first} is read from {read}", *(f"the {m} from {r}" for m, r in rest)])


def _refuse_several(path: Path, meaning: str, names: list[str]) -> None:
    """`id` and `tags` win over their other names. `prompt` may hold a template, so it does not."""
    if len(names) > 1 and names[0] not in ("id", "tags"):
        word = _WORDS.get(meaning, meaning)
        raise InputError(
            f"{path}: both `{names[0]}` and `{names[1]}` could be the {word}.\n"
            f"Choose with {OPTION} {word}={names[0]}"
            + (", or give that for each to join them." if meaning == "prompt" else ".")
        )
