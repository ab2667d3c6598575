"""Tasks, and what candidates produce for them."""

from typing import Literal

from pydantic import Field, JsonValue

from pairwise.records.base import Record


class File(Record):
    """One frozen file. Workers get files by value, so they need no shared disk."""

    content: bytes
    executable: bool = False


Files = dict[str, File]
"""Files by relative POSIX path."""


class TaskColumns(Record):
    """Which column of a tasks file holds what, where the usual names do not say."""

    id: str | None = None
    prompt: str | tuple[str, ...] | None = None
    """Several columns are joined, with a blank line between them."""
    reference: str | None = None
    tags: str | None = None
    workspace: str | None = None


class TaskFile(Record):
    """The long form of a tournament's `tasks`."""

    path: str
    columns: TaskColumns = TaskColumns()
    subset: bool = False
    """The file has only some of the tasks that outputs answer; the other outputs are left out."""
    sample: int | None = Field(default=None, ge=1)
    """Run only this many tasks, drawn by a hash of their ids: the same ones every time."""


class Turn(Record):
    """One message of a task's conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str


class Task(Record):
    """One input that every candidate answers."""

    id: str = Field(min_length=1)
    prompt: str
    reference: str | None = None
    """A known good answer. The judge sees it; candidates never do."""
    tags: tuple[str, ...] = ()
    workspace: str | None = None
    """A folder that a command starts in: a key of `Inputs.folders`."""
    turns: tuple[Turn, ...] = ()
    """A multi-turn task's conversation, which `prompt` holds as readable text. Else empty."""


class Output(Record):
    """What a candidate produced for a task in one trial."""

    task_id: str
    trial: int = Field(default=0, ge=0)
    text: str = ""
    diff: str | None = None
    """A unified diff of the candidate's changes."""
    messages: tuple[dict[str, JsonValue], ...] = ()
    """The trajectory, as an OpenAI or Anthropic message list."""
    checks: dict[str, bool] = {}
    """Recorded results, such as `{"tests": false}`. Each is a hard verifier."""
    changes: dict[str, File | None] = {}
    """Files that a command wrote (or deleted: None) in its workspace."""
    crash: str | None = None
    """Why the candidate gave no answer: an exit status, a timeout, a missing row."""
    stderr: str = ""
    secrets: tuple[str, ...] = ()
    """The kind of each secret that was found in this output and masked."""
    seconds: float | None = None
    cost: float | None = None
    """US dollars, where known."""
