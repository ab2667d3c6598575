"""What the commands about submitted batches print."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING

from pairwise.cli.terminal.console import err, plain, print_json, say

if TYPE_CHECKING:
    from pairwise.records.service.driver_orders import Submitted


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
    from pairwise.cli.terminal.layout import show
    from pairwise.records.results.scorecards import Scorecard
    from pairwise.report.outlines.scorecard import scorecard_outline

    if as_json:
        print_json(found)
        return
    if found.result:
        # `resume` starts a job there. The other commands read the cluster's store.
        options = f" --address {shlex.quote(address)}" * (found.result.status == "incomplete")
        by_id = found.result.model_copy(update={"short_name": ""})  # Jobs are named by the id.
        outline = scorecard_outline(Scorecard.of(by_id), options)
        show(replace(outline, more="--json has the rest."))
    else:
        say(f"Batch {found.batch} is {found.status}. {found.message}")
    say()
    for job in found.jobs:
        say(f"Job {job.id}: {job.state}, started {job.started.astimezone():%Y-%m-%d %H:%M}", "dim")
    if found.status == "incomplete" and not found.result:
        command = shlex.join(["pairwise", "resume", found.batch, "--address", address])
        say(f"\nWhat was paid for is stored. Go on with: {command}")
