"""List the pairs that a candidate lost."""

from pairwise.errors import ConflictError, InputError
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.names import choices_for
from pairwise.records.results.batch import Result
from pairwise.records.results.scorecards import Losses
from pairwise.report.examples import example_of
from pairwise.store.store import Store

_CHARS = 50_000
"""Of each prompt and output. The store has them whole."""


def losses_of(
    store: Store,
    result: Result,
    candidate: str | None,
    opponent: str | None,
    tag: str | None,
    shown: slice,
) -> Losses:
    batch = result.batch
    if result.rankings is None:
        step = "resume" if result.status == "incomplete" else "show"
        raise ConflictError(
            f"Batch {batch} is {result.status}, so its outcomes are withheld.\n"
            f"See `pairwise {step} {batch}`."
        )
    names = [each.name for each in result.candidates]
    for name in candidate, opponent:
        _check(batch, "candidate", name, names)
    if candidate is None:
        others = opponent or store.batches.setup(batch).tournament.incumbent
        ranked = [each.candidate for each in result.rankings.overall.ranking]
        candidate = next(name for name in ranked if name != others)
    if candidate == opponent:
        raise InputError(f"{candidate} is both the candidate and its opponent.\nName another.")

    met = store.outcomes.of_candidate(batch, candidate, opponent)
    if tag is not None:
        tags = {task.id: task.tags for task in store.batches.tasks(batch)}
        _check(batch, "tag", tag, sorted({each for own in tags.values() for each in own}))
        met = [outcome for outcome in met if tag in tags[outcome.task]]
    # The store has the judge's surest first, and a verifier is surer than any judge.
    lost = sorted((o for o in met if _lost(o, candidate)), key=lambda o: o.basis != "verifier")
    return Losses(
        batch=batch,
        candidate=candidate,
        opponent=opponent,
        tag=tag,
        pairs=sum(outcome.score is not None for outcome in met),
        lost=len(lost),
        offset=shown.start,
        losses=tuple(example_of(store, batch, "loss", o, candidate, _CHARS) for o in lost[shown]),
        notices=(*result.notices, *filter(None, [result.uninformative])),
    )


def _lost(outcome: Outcome, name: str) -> bool:
    if outcome.score is None:
        return False
    return outcome.score < 0.5 if outcome.left == name else outcome.score > 0.5


def _check(batch: str, noun: str, name: str | None, known: list[str]) -> None:
    if name is not None and name not in known:
        remedy = f"Name {choices_for(name, known)}." if known else "None of its tasks has a tag."
        raise InputError(f'Batch {batch} has no {noun} "{name}".\n{remedy}')
