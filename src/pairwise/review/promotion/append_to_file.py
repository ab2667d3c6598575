"""Add promotions to a user's file of anchors or golden rows, and leave the rest of it as it is."""

import csv
import io
import secrets
import shutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from pairwise.errors import InputError
from pairwise.readers.formats.cells import squash
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.columns import PROMPT
from pairwise.readers.inputs.labels import read_golden_outputs, read_golden_pairs
from pairwise.records.review.promotions import Promotion
from pairwise.review.promotion.file_text import anchor_entries, as_row, json_line
from pairwise.review.promotion.history import History, default_reason
from pairwise.review.promotion.promote import as_anchor

_YAML = ".yaml", ".yml"


class _Entry(NamedTuple):
    id: str
    said: set[str]
    """Its labels, in a form that does not depend on the order."""
    labels: Sequence[str]
    critical: bool
    reason: str | None
    """None for a golden row, whose reason is not read."""


_Known = dict[tuple[str, ...], _Entry]
"""By a row's texts."""

_HEADERS = {
    "id": ("id",),
    "task": ("task", *PROMPT),
    "candidateA": ("candidate_a", "output_a", "output_1", "response_a", "answer_a", "a"),
    "candidateB": ("candidate_b", "output_b", "output_2", "response_b", "answer_b", "b"),
    "output": ("output", "response", "answer", "completion"),
    "reference": ("reference",),
    "critical": ("critical",),
    "reason": ("reason",),
    "human": ("human", "human_1", "rater_1", "label", "expected_winner", "winner", "expected"),
}


def append_promotions(path: Path, promotions: Sequence[Promotion]) -> int:
    """Add those that the file lacks, and count them. They share a target and a criterion.

    The file is replaced only once its new text reads back as the old rows and the new.
    """
    if not promotions:
        return 0
    kind, extend = promotions[0], _writer(path, promotions[0])
    path = path.resolve()  # A link keeps pointing at the file.
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        before = {} if _has_no_rows(path, text) else _read(path, kind)
        new = _missing(path, before, promotions)
        if not new:
            return 0
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(extend(text, new).encode())
        _check_draft(path, draft, before, new)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InputError(f"Cannot add to {path}: {cause}.\nChoose another file.") from None
    finally:
        if draft.exists():
            draft.unlink()
    return len(new)


def outdated_entries(path: Path, kept: Sequence[History]) -> Iterator[str]:
    """A sentence on each copy in the file that a later decision or label has overtaken.

    `kept` share a target. The file is the user's, who may have edited it, so it is not changed.
    """
    files: dict[bool, _Known] = {}
    for history in kept:
        now = history.current
        if (is_pair := now.criterion is None) not in files:
            try:
                files[is_pair] = _read(path, now)
            except InputError:  # It is missing, empty, or has rows of the other kind.
                files[is_pair] = {}
        [(texts, wanted)] = _entry_of(now).items()
        if (entry := files[is_pair].get(texts)) is None:
            continue
        there = f'{path} has it as "{entry.id}"'
        if history.state != "active":
            yield f"{history.name} is {history.state}, but {there}. Remove it there."
        elif differences := " and ".join(_differences(entry, wanted, now)):
            yield f"{history.name} is in use, but {there} {differences}. Correct it there."


def _differences(entry: _Entry, wanted: _Entry, now: Promotion) -> Iterator[str]:
    """Not those that only the user's own edit of the file can explain."""
    same_reason = (entry.reason or "").split() == now.reason.split()
    if entry.critical != now.critical and (now.critical or now.change):
        yield "with `critical`" if entry.critical else "without `critical`"
    if entry.reason is not None and not same_reason and now.change:
        yield "with another reason"
    if (
        same_reason
        and entry.labels != wanted.labels
        and now.reason != default_reason(now.reviewers)
    ):
        yield "with A and B the other way round from its reason"


