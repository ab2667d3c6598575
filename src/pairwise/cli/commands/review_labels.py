"""`pairwise review`: the queue and its labels."""

from typing import Annotated, Any, Literal

import typer

from pairwise.cli.commands import review_promote
from pairwise.cli.commands.review_promote import CollectionOption
from pairwise.cli.terminal.console import JsonOption, StoreOption, print_json, say
from pairwise.errors import InputError

commands = typer.Typer()

_Batch = Annotated[
    str | None, typer.Argument(help="A batch id, or `latest`.", show_default="the whole queue")
]
ReviewerOption = Annotated[
    str | None,
    typer.Option("--by", metavar="NAME", help="The reviewer.", show_default="your login name"),
]
CriteriaOption = Annotated[
    list[str] | None,
    typer.Option(
        "--criterion",
        metavar="NAME[=RUBRIC]",
        help="What to grade each output on. Repeat it for several.",
        show_default="acceptable",
    ),
]


def parse_criteria(given: list[str] | None) -> dict[str, str]:
    return {name.strip(): rest.strip() for name, _, rest in (c.partition("=") for c in given or ())}


@commands.command()
def queue(
    batch: _Batch = None,
    collection: CollectionOption = None,
    only: Annotated[
        Literal["all", "waiting", "unlabelled", "labelled"],
        typer.Option(help="`waiting`: without your label. `unlabelled`: without anyone's."),
    ] = "all",
    after: Annotated[
        str | None, typer.Option(metavar="ITEM", help="Start after this item.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="Items to list.")] = 50,
    who: ReviewerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what is in the queue."""
    from pairwise.api import review
    from pairwise.cli.terminal.layout import paragraph, show_table

    page = review.review_queue(
        batch, collection=collection, who=who, only=only, after=after, limit=limit, store=store
    )
    if as_json:
        print_json(page)
        return
    for notice in page.notices:
        paragraph(notice, "yellow")
    if not page.items:
        say("No items." + " `pairwise audit BATCH` routes pairs to the queue." * (not page.notices))
    else:
        show_table(
            {
                "item": line.id,
                "kind": line.kind,
                "from": "" if batch or collection else line.batch or line.collection or "",
                ">labels": str(line.reviewers),
                "yours": "yes" if line.mine else "",
                "task": line.excerpt,
            }
            for line in page.items
        )
        if page.next:
            say(f"There are more: add --after {page.next}")


@commands.command()
def item(
    item: Annotated[str, typer.Argument(help="An item's id.")],
    who: ReviewerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show an item in full: blind, and with the judge's verdict once you have labelled it."""
    from pairwise.api import review
    from pairwise.api.stores import kept_open
    from pairwise.cli.terminal.queue_item import show_item, show_reveal

    with kept_open(store) as opened:
        name = review.reviewer(who)
        blind = review.review_item(item, who=name, store=opened)
        reveal = review.reveal(item, who=name, store=opened) if blind.mine else None
    if as_json:
        print_json({**dict(blind), "reveal": reveal})
        return
    show_item(blind, whole=True)
    for criterion, rubric in blind.criteria.items():
        say(f"{criterion}: {rubric}")
    if reveal:
        show_reveal(reveal, name, names=True)


@commands.command()
def label(
    batch: _Batch = None,
    collection: CollectionOption = None,
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Leave out what others have labelled.")
    ] = False,
    item: Annotated[str | None, typer.Option(metavar="ID", help="Label this item alone.")] = None,
    winner: Annotated[
        Literal["A", "B", "tie"] | None,
        typer.Option(case_sensitive=False, help="Answer for a pair, as `review item` shows it."),
    ] = None,
    grade: Annotated[
        list[str] | None,
        typer.Option(metavar="CRITERION=pass|fail", help="Answer for an output. Repeat it."),
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, with an answer.")] = "",
    clear_note: Annotated[
        bool, typer.Option("--clear-note", help="With a correction: do not keep your note.")
    ] = False,
    who: ReviewerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Label the queue by keyboard, or one --item with --winner or --grade."""
    from pairwise.api import review
    from pairwise.api.stores import kept_open
    from pairwise.cli.terminal.label_loop import LabelLoop
    from pairwise.cli.terminal.queue_item import show_reveal

    name = review.reviewer(who)
    if not (winner or grade or note or clear_note or as_json):
        with kept_open(store) as opened:
            loop = LabelLoop(opened, review.queue_scope(batch, collection, store=opened), name)
            loop.run("unlabelled" if unlabelled else "waiting", item)
        return
    if not item:
        raise InputError(
            "An answer needs --item, with --winner or --grade.\n"
            "`pairwise review queue` lists the items."
        )
    parts = (each.rpartition("=") for each in grade or ())
    grades: dict[str, Any] = {key.strip(): mark.strip().lower() for key, _, mark in parts}
    reveal = review.label(
        item, winner=winner, grades=grades, note=note, clear_note=clear_note, who=name, store=store
    )
    if as_json:
        print_json(reveal)
    else:
        show_reveal(reveal, name, names=False)


@commands.command()
def agreement(
    batch: Annotated[str | None, typer.Argument(help="A batch id.", show_default="latest")] = None,
    collection: CollectionOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how far labels agree with the judge and with each other, and the revised ranking."""
    from pairwise.api import review
    from pairwise.cli.terminal.layout import show
    from pairwise.report.outlines.labels import labels_outline

    batch = batch or (None if collection else "latest")  # Batches' slices do not pool.
    summary = review.label_summary(batch, collection=collection, store=store)
    revised = review.revised_ranking(batch, store=store) if batch else None
    if as_json:
        print_json({**dict(summary), "revised": revised})
    else:
        show(labels_outline(summary, revised))


@commands.command()
def add(
    file: Annotated[str, typer.Argument(help="A table with `task` and `output`, and maybe `id`.")],
    collection: Annotated[str, typer.Option(metavar="NAME", help="Where to keep them.")],
    criterion: CriteriaOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Queue single outputs that belong to no batch."""
    from pairwise.api import review
    from pairwise.report.wording import count

    added = review.queue_outputs(file, collection, criteria=parse_criteria(criterion), store=store)
    if as_json:
        print_json({"collection": collection, "newly_queued": added})
    else:
        say(f"Queued {count(added, 'new output')} in {collection}.")


commands.command()(review_promote.promote)
commands.command()(review_promote.promoted)
commands.command()(review_promote.edit)
commands.command()(review_promote.withdraw)
