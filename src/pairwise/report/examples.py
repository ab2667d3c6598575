"""Choose the pairs that tell the most, and fetch their outputs and the judges' reasons."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Literal

from pairwise.records.judging.calls import Call
from pairwise.records.judging.outcomes import Basis, Outcome
from pairwise.records.judging.pairs import Verdict
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import Ranking
from pairwise.records.results.scorecards import Example, Opinion
from pairwise.records.settings.gates import GateResult
from pairwise.report.output_display import exhibit_of
from pairwise.report.wording import clipped
from pairwise.store.store import Store

EACH_KIND = 3
MOST_SUBJECTS = 3
OUTPUT_CHARS = 6000
PROMPT_CHARS = 2000
_LOOKED_AT = 100
"""Of the clearest pairs, to find some that are on different tasks."""

Kind = Literal["win", "loss", "conflict"]


def telling_examples(
    store: Store, result: Result, incumbent: str | None, gates: GateResult | None
) -> tuple[Example, ...]:
    """Wins and losses of the candidates in question, and then the judge's worst conflicts."""
    if result.rankings is None or len(result.rankings.overall.ranking) < 2:
        return ()
    batch, duels = result.batch, _duels(result.rankings.overall, incumbent, gates)
    most = EACH_KIND if len(duels) == 1 else 2
    chosen: list[tuple[Kind, Outcome, str]] = []
    for name, rival in duels:
        met = store.outcomes.page(batch, candidate=name, opponent=rival, limit=1).outcomes
        opponent = rival if met and met[0].score is not None else None
        losses, wins = (_clearest(store, batch, name, opponent, won) for won in (False, True))
        chosen += [("loss", outcome, name) for outcome in losses[:most]]
        chosen += [("win", outcome, name) for outcome in wins[:most]]
    if conflicts := result.verifier_conflicts:
        fooled = (store.outcomes.one(batch, pair) for pair in conflicts.examples[:EACH_KIND])
        chosen += [("conflict", o, o.left if o.score else o.right) for o in fooled if o]
    return tuple(example_of(store, batch, *choice) for choice in chosen)


def _duels(
    ranking: Ranking, incumbent: str | None, gates: GateResult | None
) -> list[tuple[str, str]]:
    """The best challenger and those that fail the gate, or else the leader and its rival."""
    names = [standing.candidate for standing in ranking.ranking]
    if incumbent is None or incumbent not in names:
        return [(names[0], ranking.leader.rival if ranking.leader else names[1])]
    conditions = gates.conditions if gates else ()
    failing = {each.subject for each in conditions if each.verdict == "fail" and not each.inform}
    best, *others = (name for name in names if name != incumbent)
    subjects = [best, *(name for name in others if name in failing)]
    return [(name, incumbent) for name in subjects[:MOST_SUBJECTS]]


def _clearest(
    store: Store, batch: str, name: str, opponent: str | None, won: bool
) -> list[Outcome]:
    """Verifiers' decisions and the judge's surest in turn, on different tasks."""

    def decided_by(basis: Basis) -> list[Outcome]:
        return store.outcomes.page(
            batch, candidate=name, opponent=opponent, won=won, basis=basis, limit=_LOOKED_AT
        ).outcomes

    turns = zip_longest(decided_by("verifier"), decided_by("judge"))
    by_task: dict[str, Outcome] = {}
    for outcome in filter(None, chain.from_iterable(turns)):
        by_task.setdefault(outcome.task, outcome)
    return list(by_task.values())


def example_of(
    store: Store, batch: str, kind: Kind, outcome: Outcome, name: str, chars: int | None = None
) -> Example:
    """From the side of `name`. `chars` is the most of each text, if not a report's."""
    sides = name, outcome.right if outcome.left == name else outcome.left
    stored = (store.outputs.one(batch, side, outcome.task, outcome.trial) for side in sides)
    own, other = filter(None, stored)
    task = store.batches.task(batch, outcome.task)
    assert task
    # Where verifiers decided, what the judge said without them explains only a conflict.
    explained = outcome.basis == "judge" or kind == "conflict"
    return Example(
        kind=kind,
        basis="judge" if outcome.basis == "judge" else "verifier",
        task=outcome.task,
        trial=outcome.trial,
        tags=task.tags,
        prompt=clipped(task.prompt, chars or PROMPT_CHARS),
        own=exhibit_of(own, chars or OUTPUT_CHARS),
        other=exhibit_of(other, chars or OUTPUT_CHARS),
        opinions=tuple(opinions_in(store.calls.of_pair(batch, outcome.pair))) if explained else (),
    )


def opinions_in(calls: list[Call]) -> Iterator[Opinion]:
    for call in sorted(calls, key=lambda call: (call.judge, call.swapped)):
        verdict, pair = call.reply, call.pair
        if pair and isinstance(verdict, Verdict) and call.purpose in ("pair", "blind"):
            first, second = (pair.right, pair.left) if call.swapped else (pair.left, pair.right)
            yield Opinion(
                judge=call.judge,
                first=first,
                second=second,
                preferred={"A": first, "B": second}.get(verdict.winner),
                confidence=verdict.confidence,
                reasons=verdict.reasons,
            )
