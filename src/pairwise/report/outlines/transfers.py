"""A batch that was written to a file, or brought in from one."""

import shlex

from pairwise.records.review.batch_exports import Transfer
from pairwise.report.outline import Outline, Paragraph, paragraphs
from pairwise.report.wording import count


def export_outline(transfer: Transfer) -> Outline:
    return Outline(
        Paragraph(f"Wrote {transfer.file}: {_contents(transfer)}"),
        [Paragraph("It holds your tasks, outputs and the judge's replies, and no key.", "quiet")],
    )


def import_outline(transfer: Transfer, options: str = "") -> Outline:
    done = "Imported" if transfer.stored else "The store already has"
    beside = []
    if transfer.would_run:
        refused = "That is refused until you import the file again with --allow-run."
        beside = [
            Paragraph("Resuming it or judging it again would:"),
            *paragraphs((f"  {line}" for line in transfer.would_run), "warn"),
            Paragraph("That is allowed." if transfer.may_run else refused),
        ]
    verb = "review show" if transfer.status == "quarantined" else "show"
    step = Paragraph("Next:", command=f"pairwise {verb} {shlex.quote(transfer.batch)}{options}")
    return Outline(Paragraph(f"{done} {_contents(transfer)}"), [*beside, step])


def _contents(transfer: Transfer) -> str:
    outputs, calls = count(transfer.outputs, "output"), count(transfer.calls, "call")
    labels = count(transfer.labels, "label")
    return f"batch {transfer.batch} ({transfer.status}), with {outputs}, {calls} and {labels}."
