"""How a batch's judge behaved on real pairs, and what was routed to people."""

import shlex
from collections.abc import Callable

from pairwise.records.judging.calls import PairId
from pairwise.records.review.audits import Audit
from pairwise.report.outline import Cell, Figures, Outline, Paragraph, Section, tables
from pairwise.report.wording import count, percent, short

_EXAMPLES = 3


def audit_outline(
    audit: Audit,
    options: str = "",
    example: Callable[[PairId], Cell] = lambda pair: Cell(short(pair.task)),
) -> Outline:
    """`example` names a pair, and may link to its page."""
    alerts = sum(alert.count for alert in audit.alerts)
    seen = count(audit.judged + audit.verifier_sampled, "pair")
    answer = (
        f"{count(alerts, 'alert') if alerts else 'No alerts'} in the {seen} that the judge saw."
    )
    if not audit.judged + audit.verifier_sampled:
        answer = "The judge decided no pair of this batch, so there is no verdict to audit."
    audited = f"Audited {audit.at:%Y-%m-%d %H:%M} UTC, while {audit.batch} was {audit.status}."
    table = tables(
        {
            "alert": "" if n else alert.message,
            ">pairs": "" if n else f"{alert.count:,}",
            "such as on": example(pair),
        }
        for alert in audit.alerts
        for n, pair in enumerate(alert.examples[:_EXAMPLES])
    )
    routed = [Paragraph(_routing(audit))]
    if audit.waiting:
        command = f"pairwise review label {shlex.quote(audit.batch)}{options}"
        routed.append(Paragraph("Next, label them:", command=command))
    return Outline(
        Paragraph(answer),
        [Paragraph(audited, "quiet"), _figures(audit)],
        [Section("Alerts", table), Section("Routed to people", routed, key="routed")],
    )


def _figures(audit: Audit) -> Figures:
    def share(value: float | None, note: str) -> Cell:
        return Cell(percent(value, "no data"), note, "quiet" if value is None else "")

    between = "panel members" if audit.disagreement_between == "panel" else "the two orders"
    judged = f"of {count(audit.judged, 'pair')}, between {between}"
    sampled = f"of {count(audit.verifier_sampled, 'pair')} that verifiers decided"
    return Figures(
        {
            "Anchor accuracy": share(audit.anchors.accuracy, "of anchor calls"),
            "Mean confidence": share(audit.anchors.mean_confidence, "on anchors"),
            "Judge disagreement": share(audit.judge_disagreement_rate, judged),
            "Verifier conflicts": share(audit.verifier_conflict_rate, sampled),
        }
    )


def _routing(audit: Audit) -> str:
    if audit.status == "rejected":
        return "The batch was rejected, so none of its items waits for a label."
    text = f"Routed {count(audit.routed, 'pair')} to people"
    if audit.routed:
        doubted = audit.routed - audit.routed_at_random
        text += f": {audit.routed_at_random:,} drawn at random, and {doubted:,} picked for doubt"
    elif not audit.judged:
        text += ", since none was judged"
    if audit.routed_outputs:
        text += f". Also {count(audit.routed_outputs, 'single output')}"
    if old := audit.routed + audit.routed_outputs - audit.newly_queued:
        text += f". Already in the queue: {old:,}. Waiting for a label: {audit.waiting:,}"
    return text + "."
