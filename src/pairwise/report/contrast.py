"""What changed between two batches, and how their ratings moved."""

from collections.abc import Iterator
from statistics import fmean

from pairwise.records.results.batch import Result
from pairwise.records.results.comparisons import (
    Changes,
    Contrast,
    ContrastedBatch,
    ContrastedCandidate,
)


def contrast(first: Result, second: Result, old: list[str], new: list[str]) -> Contrast:
    """`old` and `new` are the names of their candidates."""
    results = first, second
    prints = [{c.name: c.fingerprint for c in r.candidates if c.outputs} for r in results]
    changes = Changes(
        judge=_judge_changed(first, second),
        outputs=tuple(name for name, now in prints[1].items() if prints[0].get(name, now) != now),
        added=tuple(name for name in new if name not in old),
        removed=tuple(name for name in old if name not in new),
        tasks=first.task_set != second.task_set,
        anchors=first.anchor_set != second.anchor_set,
    )
    sides = [ContrastedBatch(batch=r.batch, status=r.status, judges=r.judges) for r in results]
    return Contrast(
        summary=_summary(changes),
        confounded=changes.judge and changes.candidates,
        before=sides[0],
        after=sides[1],
        changes=changes,
        ratings=tuple(_ratings(first, second)),
        warnings=tuple(_warnings(first, second, changes)),
    )


def _judge_changed(first: Result, second: Result) -> bool:
    old, new = ({j.version: set(j.reported_models) for j in r.judges} for r in (first, second))
    return old.keys() != new.keys() or any(old[v] and new[v] and old[v] != new[v] for v in old)


def _summary(changes: Changes) -> str:
    if changes.judge and changes.candidates:
        return (
            "Confounded: the judge and the candidates both changed, so no shift can be put down "
            "to either. `pairwise judge overlap` measures the judge's part."
        )
    if changes.judge:
        return "The judge changed, and the candidates did not."
    if changes.candidates:
        return "The candidates changed, and the judge did not."
    return "Neither the judge nor the candidates changed."


def _ratings(first: Result, second: Result) -> Iterator[ContrastedCandidate]:
    old, new = ({row.candidate: row for row in r.ranking or ()} for r in (first, second))
    # A rating is relative to its field, so a newcomer would move all the others.
    moves = {
        name: new[name].rating - old[name].rating
        for name in old.keys() & new.keys()
        if old[name].group == new[name].group == 1
    }
    origin = moves.get(_shared_reference(first, second) or "", fmean(moves.values() or [0]))
    for name in new | old:
        shift = moves[name] - origin if name in moves and len(moves) > 1 else None
        yield ContrastedCandidate(
            candidate=name,
            before=old.get(name),
            after=new.get(name),
            shift=shift and round(shift, 6),
        )


def _shared_reference(first: Result, second: Result) -> str | None:
    old, new = (r.rankings.overall.reference if r.rankings else None for r in (first, second))
    return old if old == new else None


def _warnings(first: Result, second: Result, changes: Changes) -> Iterator[str]:
    if first.batch == second.batch:
        yield "Both are the same batch."
    for result in first, second:
        yield from (f"{result.batch}: {notice}" for notice in result.notices)
        if not result.ranking:
            yield f"Batch {result.batch} is {result.status}, so it has no ranking."
        if not (result.candidates and all(each.outputs for each in result.candidates)):
            yield f"Batch {result.batch} lacks candidates' outputs, so those may have changed too."
    if changes.tasks:
        yield "The tasks differ, which alone changes every output and can move every rating."
    if first.rankings and second.rankings:
        if first.rankings.overall.control != second.rankings.overall.control:
            yield "The two rankings differ in `control`, which alone can move ratings."
        if first.rankings.overall.reference != second.rankings.overall.reference:
            yield "The two differ in `reference`, so read the shifts, and not the ratings."
        if (changes.added or changes.removed) and not _shared_reference(first, second):
            yield "The fields differ, so shifts are against the mean of the candidates in both."
