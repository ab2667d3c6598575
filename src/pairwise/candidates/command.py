"""Run a command candidate on one task."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from pairwise.candidates.diffs import unified_diff
from pairwise.candidates.protocol import request_for, with_answer, with_stderr_cut
from pairwise.errors import StoppedError
from pairwise.processes.environment import environment_for, value_masker, variables
from pairwise.processes.masking import mask_output
from pairwise.processes.run import MAX_LOG_BYTES, CannotStartError, Ended, run_process
from pairwise.processes.scratch import (
    UnusableWorkspaceError,
    gather,
    overlay,
    read_changes,
    scratch,
)
from pairwise.records.inputs.tasks import Files, Output, Task
from pairwise.records.settings.candidates import CommandCandidate


async def run_command(
    candidate: CommandCandidate,
    task: Task,
    trial: int,
    folders: Mapping[str, Files],
    environ: Mapping[str, str],
) -> Output:
    """Whatever the program does is an `Output`.

    A machine that cannot run it is not its fault, and raises `StoppedError`.
    """
    own_files = gather(candidate.files, folders)
    start = overlay(gather([task.workspace], folders), own_files)
    try:
        async with scratch(start) as root:
            ended = await run_process(
                candidate.command,
                root,
                stdin=request_for(task, trial),
                env=environment_for(candidate.env, environ),
                timeout=candidate.timeout,
                max_stdout=candidate.max_output_bytes,
            )
            output = Output(
                task_id=task.id,
                trial=trial,
                crash=_crash(ended, candidate),
                stderr=ended.log,
                seconds=ended.seconds,
            )
            if not output.crash:
                output = with_answer(output, ended.stdout, is_json=candidate.stdout == "json")
            output = await asyncio.to_thread(_with_changes, output, root, start, own_files)
    except (CannotStartError, OSError) as error:
        raise StoppedError(
            f'candidate "{candidate.name}" could not be run: {error}.\n'
            "Put that right on every machine that runs workers, then resume the batch."
        ) from None
    return with_stderr_cut(mask_output(output, value_masker(variables(candidate.env, environ))))


def _crash(ended: Ended, candidate: CommandCandidate) -> str | None:
    match ended.exceeded:
        case "time":
            return f"timed out after {candidate.timeout:g} s"
        case "stdout":
            return f"printed more than {candidate.max_output_bytes:,} bytes (`max_output_bytes`)"
        case "stderr":
            return f"printed more than {MAX_LOG_BYTES:,} bytes to stderr"
        case None:
            return ended.exit if ended.status else None


def _with_changes(output: Output, root: Path, start: Files, own_files: Files) -> Output:
    try:
        found = read_changes(root, start)
    except UnusableWorkspaceError as error:
        return output.model_copy(update={"crash": output.crash or str(error)})
    changes = {path: file for path, file in found.items() if path not in own_files}
    diff = unified_diff(start, changes) or None
    return output.model_copy(update={"changes": changes, "diff": diff})
