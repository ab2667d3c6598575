"""A label is on two outputs, so it serves wherever the same two meet on the same task."""

from collections import defaultdict
from collections.abc import Iterable

from pairwise.records.review.queue import HumanLabel, LabelledItem
from pairwise.review.labels.sides import turned
from pairwise.store.store import Store


def reuse_labels(store: Store, pairs: Iterable[LabelledItem]) -> int:
    """Give those without a label the labels that their outputs have elsewhere, and count them."""
    wanted = defaultdict(list)
    for each in pairs:
        if not each.labels:
            wanted[each.item.excerpt].append((each.item, store.queue.case(each.item.id)))
    copies: dict[tuple[str, str], list[HumanLabel]] = {}
    for source in store.queue.labelled_pairs_on(wanted) if wanted else ():
        old = store.queue.case(source.item.id)
        for item, new in wanted[source.item.excerpt]:
            same_task = (old.task, old.reference) == (new.task, new.reference)
            if not (same_task and old.outputs in (new.outputs, new.outputs[::-1])):
                continue
            swapped = old.outputs != new.outputs
            # A note speaks of A and B as its author saw them, which differs from item to item.
            fields = {"item": item.id, "note": "", "reused_from": source.item.id}
            for reviewer in source.current:
                own = (
                    label.model_copy(update=fields | {"winner": turned(label.winner, swapped)})
                    for label in source.labels
                    if label.reviewer == reviewer
                )
                copies.setdefault((item.id, reviewer), list(own))
    store.queue.add_labels([label for labels in copies.values() for label in labels])
    return len({item for item, _ in copies})
