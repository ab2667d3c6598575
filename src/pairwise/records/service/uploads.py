"""Files that an operator sends from a browser, and what they choose to run from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MAX_UPLOAD_BYTES = 20_000_000
"""All files together, as they are sent."""
MAX_UNPACKED_BYTES = 100_000_000
MAX_FILES = 100

UploadKind = Literal["sheet", "outputs", "tool"]
"""One table with a column for each candidate; tasks and files of outputs; a tool's results."""

MEANINGS = ("prompt", "id", "reference", "tags")
"""What a column of tasks can hold."""


@dataclass(frozen=True)
class Upload:
    """Contents by file name."""

    kind: UploadKind
    files: Mapping[str, bytes]
    """The sheet, the tasks or the tool's results."""
    outputs: Mapping[str, bytes] = field(default_factory=dict)
    """One for each candidate, where the kind is `outputs`."""


@dataclass(frozen=True)
class Choices:
    """Nothing here is a command, a path or an address. What is blank gets a default."""

    name: str = ""
    judge: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """By meaning: one of `MEANINGS` or, in files of outputs, `output`."""
    candidates: tuple[str, ...] = ()
    incumbent: str = ""
    missing: str = "error"
    equal_length: bool = False
    """Rank with `control: length`."""
    stop_early: bool = False
    """`stop: when_decided`."""
