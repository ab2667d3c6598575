"""Write a workspace's changes as a diff that `git apply` reads."""

import difflib
import io
import json
from collections.abc import Iterator

from pairwise.processes.scratch import Changes
from pairwise.records.inputs.tasks import File, Files


def unified_diff(before: Files, changes: Changes) -> str:
    return "".join(
        line for path, new in changes.items() for line in _file_diff(path, before.get(path), new)
    )


def _file_diff(path: str, old: File | None, new: File | None) -> Iterator[str]:
    source, target = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {source} {target}\n"
    if new and not old:
        yield f"new file mode {_mode(new)}\n"
        source = "/dev/null"
    elif old and not new:
        yield f"deleted file mode {_mode(old)}\n"
        target = "/dev/null"
    elif old and new and old.executable != new.executable:
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"

    old_lines, new_lines = _lines(old), _lines(new)
    if old_lines is None or new_lines is None:
        yield f"Binary files {source} and {target} differ\n"
        return
    for line in difflib.unified_diff(old_lines, new_lines, source, target):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(file: File | None) -> list[str] | None:
    """None for a binary file."""
    try:
        text = file.content.decode() if file else ""
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else io.StringIO(text, newline="\n").readlines()


def _mode(file: File) -> str:
    return "100755" if file.executable else "100644"


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False) if '"' in path or "\\" in path else path
