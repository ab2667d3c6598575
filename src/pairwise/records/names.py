"""What to say of a name that is not among those known."""

import difflib
from collections.abc import Collection

_MOST_LISTED = 20


def closest(word: str, choices: Collection[str], cutoff: float = 0.7) -> str | None:
    """What a mistyped word probably meant."""
    folded = {choice.casefold(): choice for choice in choices}
    found = difflib.get_close_matches(word.casefold()[:100], folded, n=1, cutoff=cutoff)
    return folded[found[0]] if found else None


def choices_for(name: str, known: Collection[str]) -> str:
    """Such as `one of billing, refunds; the nearest is "billing"`."""
    listed = ", ".join(list(known)[:_MOST_LISTED]) + ", ..." * (len(known) > _MOST_LISTED)
    nearest = closest(name, known, cutoff=0.5)
    return f'one of {listed}; the nearest is "{nearest}"' if nearest else f"one of {listed}"
