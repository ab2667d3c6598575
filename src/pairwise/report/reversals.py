"""The tasks that a candidate won in one batch and lost in another."""

from collections.abc import Iterator
from functools import partial

from pairwise.ranking.regressions import is_worse, task_scores
from pairwise.readers.problems import short
from pairwise.records.results.batch import Result
from pairwise.records.results.comparisons import Changes, Reversal, Reversals
from pairwise.records.results.stopping import overall_sample, risk_share
from pairwise.store.store import Store

_PROMPT_CHARS = 200


def reversals_between(
    store: Store, first: Result, second: Result, changes: Changes, shared: list[str]
) -> Iterator[Reversals]:
    """For each candidate, against the later batch's incumbent. `shared` are in both batches."""
    if not (shared and first.has_answer and second.has_answer):
        return
    before, after = first.batch, second.batch
    wanted = store.batches.setup(after).tournament.opponent
    opponent = wanted if wanted in shared else shared[0]
    earlier = {name: name for name in shared if name != opponent}
    if len(changes.added) == len(changes.removed) == 1:  # Such as v3 in the place of v2.
        earlier[changes.added[0]] = changes.removed[0]
    old, new = (
        task_scores(
            overall_sample(store.outcomes.of_candidate(r.batch, opponent), r.stopping), opponent
        )
        for r in (first, second)
    )
    prompts = {task.id: task.prompt for task in store.batches.tasks(before)}
    tasks = [task for task in store.batches.tasks(after) if prompts.get(task.id) == task.prompt]
    sequential = first.is_adaptive or second.is_adaptive
    share = risk_share(first.stopping) * risk_share(second.stopping)  # Any two looks can meet.
    clear = partial(is_worse, tests=len(earlier), sequential=sequential, risk_share=share)
    for name, then in earlier.items():
        both = [
            (task, old[then, task.id], new[name, task.id])
            for task in tasks
            if (then, task.id) in old and (name, task.id) in new
        ]
        turned = [
            Reversal(
                task=task.id,
                tags=task.tags,
                prompt=short(task.prompt, _PROMPT_CHARS),
                before=was,
                after=now,
            )
            for task, was, now in sorted(both, key=lambda row: -abs(row[1] - row[2]))
            if (was - 0.5) * (now - 0.5) < 0
        ]
        # A task's change lies between -1 and 1; moved to 0 to 1, it is a score like any other.
        gains = [(1 + now - was) / 2 for _, was, now in both]
        worse, better = clear(gains), clear([1 - gain for gain in gains])
        yield Reversals(
            candidate=name,
            replaces=then if then != name else None,
            opponent=opponent,
            tasks=len(both),
            change="worse" if worse else "better" if better else None,
            same_outputs=then == name
            and not (changes.tasks or {name, opponent} & {*changes.outputs}),
            won_to_lost=tuple(each for each in turned if each.after < 0.5),
            lost_to_won=tuple(each for each in turned if each.after > 0.5),
        )
