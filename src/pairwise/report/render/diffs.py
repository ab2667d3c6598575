"""Lay out a unified diff for reading. It may be malformed or cut, so nothing here can fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from os.path import commonprefix

_START = re.compile(r"^(diff --git |--- .*\n\+\+\+ .*\n@@ )", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_KINDS = {"+": "added", "-": "removed", " ": "same", "": "same"}


@dataclass(slots=True)
class Line:
    kind: str
    """`added`, `removed`, `same`, `hunk`, or `other` for all that is not code."""
    number: int | None
    """In the old file for a removed line, and otherwise in the new one."""
    text: str
    changed: str = ""
    """What differs from the line that this one replaces. It comes between `text` and `rest`."""
    rest: str = ""


@dataclass
class FileDiff:
    path: str = ""
    lines: list[Line] = field(default_factory=list)

    def count(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


def split_prose(text: str) -> tuple[str, str]:
    """A note and the patch below it, as anchors and many agents write them."""
    found = _START.search(text)
    return (text[: found.start()].rstrip(), text[found.start() :]) if found else (text, "")


def files_of(diff: str) -> list[FileDiff]:
    """Only the headers that a file's path stands for are left out."""
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n")
    files = [FileDiff()]
    old = new = index = 0
    announced = False  # By a `diff` line, with no hunk since.
    while index < len(lines):
        line, index = lines[index], index + 1
        if line.startswith("diff --git "):
            files.append(FileDiff(line.removeprefix("diff --git ").rpartition(" b/")[2]))
            announced, old, new = True, 0, 0
        elif _is_header(lines[index - 1 : index + 2]):
            if not announced:
                files.append(FileDiff())
            files[-1].path, index = _path(line, lines[index]), index + 1
        elif line.startswith("@@"):
            hunk = _HUNK.match(line)
            announced, old, new = False, int(hunk[1]) if hunk else 0, int(hunk[2]) if hunk else 0
            files[-1].lines.append(Line("hunk", None, line))
        elif not (announced and line.startswith("index ")):
            kind = _KINDS.get(line[:1], "other")
            if kind == "other" and not line.startswith("\\"):
                old = new = 0  # Lines may be missing here, so the count is lost.
            files[-1].lines.append(Line(kind, (old if kind == "removed" else new) or None, line))
            old += bool(old) and kind in ("removed", "same")
            new += bool(new) and kind in ("added", "same")
    for file in files:
        _mark_changes(file.lines)
    return [file for file in files if file.path or file.lines]


def _is_header(lines: Sequence[str]) -> bool:
    """A removed line can start with `--- ` too, but no hunk follows it so."""
    return len(lines) == 3 and all(map(str.startswith, lines, ("--- ", "+++ ", "@@")))


def _path(source: str, target: str) -> str:
    before = source[4:].partition("\t")[0].removeprefix("a/")
    after = target[4:].partition("\t")[0].removeprefix("b/")
    if "/dev/null" in (before, after):
        return f"{after} (new)" if before == "/dev/null" else f"{before} (deleted)"
    return after if before == after else f"{before} → {after}"


def _mark_changes(lines: Sequence[Line]) -> None:
    runs = [(kind, list(run)) for kind, run in groupby(lines, lambda line: line.kind)]
    for (first, removed), (second, added) in pairwise(runs):
        if (first, second) == ("removed", "added") and len(removed) == len(added):
            for before, after in zip(removed, added, strict=True):
                _mark(before, after)


def _mark(before: Line, after: Line) -> None:
    old, new = before.text[1:], after.text[1:]
    head = len(commonprefix([old, new]))  # noqa: RUF071 - these are not paths
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))  # noqa: RUF071
    if len(old[:head].lstrip()) + tail < min(len(old.strip()), len(new.strip())) / 3:
        return  # A line that was rewritten has no part that stands out.
    for line in before, after:
        whole, end = line.text, len(line.text) - tail
        line.text, line.changed, line.rest = whole[: head + 1], whole[head + 1 : end], whole[end:]
