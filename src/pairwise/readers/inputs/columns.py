"""Which of a file's columns holds what: the one that `columns:` names, or a usual name."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.formats.cells import normalise
from pairwise.readers.formats.memory import Frame
from pairwise.readers.formats.tables import Row, read_rows
from pairwise.readers.notes import note
from pairwise.readers.problems import closest, short, some

TASK_ID = ("task_id", "id", "question_id", "instance_id", "uid")
PROMPT = ("prompt", "instruction", "question", "input", "problem_statement")
OUTPUT = ("output", "response", "answer", "completion")
CONVERSATIONS = ("turns", "messages", "conversation", "conversations")
SIDES = {
    "candidateA": ("candidate_a", "output_a", "output_1", "response_a", "answer_a", "a"),
    "candidateB": ("candidate_b", "output_b", "output_2", "response_b", "answer_b", "b"),
}
OPTION = "--column"
"""The `setting` of a file that is named on the command line."""

Mapped = Mapping[str, str | Sequence[str]]
"""For some meanings, the column or columns that the user names."""
Found = dict[str, tuple[str, ...]]
"""For each meaning that a row has, its column or columns."""


class Columns:
    """A file read by meaning.

    `usual` gives each meaning's names, its own first. That one wins over the others; two of the
    others are ambiguous. `fallback` names count only where no usual one is there. For a meaning in
    `optional`, which only helps, the first name that is there will do. `shown` is the file's name
    in notes. The columns in `taken` hold something else, and have none of these meanings.
    """

    def __init__(
        self,
        path: Path,
        usual: Mapping[str, tuple[str, ...]],
        *,
        fallback: Mapping[str, tuple[str, ...]] | None = None,
        optional: tuple[str, ...] = (),
        mapped: Mapped | None = None,
        setting: str | None = None,
        shown: str | None = None,
        taken: Collection[str] = (),
    ) -> None:
        self.path, self.shown = path, shown or str(path)
        self.notes: dict[str, None] = {}
        self._usual, self._fallback, self._setting = usual, fallback or {}, setting
        self._optional, self._taken = optional, set(taken)
        self._mapped = {
            meaning: tuple(map(normalise, [names] if isinstance(names, str) else names))
            for meaning, names in (mapped or {}).items()
        }
        groups = self._usual, self._fallback, self._mapped
        self._names = {name for group in groups for names in group.values() for name in names}

    def rows(self, frame: Frame | None = None) -> Iterator[tuple[Row, Found]]:
        """Each row, with its columns. Records of JSON need not all have the same ones."""
        keys: tuple[str, ...] = ()
        found: Found = {}
        unseen = {name for names in self._mapped.values() for name in names}
        row = None
        for row in read_rows(self.path, self._names | self._taken, frame):
            if keys != (keys := tuple(row.values)):
                found = self._find(row)
                unseen -= set(keys)
            yield row, found
        if unseen and row is not None:
            raise self._not_there(min(unseen), row)

    def lacking(self, row: Row, meaning: str) -> InputError:
        """The error for a row without a column that it needs."""
        if names := self._mapped.get(meaning):
            return self._not_there(names[0], row)
        return InputError(
            f"{row.place} has no column for `{meaning}`; it has {some(row.values, 12)}.\n"
            + self._remedy(f"Name one `{self._usual[meaning][0]}`", meaning, "COLUMN")
        )

    def _find(self, row: Row) -> Found:
        found = {
            meaning: present
            for meaning, names in self._mapped.items()
            if (present := tuple(name for name in names if name in row.values))
        }
        free = row.values.keys() - {name for names in found.values() for name in names}
        free -= self._taken
        spare = set(free)  # `text` can stand in for one meaning only.
        for meaning, usual in self._usual.items():
            present = tuple(name for name in usual if name in free) or tuple(
                name for name in self._fallback.get(meaning, ()) if name in spare
            )
            if meaning in self._mapped or not present:
                continue
            if len(present) > 1 and present[0] != usual[0] and meaning not in self._optional:
                raise InputError(
                    f"{row.place}: both `{present[0]}` and `{present[1]}` could be the {meaning}.\n"
                    + self._remedy("Rename one", meaning, present[0])
                )
            if len(present) > 1:
                self.note(f"the {meaning} is read from `{present[0]}`, not `{present[1]}`")
            found[meaning] = present[:1]
            spare.discard(present[0])
        absent = [names[0] for meaning, names in self._usual.items() if meaning not in found]
        for name in sorted(free - self._names)[:50]:
            if meant := closest(name, absent, cutoff=0.8):
                self.note(f"the column `{name}` is not read; did you mean `{meant}`?")
        return found

    def note(self, text: str) -> None:
        if len(self.notes) < 10:
            self.notes[f"{self.shown}: {text}{'' if text.endswith('?') else '.'}"] = None
            note(self.path, text)

    def is_named(self, meaning: str) -> bool:
        """Whether the user chose its columns."""
        return meaning in self._mapped

    def _not_there(self, name: str, row: Row) -> InputError:
        named_by = OPTION if self._setting == OPTION else "`columns`"
        return InputError(
            f"{row.place} has no column `{name}`, which {named_by} names.\n"
            f"Use one of: {some(row.values, 12)}."
        )

    def _remedy(self, rename: str, meaning: str, column: str) -> str:
        if self._setting is None:
            return f"{rename}."
        if self._setting == OPTION:
            return f"{rename}, or pass {OPTION} {meaning}={column}."
        mapping = f"columns: {{{meaning}: {column}}}"
        return f"{rename}, or set {self._setting.replace('...', mapping, 1)}."


def check_meanings(mapped: Mapped, meanings: Collection[str], several: str = "") -> None:
    """For columns that no record has checked. Only the meaning `several` takes more than one."""
    for meaning, names in mapped.items():
        if not (isinstance(names, str) or len(names) == 1 or (names and meaning == several)):
            raise InputError(f"{len(names)} columns are given for `{short(meaning)}`.\nGive one.")
    if unknown := [meaning for meaning in mapped if meaning not in meanings]:
        raise InputError(
            f"A column is given for `{short(unknown[0])}`, which is not read from this file.\n"
            f"Use one of: {', '.join(meanings)}."
        )


def no_column(path: Path, name: str, present: Collection[str]) -> str:
    """The message for a column that the user names and the table lacks."""
    nearest = closest(normalise(name), present, cutoff=0.5)
    guess = f"Did you mean `{nearest}`? " if nearest else ""
    return f"{path} has no column `{short(name)}`.\n{guess}Its columns are: {some(present, 30)}."


def column(found: Found, meaning: str) -> str | None:
    return found[meaning][0] if meaning in found else None
