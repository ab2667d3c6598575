"""Run a user's command, such as a test suite, on what a candidate left."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pairwise.errors import InputError
from pairwise.processes.environment import environment_for, value_masker, variables
from pairwise.processes.run import MAX_LOG_BYTES, CannotStartError, Ended, run_process
from pairwise.processes.scratch import UnusableWorkspaceError, gather, is_within, overlay, scratch
from pairwise.records.inputs.tasks import Files, Output, Task
from pairwise.records.settings.verifiers import CommandVerifier, Finding, Status
from pairwise.verifiers.secrets import mask_text
from pairwise.verifiers.text import EVIDENCE_CHARS
from pairwise.verifiers.workspace import changes_of, with_changes

# Verdicts are reused by packet, so evidence must not hold what differs between two runs.
_UNSTABLE = [
    (re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[=_~^-]{4,}"), ""),
    (re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.,]+Z?|\b\d+:\d\d:\d\d[\d.,]*"), "<time>"),
    (
        re.compile(r"(?<![\w.])\d+(\.\d+)? ?(s|[mµn]s|secs?|seconds)\b|duration_ms:? [\d.]+"),
        "<time>",
    ),
    (re.compile(r"\b0x[0-9a-fA-F]{6,}"), "<address>"),
    (re.compile(r"(/private)?/(tmp|var/folders)/[^\s'\":]+"), "<temporary>"),
]


async def run_verifier(
    verifier: CommandVerifier,
    task: Task,
    output: Output,
    folders: Mapping[str, Files],
    environ: Mapping[str, str],
) -> Finding:
    """Rebuild the candidate's workspace, lay the verifier's files over it, and run it there."""
    status: Status
    try:
        status, evidence = await _run(verifier, task, output, folders, environ)
    except UnusableWorkspaceError as error:
        status, evidence = "fail", _tail(mask_text(str(error), []))
    except (CannotStartError, InputError, OSError) as error:
        status, evidence = "error", _tail(_steady(str(error)))
    return Finding(verifier=verifier.name, status=status, evidence=evidence)


async def _run(
    verifier: CommandVerifier,
    task: Task,
    output: Output,
    folders: Mapping[str, Files],
    environ: Mapping[str, str],
) -> tuple[Status, str]:
    workspace = gather([task.workspace], folders)
    # Dropping changes also stops a file that is added among the tests, such as a conftest.py.
    protected = {str(PurePosixPath(entry)) for entry in verifier.files}
    changes = {
        path: file
        for path, file in (await changes_of(output, workspace, environ)).items()
        if not is_within(path, protected)
    }
    files = overlay(with_changes(workspace, changes), gather(verifier.files, folders))
    request = task.model_dump(exclude={"workspace"})
    request |= {"output": output.text, "diff": output.diff}
    # No variable can hold a NUL, or a very long text. The request has the exact id.
    env = {"PAIRWISE_TASK_ID": task.id[:10_000].replace("\0", "\ufffd"), "PYTHONHASHSEED": "0"}

    async with scratch(files) as root:
        try:
            ended = await run_process(
                verifier.command,
                root,
                stdin=json.dumps(request).encode() + b"\n",
                env=env | environment_for(verifier.env, environ),
                timeout=verifier.timeout,
            )
        except CannotStartError as error:
            program = verifier.command[0]
            if "/" in program and str(PurePosixPath(program)) in changes:
                return "fail", f"{error}; the candidate changed it"
            raise
    log = mask_text(value_masker(variables(verifier.env, environ))(ended.log, []), [])
    return _conclude(verifier, ended, _relative(log, root))


def _conclude(verifier: CommandVerifier, ended: Ended, log: str) -> tuple[Status, str]:
    # Hanging and flooding are fails. As errors they would leave the pair out of the ranking,
    # and an endless loop would score better than a wrong answer.
    if ended.exceeded == "time":
        return "fail", f"timed out after {verifier.timeout:g} s"
    if ended.exceeded:
        return "fail", f"printed more than {MAX_LOG_BYTES:,} bytes"
    if ended.status == 0:
        return "pass", ""
    status: Status = "error" if ended.status in verifier.error_codes else "fail"
    return status, f"{ended.exit}: {_tail(_steady(log))}".removesuffix(": ")


def _relative(text: str, root: Path) -> str:
    return text.replace(f"{root}/", "").replace(str(root), ".").replace(root.name, ".")


def _steady(text: str) -> str:
    for pattern, replacement in _UNSTABLE:
        text = pattern.sub(replacement, text)
    return text


def _tail(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= EVIDENCE_CHARS else f"… {line[-EVIDENCE_CHARS:]}"
