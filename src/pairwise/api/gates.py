"""Decide whether a batch lets a candidate be released."""

import os
from collections.abc import Sequence
from pathlib import Path

from pairwise.api.results import show
from pairwise.errors import InputError
from pairwise.readers.inputs.tournament import read_tournament
from pairwise.records.settings.gates import GateResult, JudgeGate
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import PUBLISHED
from pairwise.report.gates.apply import apply_gates, gated_by
from pairwise.report.gates.measures import Measures
from pairwise.store.store import Store, StoreRef, open_store


def gate(
    batch: str = "latest",
    *,
    store: StoreRef = None,
    tournament: str | os.PathLike[str] | None = None,
    candidates: Sequence[str] = (),
) -> GateResult:
    """Apply the gates that the batch froze, or those in the file `tournament`.

    `candidates` narrows the check to some of those that the gates apply to.
    """
    with open_store(store) as opened:
        result = show(batch, store=opened)
        rules, file = rules_for(result.batch, opened, tournament)
        if result.status in PUBLISHED:
            _check_that_something_gates(rules, candidates, file or f"Batch {result.batch}")
        return apply_gates(rules, Measures(result, opened), only=candidates, file=file)


def rules_for(
    batch: str, store: Store, tournament: str | os.PathLike[str] | None
) -> tuple[Tournament, str | None]:
    """The tournament whose gates apply, with its path if it is not the batch's own."""
    if tournament is None:
        return store.batches.setup(batch).tournament, None
    rules, file = read_tournament(Path(tournament)), os.fspath(tournament)
    try:
        rules.check_gated_tags(store.batches.tasks(batch))
    except ValueError as error:
        raise InputError(f"For the tasks of batch {batch}, in {file}, {error}.") from None
    return rules, file


def _check_that_something_gates(rules: Tournament, only: Sequence[str], source: str) -> None:
    gating = [each for each in rules.gates if not each.inform]
    if not gating:
        lack = "only `gates` that inform" if rules.gates else "no `gates`"
        raise InputError(
            f"{source} has {lack}, so there is nothing to pass.\n"
            "Add one to the tournament file, such as `gates: [{pass_rate: not_lower}]`. "
            "`--tournament FILE` then applies it to this batch."
        )
    gated = dict.fromkeys(
        name
        for each in gating
        if not isinstance(each, JudgeGate)
        for name in gated_by(rules, each.candidates)
    )
    for name in only:
        if name not in gated:
            raise InputError(
                f'No gate applies to the candidate "{name}".\n'
                f"The gated candidates are: {', '.join(gated) or 'none'}."
            )
