"""The kinds of candidate in a tournament file."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from pairwise.records.base import Name, Record
from pairwise.records.settings.models import Model, Url
from pairwise.records.settings.sign_in import EnvName, SignIn


class OutputColumns(Record):
    """Which column of an outputs file holds what, where the usual names do not say."""

    task_id: str | None = None
    prompt: str | None = None
    """Finds the task in a file without ids."""
    output: str | None = None
    diff: str | None = None
    messages: str | None = None
    trial: str | None = None
    checks: str | tuple[str, ...] | None = None
    """Columns of true or false, each a check of that name, or one that holds an object of them."""
    seconds: str | None = None
    milliseconds: str | None = None
    cost: str | None = None


class RecordedCandidate(Record):
    """Outputs that already exist."""

    name: Name
    outputs: str
    columns: OutputColumns = OutputColumns()
    results: str | None = None
    """A SWE-bench results file, whose resolved ids become the check `resolved`."""
    results_name: str | None = None
    """This candidate's name in a results file that covers many submissions."""
    missing: Literal["error", "lose", "skip"] = "error"
    """What a task without an output means."""
    duplicates: Literal["error", "first", "last"] = "error"
    """Which row counts when a task and trial have several that differ."""
    family: str | None = None
    """The model behind it, for the warning about a judge of the same family."""


class ColumnCandidate(Record):
    """Outputs that stand in a column of the tasks' own table."""

    name: Name
    column: str
    missing: Literal["error", "lose", "skip"] = "error"
    """What a blank cell means."""
    family: str | None = None
    """The model behind it, for the warning about a judge of the same family."""


class _Program(Record):
    name: Name
    version: str | None = None
    """Outputs are reused between batches only under a declared version."""
    timeout: float = Field(default=600, gt=0)
    """Seconds for one task."""
    max_output_bytes: int = Field(default=1_000_000, ge=1, le=100_000_000)
    concurrency: int = Field(default=4, ge=1, le=4096)
    family: str | None = None
    """The model behind it, for the warning about a judge of the same family."""


class CommandCandidate(_Program):
    """A program that gets the task as JSON on stdin and prints its output."""

    command: tuple[str, ...] = Field(min_length=1)
    files: tuple[str, ...] = ()
    """Files and folders to copy into its working directory."""
    env: tuple[EnvName, ...] = ()
    """The environment variables that it may see."""
    stdout: Literal["text", "json"] = "text"
    """`json`: an object with `output` and, optionally, `messages` and `cost`."""


class HttpCandidate(SignIn, _Program):
    """An endpoint that gets the task as a JSON POST."""

    url: Url
    retries: int = Field(default=4, ge=0, le=20)


class FunctionCandidate(_Program):
    """A Python function that was given to `pairwise.run`, and runs in that process."""

    function: str
    """What it is called. The function itself is never stored."""
    concurrency: int = Field(default=8, ge=1, le=4096)


Functions = Mapping[str, Callable[[str], object]]
"""The function of each `FunctionCandidate`, by the candidate's name."""


class ModelCandidate(Model):
    """A model with a prompt template."""

    name: Name
    system: str = ""
    template: str = "{{ prompt }}"
    """A Jinja template over the task's `prompt`, `id` and `tags`."""


def _kind(candidate: Any) -> str | None:
    keys = candidate if isinstance(candidate, dict) else getattr(candidate, "__dict__", {})
    kinds = "outputs", "command", "url", "model", "column", "function"
    return next((f"<{kind}>" for kind in kinds if kind in keys), None)


WorkerCandidate = CommandCandidate | HttpCandidate | ModelCandidate
LiveCandidate = WorkerCandidate | FunctionCandidate
Candidate = Annotated[
    Annotated[RecordedCandidate, Tag("<outputs>")]
    | Annotated[CommandCandidate, Tag("<command>")]
    | Annotated[HttpCandidate, Tag("<url>")]
    | Annotated[ModelCandidate, Tag("<model>")]
    | Annotated[ColumnCandidate, Tag("<column>")]
    | Annotated[FunctionCandidate, Tag("<function>")],
    Discriminator(
        _kind,
        custom_error_type="candidate_kind",
        custom_error_message=(
            "a candidate needs one of `outputs`, `column`, `command`, `url` or `model`"
        ),
    ),
]
