import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from pairwise.candidates.command import run_command
from pairwise.records.inputs.tasks import File, Task
from pairwise.records.settings.candidates import CommandCandidate
from pairwise.records.settings.verifiers import Verifiers
from pairwise.verifiers.verify import run_verifier

EXAMPLE = Path(__file__).parents[2] / "examples" / "coding-agents"


def frozen(pattern, root):
    return {str(p.relative_to(root)): File(content=p.read_bytes()) for p in EXAMPLE.glob(pattern)}


def test_the_faster_example_agent_repairs_fewer_tasks():
    tournament = yaml.safe_load((EXAMPLE / "tournament.yaml").read_text())
    tests = TypeAdapter(Verifiers).validate_python(tournament["verifiers"])[0]
    main, faster = (CommandCandidate(**candidate) for candidate in tournament["candidates"])
    tasks = [Task(**json.loads(row)) for row in (EXAMPLE / "tasks.jsonl").read_text().splitlines()]
    folders = {
        "project": frozen("project/*.py", EXAMPLE / "project"),
        "agents": frozen("agents/*.py", EXAMPLE),
        "tests.py": frozen("tests.py", EXAMPLE),
    }

    async def status(agent, task):
        output = await run_command(agent, task, 0, folders, os.environ)
        return (await run_verifier(tests, task, output, folders, os.environ)).status

    async def passed(agent):
        return (await asyncio.gather(*(status(agent, task) for task in tasks))).count("pass")

    assert [asyncio.run(passed(agent)) for agent in (main, faster)] == [14, 10]


def test_every_example_task_starts_broken():
    run = subprocess.run(
        [sys.executable, "-B", "-m", "unittest", "tests.Tests"],
        cwd=EXAMPLE,
        env={"PYTHONPATH": "project"},
        capture_output=True,
        text=True,
    )
    assert "Ran 16 tests" in run.stderr
    assert "FAILED (failures=16)" in run.stderr
