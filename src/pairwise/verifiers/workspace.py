"""Rebuild the workspace that a candidate left, from its stored output."""

import asyncio
import re
from collections.abc import Mapping

from pairwise.processes.environment import environment_for
from pairwise.processes.masking import MARKER, mask_file
from pairwise.processes.run import run_process
from pairwise.processes.scratch import (
    Changes,
    UnusableWorkspaceError,
    overlay,
    read_changes,
    scratch,
)
from pairwise.records.inputs.tasks import File, Files, Output
from pairwise.verifiers.diffs import diff_of
from pairwise.verifiers.secrets import mask_text

_APPLY_SECONDS = 120
_MAX_RESTORED_LINES = 1_000


async def changes_of(output: Output, workspace: Files, environ: Mapping[str, str]) -> Changes:
    """What the output changed. Raises `UnusableWorkspaceError` if its diff does not apply."""
    changes = output.changes
    if not changes and (diff := diff_of(output)).strip():
        changes = await _apply(diff, workspace, environ)
    return {
        path: _restore_masked_lines(file, workspace[path]) if file and path in workspace else file
        for path, file in changes.items()
    }


def with_changes(workspace: Files, changes: Changes) -> Files:
    kept = {path: file for path, file in workspace.items() if path not in changes}
    return overlay(kept, {path: file for path, file in changes.items() if file})


async def _apply(diff: str, workspace: Files, environ: Mapping[str, str]) -> Changes:
    if MARKER.search(diff):
        # The diff's context lines were masked, so they fit only files that are masked alike.
        workspace = {
            path: mask_file(file, mask_text) if path in diff else file
            for path, file in workspace.items()
        }
    async with scratch(workspace) as root:
        ended = await run_process(
            ["git", "apply", "--whitespace=nowarn", "-"],
            root,
            stdin=(diff if diff.endswith("\n") else diff + "\n").encode(),
            env=environment_for((), environ)
            # Inside another repository, git would skip every path and still report success.
            | {"GIT_CEILING_DIRECTORIES": str(root.parent), "GIT_CONFIG_GLOBAL": "/dev/null"},
            timeout=_APPLY_SECONDS,
        )
        # Without a workspace there may be nothing to patch; the verifier gets the diff on stdin.
        if ended.status and workspace:
            raise UnusableWorkspaceError(f"the diff does not apply: {ended.log}")
        return await asyncio.to_thread(read_changes, root, workspace)


def _restore_masked_lines(new: File, old: File) -> File:
    """Put back lines that only masking changed: a test may need the key in its own fixture."""
    text = new.content.decode(errors="surrogateescape")
    if not 0 < len(MARKER.findall(text)) <= _MAX_RESTORED_LINES:
        return new
    lines = text.split("\n")
    present = set(lines)
    old_lines = old.content.decode(errors="surrogateescape").split("\n")
    lost = [line for line in old_lines if line not in present]
    for number, line in enumerate(lines):
        if not MARKER.search(line):
            continue
        *parts, last = map(re.escape, MARKER.split(line))
        # Atomic groups keep a line with many markers from backtracking.
        shape = parts[0] + "".join(rf"(?>\S+?{part})" for part in parts[1:]) + rf"\S+{last}"
        if original := next(filter(re.compile(shape).fullmatch, lost), None):
            lines[number] = original
            lost.remove(original)
    content = "\n".join(lines).encode(errors="surrogateescape")
    return File(content=content, executable=new.executable)
