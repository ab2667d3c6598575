"""A judge's versions, what differs between two, and approving or freezing one."""

import json
from collections.abc import Iterable, Iterator, Sequence

from pairwise.records.results.batch import Spend
from pairwise.records.versions.history import Decision
from pairwise.records.versions.summaries import (
    Approval,
    Freeze,
    JudgeApproval,
    JudgeSummary,
    VersionDiff,
    VersionSummary,
)
from pairwise.report.outline import (
    Block,
    Cell,
    Detail,
    Diff,
    Outline,
    Paragraph,
    Row,
    Table,
    Tone,
    tables,
    warnings,
)
from pairwise.report.outlines.judge_checks import checked_alone
from pairwise.report.wording import count, decimal, percent, spent

_STATES: dict[str, Tone] = {"approved": "good", "changed": "bad", "superseded": "quiet"}


def judge_outline(judge: JudgeSummary) -> Outline:
    state = "no version is approved, so each ranks as a draft."
    if approval := judge.approval:
        state = f"{approval.subject} approved by {approval.who}: {approval.reason}"
    beside: list[Block] = [*tables(map(_version_row, reversed(judge.versions)))]
    for each in judge.versions:
        if each.current:
            passes = each.state in ("draft", "approved")
            fate = "" if passes else ", which would be quarantined"
            text = f"The tournament file has {each.version}{fate}."
            beside.append(Paragraph(text, "quiet" if passes else "warn"))
    if judge.frozen_until:
        beside.append(Paragraph(f"It is frozen until {judge.frozen_until}."))
    return Outline(Paragraph(f"{judge.name}: {state}"), beside)


def _version_row(each: VersionSummary) -> Row:
    mark = each.calibration
    return {
        "version": each.version,
        "state": Cell(each.state, tone=_STATES.get(each.state, "")),
        "model": each.model,
        "since": f"{each.first_seen:%Y-%m-%d}",
        ">batches": f"{each.batches:,}",
        ">anchors": percent(each.accuracy, ""),
        "people": Cell(mark.verdict, f"kappa {decimal(mark.kappa)}") if mark else "not tested",
    }


def diff_outline(diff: VersionDiff) -> Outline:
    changed = ", ".join(diff.changed) or "nothing"
    answer = Paragraph(f"From {diff.before} to {diff.after}, changed: {changed}.")
    return Outline(answer, [*changes(diff, len(diff.packet))])


def changes(diff: VersionDiff, most_lines: int) -> Iterator[Block]:
    for change in diff.settings:
        old, new = (json.dumps(v, ensure_ascii=False) for v in (change.before, change.after))
        yield Paragraph(f"{change.setting}: {old} -> {new}")
    if diff.packet:
        yield Diff(diff.packet[:most_lines])
    if rest := diff.packet[most_lines:]:
        yield Detail(count(len(rest), "more line"), [Diff(rest)])


def approval_outline(approval: Approval) -> Outline:
    verdicts = [_approved(judge) for judge in approval.judges]
    beside: list[Block] = []
    for judge, verdict in zip(approval.judges, verdicts, strict=True):
        beside += (verdict, *_baseline(judge))
    last = ending(approval.warnings, approval.spend, approval.baseline_file)
    return Outline(verdicts[0], beside[1:], ending=last)


def _approved(judge: JudgeApproval) -> Paragraph:
    label = f"{judge.name}@{judge.version}"
    if not judge.approved:
        return Paragraph(f"{label} is not approved, and its baseline has not moved.", "bad")
    replaced = judge.replaces not in (None, judge.version)
    return Paragraph(f"Approved {label}{f', in place of {judge.replaces}' * replaced}.")


def _baseline(judge: JudgeApproval) -> Iterator[Block]:
    if not judge.approved:
        yield from checked_alone(judge.name, judge.health)
        return
    score = judge.health.anchors
    yield Paragraph(
        f"Its baseline: anchors {percent(score.accuracy if score else None)}, "
        f"{count(judge.pairs, 'real pair')}, model reported as "
        f"{', '.join(judge.reported_models) or 'nothing'}."
    )
    if missed := dict.fromkeys(each.subject for each in judge.health.missed):
        yield Paragraph(f"It missed, in one order or both: {', '.join(missed)}.")


def freeze_outline(freeze: Freeze) -> Outline:
    label, until = f"{freeze.judge}@{freeze.decision.subject}", freeze.decision.until
    state = f"frozen up to and including {until:%d %B %Y}" if until else "no longer frozen"
    return Outline(Paragraph(f"{label} is {state}."), ending((), None, freeze.baseline_file))


def decisions(made: Sequence[Decision]) -> list[Table]:
    return tables(
        {
            "when": f"{each.at:%Y-%m-%d}",
            "who": each.who,
            "decision": Cell(
                f"{each.kind.replace('_', ' ')} {each.subject}".strip(),
                f"until {each.until}" if each.until else "",
            ),
            "reason": each.reason,
        }
        for each in made
    )


def ending(warned: Iterable[str], spend: Spend | None, written: str | None = None) -> list[Block]:
    """The last lines of a command: the file that it wrote, its warnings and its cost."""
    wrote = [Paragraph(f"Wrote {written}.")] if written else []
    return [*wrote, *warnings(warned), *([Paragraph(f"Cost: {spent(spend)}.")] if spend else ())]
