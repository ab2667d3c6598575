"""A tournament's batches over time."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from pairwise.records.judging.checks import CheckStatus
from pairwise.records.results.history import Change, History, PastBatch, Score
from pairwise.records.versions.history import PUBLISHED
from pairwise.report.outline import Block, Cell, Outline, Paragraph, Row, Tone, table_of
from pairwise.report.wording import listed, span

_MOST_SCORES = 4
"""Of one batch."""
_GATES: dict[str | None, Cell] = {
    "pass": Cell("pass", tone="good"),
    "fail": Cell("fail", tone="bad"),
    "inconclusive": Cell("unsure", tone="warn"),
    "blocked": Cell("blocked", tone="bad"),
    None: Cell(""),
}
_CHECKS: dict[CheckStatus, Cell] = {
    "passed": Cell("passed", tone="good"),
    "failed": Cell("failed", tone="bad"),
    "waived": Cell("waived", tone="warn"),
    "not_tested": Cell("not run", tone="warn"),
}
_CHANGES: dict[Change, str] = {
    "judge": "the judge",
    "tasks": "the tasks",
    "reference": "the candidate that they are against, or its outputs",
    "control": "`control`",
}


def history_outline(history: History, most: int | None = None, options: str = "") -> Outline:
    """The newest `most` batches. `options` end the command that it suggests."""
    shown = history.model_copy(update={"batches": history.batches[-(most or 0) :]})
    answer, *beside = _latest(history, options)
    left_out = len(history.batches) - len(shown.batches)
    ending = [Paragraph(f"--detail adds {left_out:,} earlier ones.", "quiet")] * bool(left_out)
    return Outline(answer, [*beside, *over_time(shown)], ending=ending, title=history.name)


def _latest(history: History, options: str) -> Iterator[Paragraph]:
    """The newest score, and the one before it."""
    batches = history.batches
    scored = [batch for batch in batches if batch.scores]
    if not batches[-1].scores:
        newest = batches[-1]
        yield Paragraph(f"{newest.short_name} has no score: it is {_why_none(newest)}.", "warn")
    if not scored:
        return
    now, best = scored[-1], scored[-1].scores[0]
    yield Paragraph(f"In {now.short_name}, {best.candidate} {_stands(now, best)}.")
    if best.worse_on:
        yield Paragraph(f"It is worse than the incumbent on {listed(best.worse_on)}.", "warn")
    if len(scored) == 1:
        return
    then = scored[-2]
    old = next((s for s in then.scores if s.candidate == best.candidate), then.scores[0])
    if then.segment != now.segment:
        between = batches[batches.index(then) + 1 : batches.index(now) + 1]
        changes = dict.fromkeys(_CHANGES[each] for batch in between for each in batch.changes)
        text = f"That does not compare with {then.short_name}. Changed since: {'; '.join(changes)}."
        yield Paragraph(text, "warn")
        return
    yield Paragraph(
        f"In {then.short_name}, {old.candidate} {_stands(then, old)}.{_trend(old, best)}"
    )
    if {then.batch, now.batch} & set(history.deleted):
        return
    names = " ".join(shlex.quote(batch.short_name) for batch in (then, now))
    yield Paragraph("Test the change task by task:", command=f"pairwise compare {names}{options}")


def _stands(batch: PastBatch, score: Score) -> str:
    cell = _score(batch, score)
    bounds = f" (95% interval {cell.note})" * bool(cell.note)
    if batch.measure == "rating":
        return f"was rated {cell.text}{bounds}, with {batch.against} at 1000"
    return f"had a win rate of {cell.text}{bounds} against {batch.against}"


def _trend(old: Score, new: Score) -> str:
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return ""
    if new.low > old.high or new.high < old.low:
        return f" The newer is clearly {'higher' if new.value > old.value else 'lower'}."
    return " The intervals overlap."


def over_time(history: History) -> Iterator[Block]:
    batches = history.batches
    names = {score.candidate for batch in batches for score in batch.scores}
    date = "%b %d" if batches[0].created.year == batches[-1].created.year else "%Y-%m-%d"
    named, gone = len(names) > 1, set(history.deleted)
    rows = [row for batch in batches for row in _rows(batch, named, date, batch.batch in gone)]
    yield replace(table_of(rows), chart=("history", history))
    kinds = dict.fromkeys((batch.measure, batch.against) for batch in batches)
    scales = (
        f"ratings with {against} at 1000" if measure == "rating" else f"win rates against {against}"
        for measure, against in kinds
    )
    whose = f"{min(names)}'s " if len(names) == 1 else ""
    note = f"Scores are {whose}{', then '.join(scales)}, with 95% intervals. "
    note += "The judge's column is the result of its checks."
    if any(batch.changes for batch in batches):
        note += " Where something changed, scores do not compare with those above."
    if any(len(batch.scores) > _MOST_SCORES for batch in batches):
        note += f" Each batch shows its best {_MOST_SCORES}; --json has all."
    yield Paragraph(note, "quiet")


def _rows(batch: PastBatch, named: bool, date: str, deleted: bool) -> Iterator[Row]:
    """The notes share a column, which a terminal can fold. `named`: the candidates differ."""
    commit, dirty, _ = (batch.commit or "").partition("-dirty")
    changed = f"{' and '.join(batch.changes)} changed" * bool(batch.changes)
    early = f"stopped after {batch.stopped_after:,} tasks" if batch.stopped_after else ""
    notes = [changed, early, batch.label or "", commit[:7] + dirty, "deleted" * deleted]
    head: Row = {"batch": batch.short_name, "date": f"{batch.created:{date}}"}
    tail: Row = {"gate": _GATES[batch.gate], "judge": _CHECKS[batch.judge_checks]}
    for score in batch.scores[:_MOST_SCORES] or [None]:
        worse = f"worse on {listed(score.worse_on, 2)}" if score and score.worse_on else ""
        tone: Tone = "warn" if worse or changed in filter(None, notes) else ""
        yield {
            **head,
            "candidate": score.candidate if score and named else "",
            ">score": _score(batch, score) if score else Cell(_why_none(batch), tone="quiet"),
            **tail,
            "notes": Cell("; ".join(filter(None, [*notes, worse])), tone=tone),
        }
        head, tail, notes = dict.fromkeys(head, ""), dict.fromkeys(tail, ""), []


def _score(batch: PastBatch, score: Score) -> Cell:
    if batch.measure == "win_rate":
        return Cell(f"{score.value:.0%}", "" if score.low is None else span(score.low, score.high))
    bounds = "" if score.low is None else f"{score.low:.0f} to {score.high:.0f}"
    return Cell(f"{score.value:.0f}", bounds)


def _why_none(batch: PastBatch) -> str:
    if batch.status not in PUBLISHED:
        return batch.status
    if batch.people == "refuted":
        return "refuted"
    return "uninformative" if batch.uninformative else f"not linked to {batch.against}"
