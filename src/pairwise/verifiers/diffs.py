"""Read an output's diff: the paths that it touches, and its size."""

import codecs
import posixpath
from dataclasses import dataclass

from pairwise.records.inputs.tasks import Output


@dataclass(frozen=True)
class DiffStats:
    files: int = 0
    added: int = 0
    removed: int = 0
    paths: tuple[str, ...] = ()
    """Both names of a renamed file are here."""

    def __str__(self) -> str:
        return f"{self.files} file{'' if self.files == 1 else 's'}, +{self.added} -{self.removed}"


@dataclass(frozen=True)
class MalformedDiff:
    reason: str

    def __str__(self) -> str:
        return f"malformed diff: {self.reason}"


def diff_of(output: Output) -> str:
    """The output's diff, which is its text when the candidate answers with a patch."""
    if output.diff is None and output.text.startswith(("diff --git ", "--- a/", "--- /dev/null")):
        return output.text
    return output.diff or ""


def added_lines(diff: str) -> str:
    lines = diff.split("\n")
    return "\n".join(
        line[1:]
        for before, line in zip(["", *lines], lines, strict=False)
        if line.startswith("+") and not (line.startswith("+++ ") and before.startswith("--- "))
    )


def read_diff(diff: str) -> DiffStats | MalformedDiff:
    if not diff.strip():
        return DiffStats()
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        files = PatchSet(diff.replace("\r\n", "\n"), metadata_only=True)
        paths = {path for file in files for path in _paths(file.source_file, file.target_file)}
    except (UnidiffParseError, ValueError) as error:
        return MalformedDiff(" ".join(str(error).split())[:100])
    if not files:
        return MalformedDiff("it names no file")
    return DiffStats(len(files), files.added, files.removed, tuple(sorted(paths)))


def _paths(source: str, target: str) -> list[str]:
    names = [_unquoted(name) for name in (source, target) if name != "/dev/null"]
    below_top = [name.partition("/")[2] for name in names]
    # Sides are a/ and b/ for git, and may be any two folders for `diff -ru old new`.
    two_trees = len(set(names)) == 2 and len(set(below_top)) == 1 and all(below_top)
    if two_trees or all(name.startswith(("a/", "b/")) for name in names):
        names = below_top
    return [posixpath.normpath(name).lstrip("/") for name in names]


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a C string of UTF-8 bytes."""
    if not name.startswith('"'):
        return name.rstrip()
    escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return escaped.encode("latin-1").decode(errors="replace")
