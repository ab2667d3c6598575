"""A queue item in the terminal: blind, and then revealed."""

from collections.abc import Iterator

from rich import box
from rich.console import Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from pairwise.cli.terminal.console import out, plain, say
from pairwise.cli.terminal.layout import paragraph
from pairwise.records.review.queue import (
    BlindItem,
    HumanLabel,
    Mark,
    PromotionStatus,
    Reveal,
    Said,
    Shown,
)

_LINES, _LINE_CHARS = 40, 1000
_SIDE_BY_SIDE = 140
_DIFF_STYLES = {
    ("diff ", "+++", "---"): "bold",
    ("@@",): "cyan",
    ("+",): "green",
    ("-",): "red",
}


def show_item(item: BlindItem, *, whole: bool) -> bool:
    """Returns whether anything was left out, which `whole` rules out."""
    clipped = False

    def part(lines: list[Text]) -> Text:
        nonlocal clipped
        if not whole:
            short = _clip(lines)
            clipped, lines = clipped or short != lines, short
        return Text("\n").join(lines)

    def framed(title: str, *parts: list[Text]) -> Panel:
        # A frame on every line, so that no output can pass itself off as the other one.
        body = Group(*(part(lines) for lines in parts if lines))
        return Panel(body, title=plain(title, "bold"), title_align="left", box=box.ROUNDED)

    panels = [framed("Task", _lines(item.task))]
    if item.reference:
        panels.append(framed("Reference", _lines(item.reference)))
    titles = ["A", "B"] if item.kind == "pair" else ["Output"]
    sides = [framed(t, *_parts(each)) for t, each in zip(titles, item.outputs, strict=True)]
    for panel in panels:
        out.print(panel, soft_wrap=False)
    if len(sides) == 2 and out.width >= _SIDE_BY_SIDE:
        grid = Table.grid(expand=True)
        for _ in sides:
            grid.add_column(ratio=1)
        grid.add_row(*sides)
        out.print(grid, soft_wrap=False)
    else:
        for panel in sides:
            out.print(panel, soft_wrap=False)
    return clipped


def _lines(text: str, style: str = "") -> list[Text]:
    return [plain(line, style) for line in text.replace("\r\n", "\n").rstrip("\n").split("\n")]


def _parts(output: Shown) -> Iterator[list[Text]]:
    if output.trajectory:
        yield [plain("Trajectory", "bold underline"), *_trajectory(output)]
    if output.text.strip():
        heading = [plain("\nAnswer", "bold underline")] if output.trajectory else []
        yield [*heading, *_lines(output.text)]
    if output.diff.strip():
        lines = _lines(output.diff)
        for line in lines:
            styles = (s for starts, s in _DIFF_STYLES.items() if line.plain.startswith(starts))
            line.stylize(next(styles, ""))
        yield [plain(f"Diff: {output.diff_summary}", "bold underline"), *lines]
    if not (output.trajectory or output.text.strip() or output.diff.strip()):
        yield [plain("(empty)", "dim")]


def _trajectory(output: Shown) -> Iterator[Text]:
    calls = 0
    for event in output.trajectory:
        if isinstance(event, Said):
            first, *rest = _lines(event.text)
            yield plain(f"{event.role}: ", "bold") + first
            yield from (plain("  ") + line for line in rest if line.plain)
            continue
        calls += 1
        marks = " [malformed]" * event.malformed + " [failed]" * event.failed
        call = plain(f"call {calls}: {event.tool}", "cyan") + plain(f"({event.arguments})")
        yield call + plain(marks, "red")
        first, *rest = _lines("(no result)" if event.result is None else event.result, "dim")
        yield plain("  -> ", "dim") + first
        yield from (plain("     ") + line for line in rest)


def _clip(lines: list[Text]) -> list[Text]:
    if (excess := len(lines) - _LINES) > 1:
        gap = plain(f"[{excess:,} lines left out]", "yellow")
        lines = [*lines[: _LINES // 2], gap, *lines[-_LINES // 2 :]]
    cut = plain(" [cut]", "yellow")
    return [line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS] + cut for line in lines]


def show_reveal(reveal: Reveal, reviewer: str, *, names: bool) -> None:
    """Without `names`, a reviewer does not learn each candidate's style for the items to come."""
    current = reveal.current
    own = current.pop(reviewer)
    judged = reveal.judge_winner or _grades(reveal.judge_grades)
    same = (own.winner, own.grades) == (reveal.judge_winner, reveal.judge_grades)
    verdict = f" The judge: {judged}." if judged else ""
    paragraph(
        f"You: {_answer(own)}.{verdict}", "bold green" if same or not judged else "bold yellow"
    )
    for reply in reveal.replies:
        case = reply.criterion or f"{'B' if reply.mirrored else 'A'} shown first"
        turned = " (its A is your B)" * reply.mirrored
        head = f"  {reply.judge}, {case}: {reply.label} at {reply.confidence:.0%}{turned}."
        paragraph(f"{head} {' '.join(reply.reasons)}")
    for side, findings in zip("AB", reveal.findings, strict=False):
        which = side if reveal.kind == "pair" else "It"
        for finding in findings:
            if finding.status == "fail":
                paragraph(f"{which} failed the verifier {finding.verifier}. {finding.evidence}")
    if reveal.verifier_winner:
        say(f"Verifiers decided this pair ({reveal.verifier_winner}), and no label changes that.")
    if own.note:
        paragraph(f"Your note: {own.note}")
    for other in current.values():
        paragraph(f"{other.reviewer}: {_answer(other)}. {_written(other.note, other.mirrored)}")
    for old in reveal.replaced:
        note = _written(old.note, old.mirrored)
        paragraph(f"{old.reviewer}, before a correction: {_answer(old)}. {note}", "dim")
    for promotion in reveal.promotions:
        _show_promotion(promotion)
    if reveal.why:
        paragraph(f"Why it was queued: {'; '.join(reveal.why)}.", "dim")
    if names and reveal.candidates:
        sides = zip("AB" if reveal.kind == "pair" else ["It"], reveal.candidates, strict=True)
        whose = ", ".join(f"{side} is by {name}" for side, name in sides)
        paragraph(f"Task {reveal.task_id}: {whose}.", "dim")


def _show_promotion(promotion: PromotionStatus) -> None:
    paragraph(promotion.summary, "bold yellow" if promotion.state == "suspended" else "")
    if promotion.state != "withdrawn":
        paragraph(f"  Reason: {_written(promotion.reason, promotion.mirrored)}")
    for each in promotion.decisions if len(promotion.decisions) > 1 else ():
        why = _written(each.why, each.mirrored)
        paragraph(f"  {each.at:%Y-%m-%d %H:%M} UTC, {each.kind} by {each.who}: {why}", "dim")


def _written(text: str, mirrored: bool) -> str:
    return f"(Sides swapped: their A is your B.) {text}" if text and mirrored else text


def _answer(label: HumanLabel) -> str:
    return label.winner or _grades(label.grades)


def _grades(grades: dict[str, Mark]) -> str:
    return ", ".join(f"{name} {mark}" for name, mark in grades.items())
