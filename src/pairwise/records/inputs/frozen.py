"""Everything that a batch reads from users' files."""

from pydantic import Field

from pairwise.records.base import Record
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.tasks import Files, Output, Task
from pairwise.records.settings.tournament import Tournament


class Inputs(Record):
    """A tournament with the content of its files. A batch freezes this."""

    tournament: Tournament
    tasks: tuple[Task, ...]
    outputs: dict[str, tuple[Output, ...]]
    """Recorded candidates' outputs. Under `missing: lose`, a missing one is there as a crash."""
    anchors: tuple[Anchor, ...]
    folders: dict[str, Files] = {}
    """Each `workspace` and each entry of a `files` list, under the path that names it.

    A workspace's files are relative to the workspace. An entry of `files` keeps its path
    relative to the tournament file, so `agents/v2.py` holds the one file `agents/v2.py`.
    """
    notes: tuple[str, ...] = ()
    """What reading left out or decided, such as skipped tasks and repeated rows."""
    label: str | None = Field(default=None, max_length=200)
    commit: str | None = Field(default=None, max_length=100)
