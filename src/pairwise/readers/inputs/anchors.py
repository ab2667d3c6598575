"""Anchors: from YAML, from a table, or a bundled set by name."""

from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import Field

from pairwise.errors import InputError
from pairwise.readers.formats.cells import squash
from pairwise.readers.formats.files import suffix
from pairwise.readers.formats.tables import Row
from pairwise.readers.formats.yaml_files import read_yaml
from pairwise.readers.inputs.columns import PROMPT, SIDES, Columns, Found, column
from pairwise.readers.inputs.validation import validate
from pairwise.readers.problems import Problems, short
from pairwise.records.base import Record, digest
from pairwise.records.inputs.anchors import Anchor

BUNDLED = ("starter", "assistant", "coding")

_TEXTS = {"task": ("task", *PROMPT), **SIDES}
_WINNER = {"expectedWinner": ("expected_winner", "winner", "label", "expected")}
_OPTIONAL = ("id", "reason", "reference", "critical", "category", "slice", "added")
_PARTS = ("diff_a", "diff_b", "trajectory_a", "trajectory_b")
_WINNERS = {
    spelling: winner
    for winner, spellings in {
        "A": ("1", "1.0", "candidatea", "outputa", "output1", "responsea", "modela"),
        "B": ("2", "2.0", "candidateb", "outputb", "output2", "responseb", "modelb"),
        "tie": ("draw", "equal"),
    }.items()
    for spelling in spellings
}


class _AnchorFile(Record):
    anchors: tuple[Anchor, ...] = Field(default=(), alias="judgeAnchors")


def read_anchors(spec: str | Sequence[str], base: Path) -> tuple[Anchor, ...]:
    """The anchors of each path (relative to `base`) or bundled set. No file is empty."""
    anchors: list[Anchor] = []
    places: dict[str, str] = {}
    with Problems() as problems:
        for name in dict.fromkeys([spec] if isinstance(spec, str) else spec):
            for place, anchor in _read_set(name, base):
                if anchor.id in places:
                    problems.add(
                        f'{place}: the id "{short(anchor.id)}" is a duplicate of '
                        f"{places[anchor.id]}.\nGive each anchor its own id, or remove the repeat."
                    )
                if anchor.pair.a == anchor.pair.b and anchor.expected_winner != "tie":
                    problems.add(
                        f"{place}: both answers are the same, so no judge can pick one.\n"
                        "Correct an answer, or expect a tie."
                    )
                places.setdefault(anchor.id, place)
                anchors.append(anchor)
    return tuple(anchors)


def _read_set(name: str, base: Path) -> list[tuple[str, Anchor]]:
    if name in BUNDLED:
        with resources.as_file(resources.files("pairwise") / "anchors" / f"{name}.yaml") as path:
            return _from_yaml(path)
    path = base / name
    if not suffix(path):
        raise InputError(
            f'`anchors` names "{short(name)}", which is neither a file of anchors nor a bundled '
            f"set.\nGive a path such as anchors.yaml, or one of: {', '.join(BUNDLED)}."
        )
    found = _from_yaml(path) if suffix(path) in (".yaml", ".yml") else list(_from_table(path))
    if not found:
        raise InputError(
            f"{path} has no anchors.\nList some under `judgeAnchors`, name a bundled set "
            f"({', '.join(BUNDLED)}), or leave `anchors` out."
        )
    return found


def _from_yaml(path: Path) -> list[tuple[str, Anchor]]:
    document = read_yaml(path)
    data = document.data() or {}
    if isinstance(data, list):
        file = validate(_AnchorFile, {"anchors": data}, lambda keys: document.place(keys[1:]))
        return [(document.place((index,)), anchor) for index, anchor in enumerate(file.anchors)]
    file = validate(_AnchorFile, data, document.place)
    return [
        (document.place((next(iter(data)), index)), anchor)
        for index, anchor in enumerate(file.anchors)
    ]


def _from_table(path: Path) -> Iterator[tuple[str, Anchor]]:
    columns = Columns(path, _TEXTS | _WINNER | {name: (name,) for name in (*_OPTIONAL, *_PARTS)})
    with Problems() as problems:
        for row, found in columns.rows():
            for meaning in _TEXTS | _WINNER:
                if meaning not in found:
                    raise columns.lacking(row, meaning)
            # A column that is not read could be `critical` mistyped, or the task's second half.
            for note in columns.notes:
                raise InputError(f"{note}\nRename or remove the column.")
            with problems.noting():
                yield row.place, _anchor(row, found)


def _anchor(row: Row, found: Found) -> Anchor:
    data: dict[str, Any] = {meaning: row.text(column(found, meaning)) for meaning in _TEXTS}
    data |= {
        name: text for name in _PARTS if name in found and (text := row.text(column(found, name)))
    }
    # Without ids, as in LLMBar, an anchor keeps its name when rows are added or moved.
    data["id"] = digest(*data.values())[:12]
    data |= {name: label for name in _OPTIONAL if (label := row.label(name))}
    if not row.label(column(found, "task")):
        data["task"] = None
    winner = row.label(column(found, "expectedWinner"))
    data["expectedWinner"] = _WINNERS.get(squash(winner or ""), winner)
    return validate(Anchor, data, lambda _: row.place)
