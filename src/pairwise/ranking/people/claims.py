"""What a result claims, in words and as comparisons that labels can test."""

from typing import NamedTuple

from scipy.special import expit

from pairwise.ranking.people.verdict import Comparison
from pairwise.ranking.uncertainty import POINTS
from pairwise.records.results.rankings import Ranking


class Claim(NamedTuple):
    text: str
    """It reads on from "that"."""
    comparisons: tuple[Comparison, ...]
    """It holds if all of these do. The closest comes first."""


def lead_claim(names: list[str], ranking: Ranking, rival: str | None = None) -> Claim:
    """That the judge's leader is ahead of all others, or of `rival` alone.

    People see length and formatting, so it is about the ranking without a control.
    """
    table = [line for line in ranking.raw or ranking.ranking if line.group == 1]
    winner = ranking.adaptive and ranking.adaptive.winner
    leader = next((line for line in table if line.candidate == winner), table[0])
    others = [line for line in table if line is not leader]
    rivals = [line for line in others if line.candidate == rival] or others
    comparisons = tuple(
        Comparison(
            names.index(leader.candidate),
            names.index(line.candidate),
            float(expit((leader.rating - line.rating) / POINTS)),
            by_rating=len(table) > 2,
        )
        for line in rivals
    )
    verb = f"beats {rivals[0].candidate}" if len(rivals) == 1 else "leads"
    if len(rivals) > 1 and len(ranking.groups) > 1:
        verb += " its group"
    return Claim(f"{leader.candidate} {verb}", comparisons)
