"""`pairwise review promote`, `promoted`, `edit` and `withdraw`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pairwise.cli.terminal.console import JsonOption, StoreOption, WhoOption, print_json, say

if TYPE_CHECKING:
    from pairwise.records.review.promotions import Promoted, Promotion

CollectionOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A collection of outputs from no batch.")
]
_Target = Annotated[
    Literal["anchor", "golden"], typer.Option("--as", help="Anchors, or rows of a golden set.")
]
_To = Annotated[
    str | None, typer.Option(metavar="FILE", help="Add them to this YAML, JSONL or CSV file.")
]
_Batch = Annotated[str | None, typer.Option(metavar="ID", help="A batch id, or `latest`.")]
_Criterion = Annotated[
    str | None, typer.Option(metavar="NAME", help="Single outputs, under this criterion alone.")
]
_Item = Annotated[str, typer.Argument(help="An item's id, or its anchor's.")]
_Which = Annotated[
    Literal["anchor", "golden"] | None, typer.Option("--as", help="Which, if the item is both.")
]
_REASON = "Why it is right, with A and B as `review item` shows them to you."
_WHY = "Why. It stays on record."


def promote(
    items: Annotated[
        list[str] | None,
        typer.Argument(help="Items' ids. Without any, all that --batch or --collection has."),
    ] = None,
    target: _Target = "anchor",
    to: _To = None,
    batch: _Batch = None,
    collection: CollectionOption = None,
    criterion: _Criterion = None,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help=_REASON, show_default="the labels' notes")
    ] = "",
    critical: Annotated[bool, typer.Option("--critical", help="Never to be missed.")] = False,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn labelled items into anchors or golden rows."""
    from pairwise.api import review

    made = review.promote(
        items or (),
        target=target,
        to=to,
        batch=batch,
        collection=collection,
        criterion=criterion,
        reason=reason,
        critical=critical,
        who=who,
        store=store,
    )
    _finish(made, target, to, as_json)


def promoted(
    target: _Target = "anchor",
    to: _To = None,
    batch: _Batch = None,
    collection: CollectionOption = None,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="From the batches of this judge.")
    ] = None,
    criterion: _Criterion = None,
    history: Annotated[
        bool, typer.Option("--history", help="List every decision, withdrawals included.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the anchors or golden rows that reviewers have kept, or add them to a file."""
    from pairwise.api import review

    found = review.promoted(
        target=target,
        to=to,
        batch=batch,
        collection=collection,
        judge=judge,
        criterion=criterion,
        history=history,
        store=store,
    )
    if history:
        _show_decisions(found, as_json)
    else:
        _finish(found, target, to, as_json)


def edit(
    item: _Item,
    why: Annotated[str, typer.Option(metavar="TEXT", help=_WHY)],
    reason: Annotated[str, typer.Option(metavar="TEXT", help=_REASON)] = "",
    critical: Annotated[
        bool | None, typer.Option("--critical/--not-critical", help="Never to be missed.")
    ] = None,
    target: _Which = None,
    criterion: _Criterion = None,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the reason of an anchor or a golden row, or whether it is critical."""
    from pairwise.api import review

    made = review.edit_promotion(
        item,
        why=why,
        reason=reason,
        critical=critical,
        target=target,
        criterion=criterion,
        who=who,
        store=store,
    )
    _show_decisions(made, as_json)


def withdraw(
    item: _Item,
    why: Annotated[str, typer.Option("--why", "--reason", metavar="TEXT", help=_WHY)],
    target: _Which = None,
    criterion: _Criterion = None,
    who: WhoOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take an anchor or a golden row out of use. The item's labels stay."""
    from pairwise.api import review

    made = review.withdraw_promotion(
        item, why=why, target=target, criterion=criterion, who=who, store=store
    )
    _show_decisions(made, as_json)


def _show_decisions(found: "Promoted", as_json: bool) -> None:
    from pairwise.cli.terminal.layout import paragraph

    if as_json:
        print_json(found)
        return
    for p in found.promotions:
        kind, last = p.change.kind if p.change else "promoted", p.change or p
        name = p.id + f" for {p.criterion}" * bool(p.criterion)
        why = f" Why: {p.change.why}" if p.change else ""
        paragraph(f"{name} was {kind} by {last.who} on {last.at:%Y-%m-%d at %H:%M} UTC.{why}")
        if not p.withdrawn:
            paragraph(f"  Answer: {_answer(p)}. Reason: {p.reason}")
    if not found.promotions:
        say("Nothing has been promoted.")
    for notice in found.notices:
        paragraph(notice, "yellow")


def _answer(promotion: "Promotion") -> str:
    return promotion.label + ", critical" * promotion.critical


def _finish(found: "Promoted", target: str, to: str | None, as_json: bool) -> None:
    from pairwise.cli.terminal.layout import paragraph, show_table
    from pairwise.report.wording import count, short

    if as_json:
        print_json(found)
        return
    noun = "anchor" if target == "anchor" else "golden row"
    for remark in *found.refused, *found.notices:
        paragraph(remark, "yellow")
    if not found.promotions:
        say(f"No {noun}s in use. They are made from labelled items: see `pairwise review label`.")
    elif to:
        had = len(found.promotions) - found.written
        say(
            f"Added {count(found.written, noun)} to {to}." + f" It had {had:,} already." * bool(had)
        )
        if found.written and target == "anchor":
            say("If the judge is approved, new anchors count from its next approval.")
    else:
        show_table(
            {
                "id": p.id if p.id.endswith(p.item) else f"{p.id} (item {p.item})",
                "for": p.criterion or "pairs",
                "labelled by": ", ".join(p.reviewers),
                "answer": _answer(p),
                "reason": short(p.reason),
                "task": short(p.task),
            }
            for p in found.promotions
        )
        option = "" if target == "anchor" else " --as golden"
        say(f"\nAdd them to a file: pairwise review promoted{option} --to FILE")
        say(f"Take one back: pairwise review withdraw ITEM{option} --why TEXT")
