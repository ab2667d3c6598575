"""Which measured traits hold up, and their figures. docs/methods/traits.md has the method."""

from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl
from scipy.special import bdtr

from pairwise.ranking.intervals import ALPHA
from pairwise.ranking.win_rate import mean_score
from pairwise.records.results.explanations import Frequency, Trait, TraitExample
from pairwise.records.results.rankings import WinRate
from pairwise.traits.pairs import Marked, OutputPair

FEWEST_TO_DIFFER = 6
"""Tasks. With fewer, even all on one side is no evidence at 5%."""
_EXAMPLES, _EXAMPLE_CHARACTERS = 2, 3000


def held_up(measured: Sequence[Marked], names: tuple[str, str], candidate: str) -> list[Trait]:
    """The largest difference first. `names` are in the order of the pairs' outputs.

    Each trait has an exact sign test over tasks. Holm's correction holds the chance of showing
    any trait in which the two do not differ to 5%.
    """
    leads = [(trait, *_leads(trait)) for trait in measured]
    # How many tasks differ says nothing of which way, so leaving these out biases no test.
    tests = [
        (min(2 * float(bdtr(min(first, second), first + second, 0.5)), 1), trait, second > first)
        for trait, first, second in leads
        if first + second >= FEWEST_TO_DIFFER
    ]
    found, adjusted = [], 0.0
    for rank, (chance, trait, side) in enumerate(sorted(tests, key=lambda test: test[0])):
        adjusted = max(adjusted, (len(tests) - rank) * chance)
        if adjusted > ALPHA:
            break
        # With several trials, most tasks may lean one way and most outputs the other.
        if sum(shown[side] - shown[not side] for _, *shown in trait.marks) > 0:
            found.append(_described(trait, int(side), adjusted, names, names.index(candidate)))
    return sorted(found, key=lambda each: -abs(each.candidate.rate - each.opponent.rate))


def _leads(trait: Marked) -> tuple[int, int]:
    """On how many tasks the first candidate shows it more often, and on how many the second."""
    gaps: Counter[str] = Counter()
    for pair, first, second in trait.marks:
        gaps[pair.task.id] += first - second
    return sum(gap > 0 for gap in gaps.values()), sum(gap < 0 for gap in gaps.values())


def _described(trait: Marked, side: int, p_value: float, names: tuple[str, str], own: int) -> Trait:
    rates = [_mean((pair, shown[n]) for pair, *shown in trait.marks) for n in (own, 1 - own)]
    candidate, opponent = (Frequency(rate=r.rate, low=r.low, high=r.high) for r in rates if r)
    alone = [pair for pair, *shown in trait.marks if shown[side] > shown[1 - side]]
    others = [pair for pair, *shown in trait.marks if shown[side] <= shown[1 - side]]
    examples = list({pair.task.id: pair for pair in alone}.values())[:_EXAMPLES]
    return Trait(
        text=trait.text,
        source=trait.source,
        more_in=names[side],
        candidate=candidate,
        opponent=opponent,
        tasks=len({pair.task.id for pair, *_ in trait.marks}),
        p_value=p_value,
        wins_with=_win_rate(alone, side),
        wins_otherwise=_win_rate(others, side),
        examples=tuple(_example(pair, side) for pair in examples),
    )


def _win_rate(pairs: Sequence[OutputPair], side: int) -> WinRate | None:
    return _mean((p, 1 - p.score if side else p.score) for p in pairs if p.score is not None)


def _mean(values: Iterable[tuple[OutputPair, float]]) -> WinRate | None:
    rows = [(pair.task.id, float(value)) for pair, value in values]
    return mean_score(pl.DataFrame(rows, {"task": pl.String, "score": pl.Float64}, orient="row"))


def _example(pair: OutputPair, side: int) -> TraitExample:
    prompt, shows, lacks = pair.texts(_EXAMPLE_CHARACTERS, swapped=bool(side))
    output = pair.outputs[side]
    shows = f"[{output.crash}]" if output.crash else shows
    return TraitExample(
        task=pair.task.id, trial=output.trial, prompt=prompt, shows=shows, lacks=lacks
    )
