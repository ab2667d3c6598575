"""A tournament's batches over time, and two of them compared task by task."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from pairwise.api import results
from pairwise.api.compare import compare
from pairwise.api.history import history
from pairwise.api.stores import StoreRef
from pairwise.errors import NotFoundError
from pairwise.records.versions.history import PUBLISHED
from pairwise.report.outline import Block, Detail, Outline, Paragraph, Table
from pairwise.report.outlines.comparison import comparison_outline
from pairwise.report.outlines.history import history_outline
from pairwise.server.access import OpenStore, Reader, find_batch
from pairwise.server.pages import links
from pairwise.server.pages.rendering import PAGE_SIZE, render

router = APIRouter()


@router.get("/tournament")
def tournament_page(
    _: Reader,
    request: Request,
    store: OpenStore,
    name: str = "",
    batch: str = "",
    before: str = "",
    after: str = "",
    last: Annotated[int, Query(ge=1, le=10_000)] = PAGE_SIZE,
) -> Response:
    """The tournament is that of `batch`, whose tabs stay in view, or else the one with `name`."""
    head = (
        None
        if name and not batch
        else results.state(find_batch(store, batch or "latest"), store=store)
    )
    name = results.settings(head.batch, store=store).name if head else name
    try:
        past = history(name, last=last, store=store)
    except NotFoundError:  # Its message names the store, which is not a caller's business.
        raise HTTPException(404, f'There is no tournament "{name}".') from None
    ids = {each.short_name: each.batch for each in past.batches if each.batch not in past.deleted}
    outline = history_outline(past)
    # The form below stands for the command that compares two batches.
    beside = [b for b in outline.beside if not (isinstance(b, Paragraph) and b.command)]
    beside = _linked(beside, "batch", lambda text: links.batch(ids[text]) if text in ids else "")
    ranked = [each for each in past.batches if each.status in PUBLISHED]
    ranked = [each for each in ranked if each.batch not in past.deleted]
    newest = [each.batch for each in ranked[-2:]]
    return render(
        request,
        "tournament.html",
        name=name,
        head=head,
        last=last,
        outline=replace(outline, beside=beside),
        older=len(past.batches) == last
        and links.page("/tournament", name=name, batch=batch, last=2 * last),
        ranked=ranked[::-1],
        chosen=(before, after) if before and after else newest,
        comparison=_comparison(store, before, after) if before and after else None,
    )


def _comparison(store: StoreRef, before: str, after: str) -> Outline:
    before, after = find_batch(store, before), find_batch(store, after)
    if before == after:
        return Outline(Paragraph("Choose two different batches.", "warn"))
    for batch in before, after:
        if not (state := results.state(batch, store=store)).ranked:
            return Outline(Paragraph(f"{batch} is {state.status}, so it has no ranking.", "warn"))
    outline = comparison_outline(compare(before, after, store=store))

    def pairs_of(task: str) -> str:
        return links.batch(after, "pairs", task=task)

    sections = [replace(s, blocks=_linked(s.blocks, "task", pairs_of)) for s in outline.sections]
    return replace(outline, sections=sections)


def _linked(blocks: Sequence[Block], header: str, address: Callable[[str], str]) -> list[Block]:
    """With a link on each cell under `header`."""

    def linked(block: Block) -> Block:
        if isinstance(block, Detail):
            return replace(block, blocks=_linked(block.blocks, header, address))
        if not isinstance(block, Table):
            return block
        rows = tuple(
            tuple(
                replace(cell, link=address(cell.text)) if over == header and cell.text else cell
                for over, cell in zip(block.headers, row, strict=True)
            )
            for row in block.rows
        )
        return replace(block, rows=rows)

    return [linked(block) for block in blocks]
