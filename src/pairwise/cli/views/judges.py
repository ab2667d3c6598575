"""Judges' versions, history and approvals in the terminal."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from pairwise.cli.terminal.console import say
from pairwise.cli.terminal.layout import add_row, count, dollars, new_table, paragraph, show_table
from pairwise.cli.views.checks import show_health
from pairwise.records.results.batch import CalibrationMark, Spend
from pairwise.records.versions.history import Decision, JudgeUse
from pairwise.records.versions.overlaps import Overlap
from pairwise.records.versions.summaries import (
    Approval,
    Freeze,
    JudgeHistory,
    JudgeSummary,
    MethodBreak,
    VersionDiff,
)

_NO_JUDGES = "No judges yet. `pairwise init` writes a tournament, and `pairwise run` starts one."
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def show_judges(judges: Sequence[JudgeSummary]) -> None:
    if not judges:
        say(_NO_JUDGES)
    for index, judge in enumerate(judges):
        if index:
            say()
        standing = "no version is approved, so each ranks as a draft."
        if judge.approval:
            standing = _decided(judge.approval)
        paragraph(f"{judge.name}: {standing}", "bold")
        if judge.frozen_until:
            paragraph(f"It is frozen until {judge.frozen_until}.")
        table = new_table("version", "state", "model", "since", ">batches", ">anchors", "people")
        for column in table.columns[:2]:
            column.no_wrap = True
        for each in judge.versions:
            add_row(
                table,
                each.version + "*" * each.current,
                each.state,
                each.model,
                f"{each.first_seen.astimezone():%Y-%m-%d}",
                f"{each.batches:,}",
                _share(each.accuracy),
                _calibration(each.calibration),
            )
        show_table(table)
        for current in (each for each in judge.versions if each.current):
            fate = "" if current.state in ("draft", "approved") else ", which would be quarantined"
            paragraph(f"* in the tournament file{fate}", "yellow" if fate else "dim")


def show_histories(histories: Sequence[JudgeHistory]) -> None:
    if not histories:
        say(_NO_JUDGES)
    for index, history in enumerate(histories):
        if index:
            say()
        paragraph(f"{history.name}{'' if history.batches else ' has judged no batch'}", "bold")
        breaks = {each.batch: each for each in history.breaks}
        at_breaks = [each.overlap for each in history.breaks]
        apart = [overlap for overlap in history.overlaps if overlap not in at_breaks]
        events: list[JudgeUse | Decision | Overlap] = [*history.batches, *history.decisions, *apart]
        for event in sorted(events, key=_when):
            if isinstance(event, JudgeUse) and event.batch in breaks:
                _show_break(breaks[event.batch])
            say(f"{_when(event).astimezone():%Y-%m-%d %H:%M}  {' '.join(_event(event).split())}")


def show_diff(diff: VersionDiff) -> None:
    changed = ", ".join(diff.changed) or "nothing"
    paragraph(f"From {diff.before} to {diff.after}, changed: {changed}.", "bold")
    show_changes(diff)


def show_changes(diff: VersionDiff) -> None:
    for change in diff.settings:
        old, new = (json.dumps(v, ensure_ascii=False) for v in (change.before, change.after))
        say(f"  {change.setting}: {old} -> {new}")
    if diff.packet:
        say()
    for line in diff.packet:
        say(line, _DIFF_STYLES.get(line[:1], ""))


def show_approval(approval: Approval) -> None:
    for judge in approval.judges:
        label = f"{judge.name}@{judge.version}"
        if judge.approved:
            replaced = judge.replaces not in (None, judge.version)
            paragraph(f"Approved {label}{f', in place of {judge.replaces}' * replaced}.", "bold")
            score = judge.health.anchors
            paragraph(
                f"Its baseline: anchors {_share(score.accuracy if score else None)}, "
                f"{count(judge.pairs, 'real pair')}, model reported as "
                f"{', '.join(judge.reported_models) or 'nothing'}."
            )
            if missed := dict.fromkeys(each.subject for each in judge.health.missed):
                paragraph(f"It missed, in one order or both: {', '.join(missed)}.")
        else:
            paragraph(f"{label} is not approved, and its baseline has not moved.", "bold red")
            show_health(label, judge.health)
    show_ending(approval.warnings, approval.spend, approval.baseline_file)


def show_freeze(freeze: Freeze) -> None:
    label, until = f"{freeze.judge}@{freeze.decision.subject}", freeze.decision.until
    state = f"frozen up to and including {until:%d %B %Y}" if until else "no longer frozen"
    paragraph(f"{label} is {state}.", "bold")
    show_ending((), None, freeze.baseline_file)


def show_ending(warnings: Iterable[str], spend: Spend | None, written: str | None = None) -> None:
    """The last lines of a command: the file that it wrote, its warnings and its cost."""
    if written:
        paragraph(f"Wrote {written}.")
    for warning in warnings:
        paragraph(f"warning: {warning}", "yellow")
    if spend:
        cost = f", {dollars(spend.cost)}" if spend.cost else ""
        tokens = spend.input_tokens + spend.output_tokens
        paragraph(f"{count(spend.calls, 'call')}, {tokens:,} tokens{cost}.", "dim")


def _show_break(change: MethodBreak) -> None:
    what = ", ".join(change.changed)
    paragraph(f"---- break in method: {change.before} to {change.after} ({what})", "yellow")
    if change.overlap:
        paragraph(f"     {_overlap(change.overlap)}", "yellow")


def _when(event: JudgeUse | Decision | Overlap) -> datetime:
    return event.created if isinstance(event, JudgeUse) else event.at


def _event(event: JudgeUse | Decision | Overlap) -> str:
    if isinstance(event, Decision):
        return _decided(event)
    if isinstance(event, Overlap):
        return _overlap(event)
    figures = "not checked" if event.accuracy is None else f"anchors {_share(event.accuracy)}"
    if event.mean_confidence is not None:
        figures += f", confidence {event.mean_confidence:.2f}"
    return f"{event.version} {figures}: {event.batch}, {event.status}"


def _decided(decision: Decision) -> str:
    what = {"approve": "approved", "freeze": f"frozen until {decision.until}"}
    done = what.get(decision.kind, "unfrozen")
    return f"{decision.subject} {done} by {decision.who}: {decision.reason}"


def _overlap(overlap: Overlap) -> str:
    line = (
        f"{overlap.after} agrees with {overlap.before} on {_share(overlap.agreement) or 'none'} "
        f"of {count(overlap.pairs, 'pair')}"
    )
    if overlap.shifts:
        most = max(overlap.shifts, key=lambda each: abs(each.shift))
        line += f"; the largest shift is {most.shift:+.0f}, for {most.candidate}"
    return line


def _calibration(mark: CalibrationMark | None) -> str:
    if mark is None:
        return "uncalibrated"
    return mark.verdict + ("" if mark.kappa is None else f", kappa {mark.kappa:.2f}")


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
