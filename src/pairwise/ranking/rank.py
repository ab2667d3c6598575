"""From outcomes to a ranking."""

from collections.abc import Callable
from itertools import groupby

import polars as pl

from pairwise.ranking.bias import hold_equal, measured_biases
from pairwise.ranking.caveats import find_caveats, groups_caveat, reference_caveats
from pairwise.ranking.fit import fit_strengths
from pairwise.ranking.intervals import PRIOR_TIES
from pairwise.ranking.leader import adaptive_lead, describe_lead, find_leader
from pairwise.ranking.outcomes import encode
from pairwise.ranking.people.claims import lead_claim
from pairwise.ranking.people.conclusion import conclude, following
from pairwise.ranking.people.sample import Sample
from pairwise.ranking.ratings import head_to_head, standings
from pairwise.ranking.tally import tally
from pairwise.ranking.uncertainty import measure
from pairwise.records.results.rankings import AdaptiveResult, Caveat, Ranking
from pairwise.records.settings.tournament import Control

PRIOR = f"{PRIOR_TIES:g} of a tie per candidate, shared among its opponents"
HELD_EQUAL = {"length": "length", "style": "length and formatting"}


def rank_outcomes(
    frame: pl.DataFrame,
    *,
    control: Control | None = None,
    adaptive: AdaptiveResult | None = None,
    reference: str | None = None,
    risk_share: float = 1,
) -> Ranking:
    """Rank the candidates in `frame`, which has one row per outcome.

    Its columns are `left`, `right` and `score` (0 to 1, for `left`). `task` is optional, and so is
    each of `text_features` with the prefixes `left_` and `right_`; a null there counts as no
    difference. If an adaptive schedule chose the pairs, pass its result: it decides the leader.
    `human` is people's score for `left` on a random sample of the rows, and null on the others.
    `reference` is the candidate whose rating is 1000. `risk_share` is that of the look at which a
    batch stopped.
    """
    if frame.is_empty():
        summary = "There are no outcomes to rank."
        return Ranking(summary=summary, ranking=(), leader=None, outcomes=0, tasks=0, prior=PRIOR)

    names, outcomes = encode(frame, risk_share)
    pairs = tally(outcomes)
    fit = fit_strengths(pairs, len(names))
    raw = measure(outcomes, fit)
    controlled = hold_equal(outcomes, pairs, fit)
    scale = controlled[control].scale if control in controlled else raw

    table = standings(names, scale.relative_to(names, reference), pairs)
    duels = head_to_head(names, scale, pairs)
    groups = tuple(
        tuple(standing.candidate for standing in members)
        for _, members in groupby(table, key=lambda standing: standing.group)
    )
    caveats = find_caveats(names, raw, pairs)
    if len(groups) > 1:
        caveats.insert(0, groups_caveat(groups))
    caveats += reference_caveats(reference, groups)
    if control and control not in controlled:
        text = f"No pair is known to differ in {HELD_EQUAL[control]}: the control changes nothing."
        caveats.append(Caveat(kind="control", text=text))

    if adaptive is not None:
        leader, summary = adaptive_lead(adaptive, [standing.candidate for standing in table])
        caveats.append(_adaptive_caveat(adaptive, table[0].candidate, control))
    elif len(groups) > 1:
        leader = None
        summary = f"No overall leader: the candidates form {len(groups)} groups that never met."
    else:
        leader = find_leader(names, scale)
        duel = duels[0] if len(names) == 2 and scale is raw else None
        summary = describe_lead(names, scale, leader, duel, by_task="task" in frame.columns)
        if control in controlled:
            summary = f"With {HELD_EQUAL[control]} held equal: {summary}"

    ranking = Ranking(
        summary=summary,
        ranking=table,
        leader=leader,
        control=control,
        reference=reference if reference in names else None,
        raw=standings(names, raw.relative_to(names, reference), pairs) if control else None,
        head_to_head=duels,
        groups=groups,
        biases=measured_biases(controlled),
        warnings=tuple(caveats),
        adaptive=adaptive,
        outcomes=len(outcomes),
        tasks=outcomes.tasks,
        task_column="task" if "task" in frame.columns else None,
        prior=PRIOR,
    )
    if outcomes.labels and len((sample := Sample.of(outcomes)).labelled):
        return following(ranking, conclude(names, sample, [lead_claim(names, ranking)], reference))
    return ranking


def rank_by(
    frame: pl.DataFrame,
    column: str,
    *,
    control: Control | None = None,
    reference: str | None = None,
    risk_share: Callable[[str], float] = lambda value: 1,
) -> dict[str, Ranking]:
    """A ranking for each value of `column`, such as a tag or a rubric dimension.

    Where the column holds lists, an outcome counts under each of its values. Nulls are left out.
    Each ranking has its own 5% risk, so among many some leader will be separated by chance.
    """
    values = pl.col(column)
    if isinstance(frame.schema.get(column), pl.List):
        frame = frame.filter(values.list.len() > 0).with_columns(values.list.unique())
        frame = frame.explode(column)
    if frame.is_empty():
        return {}
    parts = frame.drop_nulls(column).partition_by(column, as_dict=True)
    return {
        str(key[0]): rank_outcomes(
            parts[key], control=control, reference=reference, risk_share=risk_share(str(key[0]))
        )
        for key in sorted(parts)
    }


def _adaptive_caveat(result: AdaptiveResult, top_rated: str, control: Control | None) -> Caveat:
    text = (
        "The schedule was adaptive, and only its verdict on the winner allows for that. The "
        "intervals and rank ranges describe the pairs judged: they tend to flatter the winner "
        "and to understate those dropped early."
    )
    if control:
        text += " The schedule did not apply the control."
    if result.winner not in (None, top_rated):
        text += f" {top_rated} has the highest rating, but the schedule's tests dropped it."
    return Caveat(kind="adaptive", text=text)
