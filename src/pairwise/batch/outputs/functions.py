"""The function candidates of this process's unfinished batches. No store can hold a function."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from pairwise.errors import InputError
from pairwise.readers.problems import count
from pairwise.records.results.batch import Result
from pairwise.records.settings.candidates import FunctionCandidate, Functions
from pairwise.store.store import Store

_kept: dict[tuple[str, datetime], Functions] = {}


def keep_functions(batch: str, store: Store, functions: Functions) -> None:
    candidates = store.batches.setup(batch).tournament.candidates
    names = [each.name for each in candidates if isinstance(each, FunctionCandidate)]
    if unknown := [name for name in functions if name not in names]:
        raise InputError(
            f'Batch {batch} has no function candidate "{unknown[0]}".\n'
            f"It has: {', '.join(names) or 'none'}. Write candidates={{NAME: function}}."
        )
    _kept[_key(batch, store)] = {**functions_of(batch, store), **functions}


def functions_of(batch: str, store: Store) -> Functions:
    return _kept.get(_key(batch, store), {})


def forget_functions(ended: Result) -> None:
    """They may hold clients, or a model's weights."""
    _kept.pop((ended.batch, ended.created), None)


def require_functions(batch: str, store: Store, excluded: Collection[str]) -> None:
    """Refuse a batch that lacks outputs which only a function elsewhere can give."""
    tournament = store.batches.setup(batch).tournament
    names = [each.name for each in tournament.candidates if isinstance(each, FunctionCandidate)]
    if not names or store.batches.plan(batch) is not None:  # With a plan, no output is added.
        return
    gone = [each.subject for each in store.batches.decisions(batch) if each.kind == "exclude"]
    settled = {*excluded, *gone, *functions_of(batch, store)}
    if not (absent := [name for name in names if name not in settled]):
        return
    stored = Counter(item.candidate for item in store.outputs.of(batch))
    each = len(store.batches.inputs(batch).tasks) * tournament.trials
    if lacking := {name: each - stored[name] for name in absent if stored[name] < each}:
        needs = " and ".join(f'{count(n, "output")} of "{name}"' for name, n in lacking.items())
        given = ", ".join(f'"{name}": ...' for name in lacking)
        raise InputError(
            f"Batch {batch} still needs {needs}. That takes a Python function, which only the "
            "process that began the batch has.\nGive it again, in Python: "
            f'pairwise.resume("{batch}", candidates={{{given}}})'
        )


def _key(batch: str, store: Store) -> tuple[str, datetime]:
    """Two stores may have a batch of the same id."""
    return batch, store.batches.result(batch).created
