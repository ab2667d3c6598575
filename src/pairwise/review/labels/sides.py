"""Each reviewer's order of a pair. What a person writes about "A" and "B" holds in that order."""

import hmac
from typing import TypeVar, cast

from pairwise.records.review.queue import Item

L = TypeVar("L", bound=str | None)


def is_swapped(item: Item, reviewer: str) -> bool:
    """Keyed by a secret that stays in the store, so no client can work it out."""
    signed = hmac.digest(item.secret.encode(), reviewer.encode(), "sha256")
    return item.kind == "pair" and signed[0] % 2 == 1


def turned(label: L, swapped: bool) -> L:
    """The same answer with the sides exchanged, if they are."""
    return cast(L, "B" if label == "A" else "A") if swapped and label in ("A", "B") else label
