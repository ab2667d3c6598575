"""The tournament file that does what a table and its flags did."""

import os
from pathlib import Path

import yaml

from pairwise.errors import InputError
from pairwise.readers.formats.files import relative
from pairwise.readers.formats.memory import FRAME
from pairwise.readers.inputs.anchors import BUNDLED
from pairwise.records.settings.candidates import FunctionCandidate
from pairwise.records.settings.tournament import Tournament


def save_tournament(tournament: Tournament, to: str | os.PathLike[str]) -> None:
    """Overwrites nothing. The same command may run again, since it would write the same text."""
    path = Path(to)
    text = _text(tournament, path.parent)
    try:
        if not (path.is_file() and path.read_bytes() == text):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(text)
    except FileExistsError:
        raise InputError(
            f"{path} exists already, with other content.\nRemove it, or give --save another name."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}.\nGive --save another path."
        ) from None


def _text(tournament: Tournament, folder: Path) -> bytes:
    data = tournament.model_dump(mode="json", by_alias=True, exclude_unset=True)
    has_functions = any(isinstance(each, FunctionCandidate) for each in tournament.candidates)
    if has_functions or data["tasks"]["path"] == str(FRAME):
        raise InputError(
            "A tournament file cannot hold a frame or a function.\n"
            "Leave out `save`, or write the table and all outputs to a file first."
        )

    def moved(name: str) -> str:
        return name if name in BUNDLED else relative(Path(name).resolve(), folder.resolve())

    data["tasks"]["path"] = moved(data["tasks"]["path"])
    if anchors := data.get("anchors"):
        data["anchors"] = moved(anchors) if isinstance(anchors, str) else list(map(moved, anchors))
    text = yaml.safe_dump(data, default_flow_style=None, sort_keys=False, allow_unicode=True)
    return text.encode()
