"""Any name works, wherever it goes."""

import asyncio
import os

import pytest

import pairwise
from pairwise.batch.plan.prepare import new_batch_id
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.settings.verifiers import CommandVerifier
from pairwise.verifiers.command import run_verifier
from pairwise.workers.metrics import Metrics
from tests.commands import invoke

NAMES = ["Qualität", "品質 🏆", "\U00020bb7" * 200, "../a/b", 'a"b\\c\n%s{0}\0', "-", "latest"]


def test_batch_with_odd_names_runs_and_is_written_out(arena):
    arena.field(dict(zip(NAMES[1:5], (8, 6, 4, 2), strict=True)), tasks=4)
    arena.settings |= {"name": NAMES[2], "incumbent": NAMES[4]}
    arena.settings["gates"] = [{"win_rate_above": "1%"}]
    arena.judge["name"] = NAMES[0] + NAMES[4]
    result = arena.run()
    assert [row.candidate for row in result.ranking] == NAMES[1:5]
    assert pairwise.show(result.batch, store=arena.store).judge.name == arena.judge["name"]
    for command in ["report"], ["export"], ["review", "export"], ["gate", "--junit", "gate.xml"]:
        assert invoke(arena, *command, result.batch).exit_code == 0


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_any_name_fits_metrics_and_file_names(shared_ray, tmp_path, name):
    batch = new_batch_id(name)
    Metrics(batch, name).set_accuracy(1)
    (tmp_path / f"{batch}.html").touch()
    assert [file.name for file in tmp_path.iterdir()] == [f"{batch}.html"]


@pytest.mark.parametrize("name", [*NAMES, "x" * 200_000], ids=range(len(NAMES) + 1))
def test_any_task_id_reaches_a_verifier(name):
    verifier = CommandVerifier(command=("sh", "-c", 'test -n "$PAIRWISE_TASK_ID"'))
    case = Task(id=name, prompt="Do it"), Output(task_id=name, text="done")
    assert asyncio.run(run_verifier(verifier, *case, {}, os.environ)).status == "pass"
