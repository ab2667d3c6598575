"""What the commands about submitted batches print."""

import shlex
from typing import TYPE_CHECKING

from pairwise.cli.terminal.console import err, plain, print_json, say

if TYPE_CHECKING:
    from pairwise.records.service.orders import Submitted


def show_started(batch: str, address: str, as_json: bool) -> None:
    """The id stands alone on stdout, for `BATCH=$(pairwise submit ...)`."""
    if as_json:
        print_json({"batch": batch, "status": "running"})
    else:
        say(batch)
    follow = shlex.join(["pairwise", "logs", batch, "--follow", "--address", address])
    err.print(
        plain(f"The batch is running, and needs this machine no longer.\nFollow it: {follow}")
    )


def show_submitted(found: "Submitted", address: str, as_json: bool) -> None:
    from pairwise.cli.views.result import show_result

    if as_json:
        print_json(found)
        return
    if found.result:
        show_result(found.result, detail=False)
    else:
        say(f"Batch {found.batch} is {found.status}. {found.message}")
    say()
    for job in found.jobs:
        say(f"Job {job.id}: {job.state}, started {job.started.astimezone():%Y-%m-%d %H:%M}", "dim")
    if found.status == "incomplete":
        command = shlex.join(["pairwise", "resume", found.batch, "--address", address])
        say(f"\nWhat was paid for is stored. Go on with: {command}")
