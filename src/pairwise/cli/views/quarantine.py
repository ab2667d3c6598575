"""A quarantine in the terminal: what the judge did, whether it matters, and what to do."""

from collections.abc import Sequence

from rich.padding import Padding
from rich.table import Table

from pairwise.cli.terminal.console import out, plain, say
from pairwise.cli.terminal.layout import count, paragraph
from pairwise.cli.views.checks import alarm_heading, one_line
from pairwise.cli.views.judges import show_changes
from pairwise.cli.views.ranking import show_ranking
from pairwise.cli.views.result import decision_line
from pairwise.records.review.batch_exports import Transfer
from pairwise.records.review.quarantines import (
    Checkpoint,
    FiredCheck,
    Flip,
    JudgeTrouble,
    Quarantine,
)
from pairwise.store.location import store_option

_MOST_FLIPS = 6
_MOST_DIFF_LINES = 40


def show_quarantine(
    view: Quarantine, store: str | None, *, detail: bool, asked_for_ranking: bool
) -> None:
    if view.status == "quarantined":
        again = " again" * (view.number > 1)
        paragraph(f"Batch {view.batch} is quarantined{again}, so it has no ranking.", "bold red")
    else:
        paragraph(f"Batch {view.batch} was quarantined, and is now {view.status}.", "bold")
    for reason in view.reasons:
        paragraph(reason)
    for each in view.decisions:
        paragraph(decision_line(each), "yellow")
    for judge in view.judges:
        _show_judge(judge, detail)
    _section("Whether it matters", view.impact)
    if view.has_provisional and not asked_for_ranking:
        paragraph("--provisional shows the ranking that this judge gave.", "dim")
    if asked_for_ranking:
        _show_provisional(view)
    if view.next_steps:
        _section("What to do", ())
    for step in view.next_steps:
        paragraph(step.advice)
        say(f"    {step.command}{store_option(store)}", "cyan")


def _section(title: str, lines: Sequence[str]) -> None:
    say()
    paragraph(title, "bold underline")
    for line in lines:
        paragraph(line)


def _show_judge(judge: JudgeTrouble, detail: bool) -> None:
    figures = []
    if now := judge.anchors:
        before = judge.baseline_anchors
        usual = f", against {before.accuracy:.1%} in the baseline" if before else ""
        figures.append(f"It got {now.accuracy:.1%} of the anchor calls right{usual}.")
    if not judge.checks:
        figures.append("It passed every check: only its version is not approved.")
    _section(f"What {judge.name}@{judge.version} did", figures)
    for check in judge.checks:
        _show_check(check, detail)
    _section("What changed in it", judge.changes)
    if diff := judge.diff:
        shown = diff.packet if detail else diff.packet[:_MOST_DIFF_LINES]
        show_changes(diff.model_copy(update={"packet": shown}))
        _show_rest(len(diff.packet) - len(shown), "lines")
    _section("When it began", [judge.onset.summary])
    if judge.onset.noticed_after:
        _show_timeline(judge.onset.timeline)


def _show_check(check: FiredCheck, detail: bool) -> None:
    paragraph(f"{alarm_heading(check)}. {check.pattern}".strip(), "bold")
    flips = check.flips if detail else _one_order_each(check.flips)[:_MOST_FLIPS]
    for flip in flips:
        _show_flip(flip, of_anchor=check.check != "sample", detail=detail)
    _show_rest(len(check.flips) - len(flips), "answers")


def _one_order_each(flips: Sequence[Flip]) -> list[Flip]:
    first: dict[str, Flip] = {}
    for flip in flips:
        first.setdefault(flip.subject, flip)
    return list(first.values())


def _show_flip(flip: Flip, *, of_anchor: bool, detail: bool) -> None:
    notes = ["critical"] * flip.critical + ['its "A" is B, which it saw first'] * flip.swapped
    label = one_line(flip.subject) + (f" ({'; '.join(notes)})" if notes else "")
    rows = [("task", flip.task), *((("A", flip.a), ("B", flip.b)) if detail else ())]
    if of_anchor:
        rows.append((f"expected {flip.expected}", flip.anchor_reason or "-"))
    if flip.earlier or flip.earlier_reasons:
        rows.append(
            (f"before: {flip.earlier or 'unusable'}", " ".join(flip.earlier_reasons) or "-")
        )
    rows.append((f"today: {flip.answered or 'unusable'}", " ".join(flip.reasons) or "-"))
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, style="dim")
    table.add_column(overflow="fold")
    for name, text in rows:
        if text:
            table.add_row(name, plain(one_line(text, whole=detail)))
    say(f"\n  {label}")
    out.print(Padding(table, (0, 0, 0, 4), expand=False), soft_wrap=False)


def _show_rest(hidden: int, what: str) -> None:
    if hidden:
        say(f"\n  Further {what}, which --detail shows: {hidden:,}.", "dim")


def _show_timeline(timeline: Sequence[Checkpoint]) -> None:
    """Neighbours that went alike share a line."""
    runs: list[list[Checkpoint]] = []
    for point in timeline:
        last = runs[-1][-1] if runs else None
        alike = last and (last.correct == last.calls) == (point.correct == point.calls)
        if last and alike and last.kind == point.kind == "mixed_in":
            runs[-1].append(point)
        else:
            runs.append([point])
    for run in runs:
        span = " to ".join(dict.fromkeys(f"{p.after_pairs:,}" for p in (run[0], run[-1])))
        what = "all anchors" if run[0].kind == "full" else "mixed-in anchors"
        correct, calls = sum(p.correct for p in run), sum(p.calls for p in run)
        line = f"  {f'after {span} pairs':<30}{what:<18}{correct:,} of {calls:,} right"
        say(line, "" if correct == calls else "red")


def _show_provisional(view: Quarantine) -> None:
    say()
    if not (provisional := view.provisional):
        paragraph("There is no provisional ranking: too little was judged for one.")
        return
    paragraph(provisional.caution, "bold reverse red")
    show_ranking(provisional.ranking)
    if provisional.before_drift:
        say()
        paragraph("PROVISIONAL, without the pairs in doubt:", "bold reverse red")
        show_ranking(provisional.before_drift)
    paragraph("End of the provisional ranking.", "bold reverse red")


def show_export(transfer: Transfer) -> None:
    paragraph(f"Wrote {transfer.file}: {_contents(transfer)}")
    paragraph("It holds your tasks, outputs and the judge's replies, and no key.", "dim")


def show_import(transfer: Transfer, store: str | None) -> None:
    done = "Imported" if transfer.stored else "The store already has"
    paragraph(f"{done} {_contents(transfer)}")
    if transfer.would_run:
        paragraph("Resuming it or judging it again would:")
        for line in transfer.would_run:
            paragraph(f"  {line}", "yellow")
        refused = "That is refused until you import the file again with --allow-run."
        paragraph("That is allowed." if transfer.may_run else refused)
    command = "review show" if transfer.status == "quarantined" else "show"
    say(f"Next: pairwise {command} {transfer.batch}{store_option(store)}")


def _contents(transfer: Transfer) -> str:
    outputs, calls = count(transfer.outputs, "output"), count(transfer.calls, "call")
    labels = count(transfer.labels, "label")
    return f"batch {transfer.batch} ({transfer.status}), with {outputs}, {calls} and {labels}."
