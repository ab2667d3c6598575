"""An audit, what labels add up to, and the revised ranking, in the terminal."""

from pairwise.cli.terminal.console import say
from pairwise.cli.terminal.layout import (
    add_row,
    count,
    new_table,
    paragraph,
    percent_range,
    show_table,
)
from pairwise.records.review.audits import Audit, LabelSummary, Revision, SliceAgreement


def show_audit(audit: Audit) -> None:
    alerts = sum(alert.count for alert in audit.alerts)
    found = count(alerts, "alert") if alerts else "no alerts"
    seen = count(audit.judged + audit.verifier_sampled, "pair")
    paragraph(f"{audit.batch} is {audit.status}: {found} in {seen} that its judge saw.", "bold")
    between = "members of the panel" if audit.disagreement_between == "panel" else "the two orders"
    judged, sampled = count(audit.judged, "judged pair"), count(audit.verifier_sampled, "pair")
    table = new_table("figure", ">value", "of")
    add_row(table, "anchor accuracy", _percent(audit.anchors.accuracy), "anchor calls")
    add_row(table, "mean confidence", _percent(audit.anchors.mean_confidence), "anchor calls")
    rate = _percent(audit.judge_disagreement_rate)
    add_row(table, "judge disagreement rate", rate, f"{judged}, between {between}")
    rate = _percent(audit.verifier_conflict_rate)
    add_row(table, "verifier conflict rate", rate, f"{sampled} that verifiers decided")
    show_table(table)
    if audit.alerts:
        table = new_table("alert", ">pairs", "on tasks such as")
        for alert in audit.alerts:
            tasks = list(dict.fromkeys(pair.task for pair in alert.examples))[:3]
            add_row(table, alert.message, f"{alert.count:,}", ", ".join(tasks))
        show_table(table)
    say()
    paragraph(_routing(audit))
    if audit.waiting:
        say(f"Label them with: pairwise review label {audit.batch}")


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


def _percent(share: float | None) -> str:
    return "no data" if share is None else f"{share:.1%}"


def show_summary(summary: LabelSummary) -> None:
    if not summary.labelled:
        say(f"None of the {count(summary.items, 'item')} in the queue has a label yet.")
        return
    if rate := summary.random.agreement:
        bounds = percent_range(rate.low, rate.high)
        interval = "too few for an interval" if rate.low is None else f"95% interval {bounds}"
        pairs = count(rate.outcomes, "random pair")
        paragraph(
            f"People agree with the judge on {rate.rate:.0%} of {pairs} ({interval}).", "bold"
        )
    if doubted := _on_doubted(summary.doubtful):
        paragraph(doubted)
    for name, figures in summary.criteria.items():
        paragraph(
            f"{name}: people agree with {_percent(figures.agreement)} of "
            f"{count(figures.rows, 'grade')}. The judge passed {figures.lenient} that they "
            f"failed, and failed {figures.strict} that they passed."
        )
    names = ", ".join(summary.reviewers)
    paragraph(f"Labelled: {summary.labelled:,} of {count(summary.items, 'item')}, by {names}.")
    if (among := summary.between_reviewers).shared:
        alpha = "" if among.alpha is None else f" (Krippendorff's alpha {among.alpha:.2f})"
        shared = count(among.shared, "question")
        paragraph(f"Reviewers agree on {among.unanimous:,} of {shared} that they share{alpha}.")
    if among.split:
        paragraph(f"They still differ on: {', '.join(among.split)}")
    for warning in summary.warnings:
        paragraph(f"warning: {warning}", "yellow")


def _on_doubted(doubtful: SliceAgreement) -> str | None:
    if not doubtful.agreement:
        return None
    return (
        f"On {count(doubtful.labelled, 'pair')} picked for doubt they agree with the judge on "
        f"{doubtful.agreement.rate:.0%}, which is no estimate for the batch."
    )


def show_revision(revision: Revision) -> None:
    say()
    say("Revised with human labels", "bold")
    paragraph(revision.summary)
    table = new_table(">rank", "candidate", ">rating", ">95% interval")
    for line in revision.ranking.ranking:
        interval = "none" if line.low is None else f"{line.low:.0f} to {line.high:.0f}"
        add_row(table, str(line.rank), line.candidate, f"{line.rating:.0f}", interval)
    show_table(table)
    say()
    for note in revision.notes:
        paragraph(note, "dim")
