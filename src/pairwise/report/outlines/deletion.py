"""What `delete` and `prune` removed or would remove, and what they keep."""

from collections.abc import Iterator

from pairwise.records.results.deletions import Deletion
from pairwise.records.versions.history import BatchSummary
from pairwise.report.outline import Block, Outline, Paragraph, Row, Section, paragraphs, tables

_MOST_ROWS = 20


def deletion_outline(done: Deletion, *, every: bool = False) -> Outline:
    """Without `every`, a long list of deleted batches shows its two ends."""
    rows = list(map(_row, done.deleted))
    if not every and (more := len(rows) - _MOST_ROWS) > 1:
        rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2] = [{"batch": f"and {more:,} more"}]
    reasons = tables(
        {"batch": each.short_name, "because": "; ".join(reason.text for reason in each.reasons)}
        for each in done.kept
    )
    kept: list[Block] = [*reasons, *paragraphs(_parts_kept(done) if done.deleted else ())]
    return Outline(
        Paragraph(_answer(done)),
        tables(rows),
        [Section("Would keep" if done.dry_run else "Kept", kept)],
        ending=list(_space(done)),
    )


def _answer(done: Deletion) -> str:
    verb = "Would delete" if done.dry_run else "Deleted"
    text = f"{verb} {_batches(len(done.deleted)) if done.deleted else 'nothing'}"
    if done.before is None:
        return f"{text}."
    old = len(done.deleted) + len(done.kept)
    began = f"{old:,} of {_batches(old + done.newer)}" if old else "No batch"
    return f"{text}. {began} began before {done.before.astimezone():%Y-%m-%d %H:%M}."


def _parts_kept(done: Deletion) -> Iterator[str]:
    whose = "the deleted batch" + ("'s" if len(done.deleted) == 1 else "es'")
    if done.verdicts_kept:
        yield f"{done.verdicts_kept:,} of {whose} verdicts, for the batches that reuse them."
    if done.in_history:
        yield f"{whose.capitalize()} scores, for the trend in later reports. --forget drops them."
    yield "Baselines, calibrations, and the tasks and outputs that other batches have too."


def _space(done: Deletion) -> Iterator[Block]:
    before = _size(done.bytes_before)
    if done.bytes_after is None:
        yield Paragraph(f"The store takes {before}.", "quiet")
    elif not done.not_compacted:
        after = _size(done.bytes_after)
        yield Paragraph(
            f"The store takes {after}" + f", where it took {before}" * (after != before) + "."
        )
    else:
        text = (
            f"The store takes {_size(done.bytes_after)}. New batches will use the room freed in it."
        )
        yield Paragraph(f"{text} {done.not_compacted}")


def _row(batch: BatchSummary) -> Row:
    return {
        "batch": batch.short_name,
        "id": batch.batch,
        "status": batch.status,
        "started": f"{batch.created.astimezone():%Y-%m-%d %H:%M}",
    }


def _batches(number: int) -> str:
    return f"{number:,} batch{'es' * (number != 1)}"


def _size(size: int) -> str:
    return f"{size / 1e9:,.2f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
