"""A scale and a tally as the two tables of a ranking."""

from dataclasses import fields

import numpy as np
import polars as pl

from pairwise.ranking.intervals import ALPHA, Floats, Ints, optional
from pairwise.ranking.tally import Tally
from pairwise.ranking.uncertainty import POINTS, Scale
from pairwise.records.results.rankings import HeadToHead, Standing


def standings(names: list[str], scale: Scale, pairs: Tally) -> tuple[Standing, ...]:
    """One line per candidate, best first."""

    def total(as_first: Floats, as_second: Floats) -> Ints:
        sums = np.bincount(pairs.first, as_first, len(names))
        return (sums + np.bincount(pairs.second, as_second, len(names))).astype(np.intp)

    wins, losses = total(pairs.wins, pairs.losses), total(pairs.losses, pairs.wins)
    ties = total(pairs.outcomes, pairs.outcomes) - wins - losses
    same_group = scale.group[:, None] == scale.group
    # Bonferroni over every gap: if all of them hold, so does every range of ranks.
    gaps = np.count_nonzero(np.triu(same_group, 1))
    surely_above = scale.gaps.value > scale.gaps.margin(ALPHA / gaps)
    above = (scale.gaps.value > 0) & same_group
    ratings, margins = 1000 + POINTS * scale.strengths, POINTS * scale.margins
    order = scale.order()
    numbers = {label: n for n, label in enumerate(dict.fromkeys(scale.group[order]), start=1)}
    return tuple(
        Standing(
            candidate=names[i],
            rank=1 + int(above[:, i].sum()),
            rating=round(ratings[i], 4),
            low=optional(ratings[i] - margins[i], 4),
            high=optional(ratings[i] + margins[i], 4),
            best_rank=1 + int(surely_above[:, i].sum()),
            worst_rank=int(same_group[i].sum() - surely_above[i].sum()),
            wins=int(wins[i]),
            ties=int(ties[i]),
            losses=int(losses[i]),
            tasks=int(scale.tasks[i]),
            group=numbers[scale.group[i]],
        )
        for i in order
    )


def head_to_head(names: list[str], scale: Scale, pairs: Tally) -> tuple[HeadToHead, ...]:
    """One line per two candidates that met, in the order of the ranking."""
    place = np.argsort(scale.order())
    flip = place[pairs.first] > place[pairs.second]
    higher = np.where(flip, pairs.second, pairs.first)
    lower = np.where(flip, pairs.first, pairs.second)
    rate, low, high = pairs.win_rates()
    table = pl.DataFrame(
        {
            "candidate": pl.Series(names).gather(higher),
            "opponent": pl.Series(names).gather(lower),
            "rate": np.where(flip, 1 - rate, rate).round(6),
            "low": np.where(flip, 1 - high, low).round(6),
            "high": np.where(flip, 1 - low, high).round(6),
            "wins": np.where(flip, pairs.losses, pairs.wins).astype(int),
            "ties": (pairs.outcomes - pairs.wins - pairs.losses).astype(int),
            "losses": np.where(flip, pairs.wins, pairs.losses).astype(int),
            "tasks": pairs.tasks.astype(int),
        },
        nan_to_null=True,
    )
    table = table[np.lexsort((place[lower], place[higher]))]
    return tuple(map(HeadToHead, *(table[field.name].to_list() for field in fields(HeadToHead))))
