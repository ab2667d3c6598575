"""A small tournament on disk, of which a test replaces one part."""

import json

import pytest
import yaml

from pairwise.errors import InputError
from pairwise.readers.inputs.tournament import load_inputs

TASKS = [{"id": "t1", "prompt": "One?"}, {"id": "t2", "prompt": "Two?"}]
OUTPUTS = [{"task_id": "t1", "output": "1"}, {"task_id": "t2", "output": "2"}]
ANCHOR = {"id": "a", "task": "Q", "candidateA": "x", "candidateB": "y", "expectedWinner": "A"}


def write(path, content):
    """Text or bytes as they are, and a list of records as JSONL."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def project(folder, task_rows=TASKS, output_rows=OUTPUTS, v1=None, **settings):
    """Candidate v1 is recorded, with `v1` as more settings; v2 is a command."""
    write(folder / "tasks.jsonl", task_rows)
    write(folder / "v1.jsonl", output_rows)
    write(folder / "anchors.yaml", yaml.safe_dump({"judgeAnchors": [ANCHOR]}))
    tournament = {
        "name": "test",
        "tasks": "tasks.jsonl",
        "candidates": [
            {"name": "v1", "outputs": "v1.jsonl"} | (v1 or {}),
            {"name": "v2", "command": ["true"]},
        ],
        "judge": {"provider": "openai", "model": "m"},
        "anchors": "anchors.yaml",
    }
    text = yaml.safe_dump(tournament | settings, sort_keys=False)
    return write(folder / "tournament.yaml", text)


def load(*args, **settings):
    return load_inputs(project(*args, **settings))


def refusal(function, *args, **settings):
    with pytest.raises(InputError) as caught:
        function(*args, **settings)
    return str(caught.value)