def _writer(path: Path, kind: Promotion) -> Callable[[str, Sequence[Promotion]], str]:
    writers = {".jsonl": _extend_jsonl, ".csv": _extend_csv}
    if kind.criterion is None:
        writers = dict.fromkeys(_YAML, _extend_yaml) | writers
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot add to {path}.\nName a file that ends in {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _has_no_rows(path: Path, text: str) -> bool:
    """The readers refuse such a file, but it is a fine start."""
    lines = [line for line in text.lstrip("\ufeff").splitlines() if line.strip()]
    if path.suffix.lower() not in _YAML:
        return len(lines) <= (path.suffix.lower() == ".csv")
    content = "".join("".join(line.partition("#")[0].split()) for line in lines)
    return content.removeprefix("---").removeprefix("judgeAnchors:") in ("", "[]")


def _entry(
    name: str,
    task: str,
    outputs: Sequence[str],
    labels: Sequence[str],
    critical: bool,
    reason: str | None = None,
) -> _Known:
    texts = ["\n".join(text.strip().splitlines()) for text in (task, *outputs)]
    winners = dict(zip("AB", texts[1:], strict=False))
    said = {f"wins: {winners[label]}" if label in winners else label for label in labels}
    return {(texts[0], *sorted(texts[1:])): _Entry(name, said, labels, critical, reason)}


def _entry_of(p: Promotion) -> _Known:
    return _entry(p.id, p.task, p.outputs, [p.label], p.critical)


def _read(path: Path, kind: Promotion) -> _Known:
    known: _Known = {}
    if kind.target == "anchor":
        for a in read_anchors(str(path), Path()):
            sides = a.candidate_a, a.candidate_b
            known |= _entry(a.id, a.task, sides, [a.expected_winner], a.critical, a.reason)
    elif kind.criterion is None:
        for row in read_golden_pairs(path):
            sides = row.pair.a.text, row.pair.b.text
            known |= _entry(row.id, row.pair.task, sides, [*row.human.values()], row.critical)
    else:
        for one in read_golden_outputs(path):
            known |= _entry(one.id, one.task, [one.output], [*one.human.values()], one.critical)
    return known


def _missing(path: Path, before: _Known, promotions: Sequence[Promotion]) -> list[Promotion]:
    known, new = dict(before), []
    ids = {entry.id for entry in before.values()}
    for promotion in promotions:
        [(texts, entry)] = _entry_of(promotion).items()
        if texts not in known:
            known[texts] = entry
            # The row under that id has other texts: someone edited it, or it is another row.
            if promotion.id not in ids:
                new.append(promotion)
            elif not promotion.id.startswith("review-"):
                new.append(promotion.model_copy(update={"id": f"{promotion.id}-{promotion.item}"}))
        elif not entry.said <= known[texts].said:
            raise InputError(
                f'Item {promotion.item} contradicts "{known[texts].id}" in {path}: the same texts '
                "have another label.\nRemove that entry, or label the item again."
            )
    return new


def _check_draft(path: Path, draft: Path, before: _Known, new: Sequence[Promotion]) -> None:
    expected = dict(before)
    for promotion in new:
        expected |= _entry_of(promotion)
    try:
        found = _read(draft, new[0])
    except InputError:
        found = {}
    if {t: e.said for t, e in found.items()} != {t: e.said for t, e in expected.items()}:
        raise InputError(
            f"{path} is laid out in a way that cannot be added to, and is unchanged.\n"
            "Write to a new file."
        )


def _joined(text: str, more: str) -> str:
    """With the line ends that the file has."""
    end = "\r\n" if "\r\n" in text else "\n"
    unended = text.lstrip("\ufeff") and not text.endswith("\n")
    return text + (end if unended else "") + more.replace("\n", end)


def _extend_yaml(text: str, new: Sequence[Promotion]) -> str:
    node = yaml.compose(text, Loader=yaml.SafeLoader)
    if isinstance(node, yaml.MappingNode):
        node = node.value[-1][1]
    elif not isinstance(node, yaml.SequenceNode):
        text, node = _joined(text, "judgeAnchors:\n"), None
    indent = 2
    if isinstance(node, yaml.SequenceNode):
        start, end = node.start_mark, node.end_mark
        if node.value:
            indent = start.column
        else:
            text = text[: start.index].rstrip(" ") + text[end.index :]
    entries = textwrap.indent(anchor_entries(new), " " * indent, lambda line: line != "\n")
    return _joined(text, entries)


def _extend_jsonl(text: str, new: Sequence[Promotion]) -> str:
    def row(promotion: Promotion) -> dict[str, object]:
        if promotion.target == "golden":
            return as_row(promotion)
        return as_anchor(promotion).model_dump(mode="json", by_alias=True, exclude_none=True)

    return _joined(text, "".join(json_line(row(promotion)) for promotion in new))


def _extend_csv(text: str, new: Sequence[Promotion]) -> str:
    rows = [as_row(p) | {"human": p.label, "critical": "true" * p.critical} for p in new]
    if not text.lstrip("\ufeff").strip():
        label = "expectedWinner" if new[0].target == "anchor" else "human"
        names = [*rows[0], *["reason"] * (new[0].target == "anchor")]
        text = ",".join(label if name == "human" else name for name in names) + "\n"
    first = text.lstrip("\ufeff").lstrip().splitlines()[0]
    delimiter = max(",;\t", key=first.count)
    meanings = {squash(name): meaning for meaning, names in _HEADERS.items() for name in names}
    header = [
        meanings.get(squash(cell), "") for cell in next(csv.reader([first], delimiter=delimiter))
    ]
    buffer = io.StringIO()
    end = "\r\n" if "\r\n" in text else "\n"
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator=end)
    for promotion, row in zip(new, rows, strict=True):
        cells = [str((row | {"reason": promotion.reason}).get(name) or "") for name in header]
        # A space keeps a spreadsheet from running the text, and means nothing to a judge.
        writer.writerow(" " * cell.startswith(tuple("=+-@\t\r")) + cell for cell in cells)
    return _joined(text, "") + buffer.getvalue()
