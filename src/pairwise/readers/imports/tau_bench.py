"""tau-bench's trajectories. Of `info`, which holds the expected actions, only the task is read."""

from pairwise.readers.formats.cells import as_text
from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered
from pairwise.readers.inputs.columns import Found
from pairwise.readers.inputs.output_rows import output_of
from pairwise.readers.inputs.tasks import tau_bench_instruction

_FOUND: Found = {"messages": ("traj",), "trial": ("trial",)}


def gather(gathered: Gathered) -> None:
    for source in gathered.files("outputs"):
        run = gathered.run(None, source)
        for row in read_rows(source.path):
            task = row.label("task_id") or ""
            output = output_of(row, _FOUND, task)
            if output is None or not output.messages:
                info = row.values.get("info")
                error = as_text(info.get("error")) if isinstance(info, dict) else None
                run.errors[task, output.trial if output else 0] = error or "no trajectory"
                continue
            task = gathered.add_task(task, tau_bench_instruction(row) or "", row.place)
            run.add(row.place, **dict(output) | {"task_id": task})
