"""The git commit that a folder is at."""

import subprocess
from pathlib import Path

_DESCRIBE = "git", "describe", "--always", "--exclude=*", "--abbrev=12", "--dirty"


def commit_of(folder: Path) -> str | None:
    """It ends in `-dirty` if tracked files have changed. None without git or a repository."""
    try:
        described = subprocess.run(_DESCRIBE, cwd=folder, capture_output=True, text=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return described.stdout.strip() or None
