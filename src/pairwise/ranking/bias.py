"""What the judge prefers apart from merit: length and formatting."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pairwise.ranking.fit import Fit, fit_controlled
from pairwise.ranking.intervals import optional
from pairwise.ranking.outcomes import Outcomes
from pairwise.ranking.tally import Tally
from pairwise.ranking.uncertainty import Scale, measure
from pairwise.records.results.rankings import Bias
from pairwise.records.settings.tournament import Control


@dataclass(frozen=True)
class Controlled:
    """A scale with some features held equal, and what each of them was worth."""

    scale: Scale
    biases: dict[str, Bias]


def hold_equal(outcomes: Outcomes, pairs: Tally, raw: Fit) -> dict[Control, Controlled]:
    """A scale for each control whose features differ within at least one pair."""
    # The root mean square, unlike the standard deviation, ignores which side is called left.
    typical = {
        feature: float(np.sqrt(np.nanmean(difference**2)))
        for feature, difference in outcomes.differences.items()
        if np.nan_to_num(difference).any()
    }
    scales: dict[Control, Controlled] = {}
    if "length" in typical:
        scales["length"] = _control(outcomes, pairs, raw, {"length": typical["length"]})
    if typical.keys() - {"length"}:
        scales["style"] = _control(outcomes, pairs, raw, typical)
    elif "length" in scales:
        scales["style"] = scales["length"]
    return scales


def measured_biases(scales: dict[Control, Controlled]) -> tuple[Bias, ...]:
    """Length on its own, and each kind of formatting with length held equal."""
    style, length = (scales[c].biases if c in scales else {} for c in ("style", "length"))
    return tuple((style | length).values())


def _control(outcomes: Outcomes, pairs: Tally, raw: Fit, typical: dict[str, float]) -> Controlled:
    # tanh stops a few huge outputs from setting the effect for all the rest.
    covariates = np.column_stack(
        [np.tanh(np.nan_to_num(outcomes.differences[f]) / size) for f, size in typical.items()]
    )
    scale = measure(outcomes, fit_controlled(outcomes, pairs, covariates, raw), covariates)
    effect, margin = scale.effects.value, scale.effects.margin()
    rate, low, high = expit(np.tanh(1) * np.array([effect, effect - margin, effect + margin]))
    biases = {
        feature: Bias(
            feature=feature,
            difference=round(size, 2),
            rate=round(rate[i], 6),
            low=optional(low[i]),
            high=optional(high[i]),
        )
        for i, (feature, size) in enumerate(typical.items())
    }
    return Controlled(scale, biases)
