"""Write a first tournament."""

import json
from importlib.resources import files
from pathlib import Path

from pairwise.errors import InputError
from pairwise.records.settings.json_schema import tournament_schema

_SCHEMA = "tournament.schema.json"


def init(folder: Path) -> list[Path]:
    """Write a commented tournament with its tasks, outputs and schema. Overwrites nothing."""
    contents = {
        source.name: source.read_bytes()
        for source in (files("pairwise") / "first_tournament").iterdir()
    }
    for_editors = f"# yaml-language-server: $schema={_SCHEMA}\n".encode()
    contents["tournament.yaml"] = for_editors + contents["tournament.yaml"]
    contents[_SCHEMA] = json.dumps(tournament_schema(), indent=2).encode() + b"\n"
    targets = [folder / name for name in sorted(contents)]
    if existing := [target for target in targets if target.exists()]:
        raise InputError(f"{existing[-1]} exists already.\nName a new folder: pairwise init FOLDER")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for target in targets:
            target.write_bytes(contents[target.name])
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return targets
