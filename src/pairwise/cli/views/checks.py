"""A judge's health and its agreement with people, for the terminal."""

from collections.abc import Mapping, Sequence

from rich.table import Table

from pairwise.cli.terminal.console import out, plain, say
from pairwise.records.judging.checks import Alarm, AnchorScore, Evidence, JudgeHealth
from pairwise.records.review.agreement import Agreement
from pairwise.records.review.quarantines import FiredCheck

_MOST_SHOWN = 10
_LONGEST_REASON = 300


def health_line(judge: str, health: JudgeHealth) -> str:
    """Such as "Judge X is sound: anchors 95% (baseline 96%), mean confidence 0.81, ..."."""
    state = health.describe()
    if health.anchors is None:
        return f"Judge {judge} {state}."
    before = health.baseline_anchors
    baseline = f"baseline {_percent(before.accuracy)}" if before else "no baseline"
    figures = [f"anchors {_percent(health.anchors.accuracy)} ({baseline})"]
    if health.anchors.mean_confidence is not None:
        figures.append(f"mean confidence {health.anchors.mean_confidence:.2f}")
    if habits := health.habits:
        if habits.position_preference is not None:
            figures.append(f"first shown wins {habits.position_preference:.0%}")
        figures.append(f"ties {habits.tie_rate:.0%}")
    return f"Judge {judge} {state}: {', '.join(figures)}."


def show_health(judge: str, health: JudgeHealth, *, detail: bool = False) -> None:
    """The line above, each alarm with its evidence, and warnings. `detail` leaves nothing out."""
    say(health_line(judge, health), "bold red" if health.alarms else "")
    show_findings(health, detail=detail)


def show_findings(health: JudgeHealth, *, detail: bool) -> None:
    """All of `show_health` but its first line."""
    for alarm in health.alarms:
        say(f"\n{alarm_heading(alarm)}: {alarm.message}", "bold")
        _show_evidence(alarm.evidence, detail, of_anchors=alarm.check != "sample")
    if health.alarms and health.pairs_at_last_pass is not None:
        say(f"\nThe last full check passed after {health.pairs_at_last_pass:,} pairs.")
    if detail and health.missed and not health.alarms:
        say("\nMissed anchors:", "bold")
        _show_evidence(health.missed, detail, of_anchors=True)
    if detail or health.alarms:
        _show_scores("By category", health.categories)
        _show_scores("By slice", health.slices if len(health.slices) > 1 else {})
    if health.uncounted_score:
        _show_scores("Not counted", {"new anchors": health.uncounted_score})
    _show_warnings(health.warnings)


def alarm_heading(alarm: Alarm | FiredCheck) -> str:
    when = {
        "opening": f"on resuming at {alarm.after_pairs:,} pairs"
        if alarm.after_pairs
        else "before the tournament",
        "during": f"after {alarm.after_pairs:,} pairs",
        "closing": "at the close",
    }[alarm.stage]
    return f'Check "{alarm.check}" failed {when}'


def _show_evidence(evidence: Sequence[Evidence], detail: bool, *, of_anchors: bool) -> None:
    ordered = sorted(evidence, key=lambda item: not item.critical)
    for item in ordered if detail else ordered[:_MOST_SHOWN]:
        notes = ["critical"] * item.critical + ["B shown first, as A"] * item.swapped
        label = one_line(item.subject) + (f" ({'; '.join(notes)})" if notes else "")
        expected = f"{'expected' if of_anchors else 'was'} {item.expected}"
        say(f"  {label}: {expected}, got {item.answered or 'no usable reply'}")
        for whose, reasons in (
            ("judge", item.reasons),
            ("before", item.earlier_reasons),
            ("anchor", (item.anchor_reason,)),
        ):
            if any(reasons):
                say(f"      {whose + ':':<8}{one_line(' '.join(reasons), whole=detail)}", "dim")
    if not detail:
        _show_rest(len(ordered))


def _show_scores(title: str, scores: Mapping[str, AnchorScore]) -> None:
    if scores:
        worst_first = sorted(scores.items(), key=lambda item: item[1].accuracy)
        listed = (f"{one_line(name)} {s.correct}/{s.calls}" for name, s in worst_first)
        say(f"{title}: {', '.join(listed)}")


def show_agreement(result: Agreement, previous: Agreement | None = None) -> None:
    """The verdict, then the figures behind it. `previous` is the last version's result."""
    say(f"Verdict: {result.verdict}", "bold green" if result.verdict == "ship" else "bold red")
    for reason in result.reasons:
        say(f"  {one_line(reason, whole=True)}")
    say()
    kappa = _figure(result.kappa)
    if result.kappa_low is not None and result.kappa_high is not None:
        kappa += f" (95% interval {result.kappa_low:.2f} to {result.kappa_high:.2f})"
    among = f" (the {result.raters} raters alone: {_figure(result.human_alpha)})"
    say(f"Agreement             {_percent(result.agreement)} of {result.rows:,} rows")
    say(f"Cohen's kappa         {kappa}")
    say(f"Krippendorff's alpha  {_figure(result.alpha)}{among if result.raters > 1 else ''}")
    if result.lenient is not None:
        say(f"Lenient errors        {result.lenient} (people failed it, the judge passed it)")
        say(f"Strict errors         {result.strict} (people passed it, the judge failed it)")
    if previous:
        _show_change(result, previous)
    say()
    out.print(_confusion(result))
    _show_disagreements(result)
    _show_warnings(result.warnings)
    for note in result.notes:
        say(f"note: {one_line(note, whole=True)}")


def _show_change(result: Agreement, previous: Agreement) -> None:
    now, before = ({row.id for row in each.disagreements} for each in (result, previous))
    say(
        f"The last version      agreement {_percent(previous.agreement)}, kappa "
        f"{_figure(previous.kappa)}; {len(before - now)} disagreements are gone since, "
        f"{len(now - before)} are new"
    )


def _confusion(result: Agreement) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column()
    for label in result.confusion:
        table.add_column(plain(f"judge {label}"), justify="right")
    for label, counts in result.confusion.items():
        table.add_row(plain(f"human {label}"), *(f"{count:,}" for count in counts.values()))
    return table


def _show_disagreements(result: Agreement) -> None:
    if result.disagreements:
        say("\nDisagreements:", "bold")
    for row in result.disagreements[: 5 * _MOST_SHOWN]:
        label = one_line(row.id) + " (critical)" * row.critical
        say(f"  {label}: human {row.human}, judge {row.judge or 'gave no label'}")
        for reason in row.reasons:
            say(f"      {one_line(reason)}", "dim")
    _show_rest(len(result.disagreements), 5 * _MOST_SHOWN)


def _show_rest(total: int, shown: int = _MOST_SHOWN) -> None:
    if total > shown:
        say(f"  ... and {total - shown:,} more, which --json lists.")


def _show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"warning: {one_line(warning, whole=True)}", "yellow")


def one_line(text: str, *, whole: bool = False) -> str:
    """A model's or a user's text, which must not pass for a line of the report."""
    line = " ".join(text.split())
    return line if whole or len(line) <= _LONGEST_REASON else line[:_LONGEST_REASON] + "..."


def _percent(share: float | None) -> str:
    """With a decimal where there is one, so that 89.5% never reads as a floor of 90%."""
    return "undefined" if share is None else f"{share:.1%}".replace(".0%", "%")


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
