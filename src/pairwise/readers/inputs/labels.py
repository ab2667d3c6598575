"""People's labels: beside a judge's in a label file, or beside the texts in a golden set."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import permutations
from pathlib import Path
from typing import Any

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_flag, as_label, squash
from pairwise.readers.formats.files import suffix
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.columns import (
    CONVERSATIONS,
    OPTION,
    OUTPUT,
    PROMPT,
    SIDES,
    Columns,
    Found,
    Mapped,
    check_meanings,
    column,
)
from pairwise.readers.inputs.conversations import prompt_of
from pairwise.readers.notes import note
from pairwise.readers.problems import Problems, short, some
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.review.agreement import PASS_FAIL, GoldenOutput, GoldenPair, Label, Labelled

_COMMON = {"id": ("id",), "critical": ("critical",), "human": ("human",)}
_JUDGE = {
    "judge": ("judge", "judge_label", "judge_verdict"),
    "reasons": ("reasons", "reason", "judge_reasons", "judge_reason"),
}
_TASK = {"task": ("task", *PROMPT), "reference": ("reference",)}
OUTPUT_COLUMNS = {"output": OUTPUT}
_FALLBACK = {"task": ("text", *CONVERSATIONS), "output": ("text",)}
_ONE_RATER = {"label": ("label", "expected_winner", "winner", "expected")}

_RATER = re.compile(r"(human|rater|annotator)(_.+|\d+)|humans?")
_NOT_A_LABEL = re.compile(
    r"_(id|name|date|time|confiden(ce|t)|score|(reason|note|comment)s?|rationale|explanation)$"
)
_NUMBERED = re.compile(r"[a-z]+_?\d+")
_SPELLINGS = ("pass fail passed failed", "yes no y n", "true false t f", "1 0")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
_SIDE = re.compile(r"(?:candidate|output|response|model)?([ab12])")
_TIES = {"tie", "draw", "equal"}


def read_labels(path: Path, mapped: Mapped | None = None) -> list[Labelled]:
    """A file with columns `human` (or one per rater) and `judge`: pass/fail, or A/B/tie."""
    columns = _columns(path, _COMMON | _JUDGE, mapped)
    rows, places = [], []
    with Problems() as problems:
        for row, found, rated in _rated_rows(columns, problems, pairs=False):
            with problems.noting():
                if name := column(found, "judge"):
                    note(path, f"the judge's labels are read from `{name}`")
                reasons = row.values.get(column(found, "reasons") or "")
                listed = reasons if isinstance(reasons, list) else [reasons]
                judge = _label(row.values.get(name or ""), row, "judge", pairs=False)
                rows.append(
                    Labelled(
                        **rated, judge=judge, reasons=tuple(filter(None, map(as_label, listed)))
                    )
                )
                places.append(row.place)
                if not (rated["human"] or judge):
                    note(path, "a row without any label is left out", row.line)
    if not any(row.judge for row in rows):
        raise InputError(
            f"{path} has no labels in a column `judge`.\n"
            f"Add them, name their column with {OPTION} judge=NAME, or let `pairwise calibrate` "
            "run the judge over a golden set."
        )
    _refuse_mixed_scales(rows, places)
    return [row for row in rows if row.human or row.judge]


def read_golden_pairs(path: Path, mapped: Mapped | None = None) -> list[GoldenPair]:
    """Pairs labelled A, B or tie: a table, or YAML in the form of anchors."""
    if suffix(path) in (".yaml", ".yml"):
        return [
            GoldenPair(
                id=a.id, human={"human": a.expected_winner}, critical=a.critical, pair=a.pair
            )
            for a in read_anchors(str(path), Path())
        ]
    golden = []
    for rated, texts in _golden_rows(path, SIDES, mapped, pairs=True):
        a, b = (Side(text=texts.pop(side) or "") for side in SIDES)
        golden.append(GoldenPair(**rated, pair=Pair(**texts, a=a, b=b)))
    return golden


def read_golden_outputs(path: Path, mapped: Mapped | None = None) -> list[GoldenOutput]:
    """Outputs labelled pass or fail, for one criterion."""
    rows = _golden_rows(path, OUTPUT_COLUMNS, mapped, pairs=False)
    return [GoldenOutput(**rated, **texts) for rated, texts in rows]


def _columns(path: Path, usual: Mapping[str, tuple[str, ...]], mapped: Mapped | None) -> Columns:
    check_meanings(mapped or {}, usual, several="human")
    return Columns(
        path, usual, fallback=_FALLBACK, optional=("reasons",), mapped=mapped, setting=OPTION
    )


def _golden_rows(
    path: Path, outputs: Mapping[str, tuple[str, ...]], mapped: Mapped | None, *, pairs: bool
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    columns = _columns(path, {**_COMMON, **_TASK, **outputs, **_ONE_RATER}, mapped)
    rows = []
    with Problems() as problems:
        for row, found, rated in _rated_rows(columns, problems, pairs=pairs):
            for meaning in "task", *outputs:
                if meaning not in found:
                    raise columns.lacking(row, meaning)
            texts: dict[str, Any] = {m: row.text(column(found, m)) or "" for m in outputs}
            texts["task"] = prompt_of(row, found["task"])[0]
            labels = list(rated["human"].values())
            if not texts["task"].strip():
                problems.add(f"{row.place} has no task.\nFill it in, or remove the row.")
            elif wrong := [label for label in labels if (label in PASS_FAIL) == pairs]:
                problems.add(
                    f'{row.place}: the label "{wrong[0]}" does not fit this golden set.\n'
                    f"Use {'A, B or tie for pairs' if pairs else 'pass or fail for outputs'}."
                )
            elif not labels:
                note(path, "a row without a human label is left out", row.line)
            else:
                rows.append(
                    (rated, texts | {"reference": row.text(column(found, "reference")) or None})
                )
    return rows


def _rated_rows(
    columns: Columns, problems: Problems, *, pairs: bool
) -> Iterator[tuple[Row, Found, dict[str, Any]]]:
    """Each valid row, with the fields of `Rated`."""
    places: dict[str, str] = {}
    first, labelled = None, False
    raters: dict[str, set[str]] = {}
    together: dict[tuple[str, ...], str] = {}
    for row, found in columns.rows():
        first = first or row
        name = row.label(column(found, "id")) or row.place.rpartition(", ")[2]
        if name in places:
            problems.add(
                f'{row.place}: the id "{short(name)}" is a duplicate of {places[name]}.\n'
                "Remove the repeat. Several raters go in columns `human_1`, `human_2` and so on."
            )
        places.setdefault(name, row.place)
        names = _rater_columns(row, found, columns)
        for rater in names:
            raters.setdefault(rater, set()).add(_word(row.values[rater]))
        filled = (rater for rater in names if _word(row.values[rater]) not in _MISSING)
        together.setdefault(tuple(filled), row.place)
        cells = _rater_cells(row, names)
        labelled |= any(_word(cell) not in _MISSING for cell in cells.values())
        try:
            labels = {rater: _label(cell, row, rater, pairs=pairs) for rater, cell in cells.items()}
            critical = _critical(row, column(found, "critical"))
        except InputError as error:
            problems.add(str(error))
            continue
        human = {rater: label for rater, label in labels.items() if label}
        yield row, found, {"id": name, "human": human, "critical": critical}
    if first and not raters:
        raise columns.lacking(first, "human")
    if not labelled:
        raise InputError(f"{columns.path} has no human labels.\nPut them in a column `human`.")
    if not columns.is_named("human"):
        for filled_in, place in together.items():
            _refuse_unlike_raters({rater: raters[rater] for rater in filled_in}, place)
    read = some([f"`{rater}`" for rater in raters], 20)
    note(columns.path, f"the human labels are read from {read}")
    # A column that is not read could be `critical` mistyped, which would let a judge ship.
    for text in columns.notes:
        if "`critical`?" in text:
            raise InputError(f"{text}\nRename or remove the column.")


def _rater_columns(row: Row, found: Found, columns: Columns) -> list[str]:
    if columns.is_named("human"):
        return list(found.get("human", ()))
    alike = [name for name in row.values if _RATER.fullmatch(name)]
    names = [name for name in alike if not _NOT_A_LABEL.search(name)] or [*found.get("label", ())]
    for name in *alike, *found.get("label", ()):
        if name not in names:
            note(columns.path, f"`{short(name)}` is not read as a rater's labels")
    return names


def _refuse_unlike_raters(words: Mapping[str, set[str]], place: str) -> None:
    """`human_kim` is a rater and `human_sure` is none, and their names do not tell them apart."""
    spelled = {
        name: {kind for kind in _SPELLINGS if not used.isdisjoint(kind.split())}
        for name, used in words.items()
    }
    for name, other in permutations(list(words)[:50], 2):
        describes = name.startswith(f"{other}_") or other in ("human_label", "human_verdict")
        differs = spelled[name] and spelled[other] and spelled[name].isdisjoint(spelled[other])
        if "_" in name and not _NUMBERED.fullmatch(name) and (describes or differs):
            raise InputError(
                f"{place}: `{short(name)}` could be a rater beside `{short(other)}`, or hold "
                f"something other than labels.\nName each rater's column, as in {OPTION} "
                f"human={other}, or call them `human_1`, `human_2` and so on."
            )


def _rater_cells(row: Row, names: list[str]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name in names:
        value = row.values[name]
        if isinstance(value, dict | list):
            each = value.items() if isinstance(value, dict) else enumerate(value, start=1)
            cells |= {f"{name}_{rater}": cell for rater, cell in each}
        else:
            cells[name] = value
    return cells


def _word(cell: Any) -> str:
    return squash(as_label(cell) or "").removesuffix(".0").removesuffix(".")


def _label(cell: Any, row: Row, name: str, *, pairs: bool) -> Label | None:
    """Only where the rows are known to be pairs does 1 mean A. Elsewhere it means pass."""
    word = _word(cell)
    if word in _MISSING:
        return None
    if word in _TIES:
        return "tie"
    if (side := _SIDE.fullmatch(word)) and (pairs or not word.isdigit()):
        return "A" if side[1] in "a1" else "B"
    if (flag := as_flag(word)) is not None and not pairs and not str(cell).startswith("-"):
        return "pass" if flag else "fail"
    allowed = "A, B or tie" if pairs else "pass or fail; or A, B or tie for pairs"
    raise InputError(
        f'{row.place}: `{name}` has the unknown label "{short(as_label(cell) or "")}".\n'
        f"Use {allowed}. Leave the cell empty where there is no label."
    )


def _critical(row: Row, name: str | None) -> bool:
    typed = row.label(name)
    if typed and (flag := as_flag(typed)) is None:
        raise InputError(
            f'{row.place}: `critical` is "{short(typed)}".\nUse true or false, or leave it empty.'
        )
    return bool(typed and flag)


def _refuse_mixed_scales(rows: list[Labelled], places: list[str]) -> None:
    labels = [[*row.human.values(), *filter(None, [row.judge])] for row in rows]
    scales = Counter(label in PASS_FAIL for row in labels for label in row)
    pass_fail = scales.most_common(1)[0][0]
    with Problems() as problems:
        for place, row in zip(places, labels, strict=True):
            if odd := [label for label in row if (label in PASS_FAIL) != pass_fail]:
                problems.add(
                    f'{place}: the label "{odd[0]}" is among '
                    f"{'pass/fail' if pass_fail else 'A/B/tie'} labels.\nUse one scale in a file."
                )
