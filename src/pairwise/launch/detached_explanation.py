"""Have an explanation made by a process of its own, which outlives the service that asked."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from pairwise.errors import PairwiseError, cause_of
from pairwise.launch.detached_driver import log_path
from pairwise.records.results.explanations import Explanation
from pairwise.records.settings.tournament import Budget
from pairwise.store.location import resolve
from pairwise.store.store import Store


def launch_explanation(store: Store, begun: Explanation, tasks: int, budget: Budget) -> None:
    """`begun` is reserved in the store. If no process comes to take it, it says why."""
    options = {"candidate": begun.candidate, "opponent": begun.opponent, "tasks": tasks}
    options |= budget.model_dump(exclude_none=True)
    command = [sys.executable, "-P", "-m", "pairwise", "explain", begun.batch, "--json"]
    command += (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    log = log_path(f"{begun.batch}-explain", store.location)
    threading.Thread(target=_run, args=[command, log, store, begun], daemon=True).start()


def _run(command: list[str], log: Path, store: Store, begun: Explanation) -> None:
    reason = f"Its process ended before it began. The log is {log}."
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as errors:
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=os.environ | {"PAIRWISE_STORE": resolve(store.location)},
                start_new_session=True,
                check=False,
            )
    except (OSError, ValueError) as error:
        reason = f"Its process did not start: {cause_of(error)}"
    with suppress(PairwiseError):
        stopped = begun.model_copy(update={"status": "incomplete", "stopped": reason})
        store.explanations.abandon(stopped)
