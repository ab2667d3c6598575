"""From a submission to a batch's inputs. Each refusal names the field at fault."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from pairwise.errors import FieldError
from pairwise.readers.inputs.conversations import final_answer
from pairwise.readers.inputs.tournament import imbalances
from pairwise.readers.problems import count, short, some
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.inputs.tasks import Output, Task
from pairwise.records.service.submissions import MAX_OUTPUTS, Submission, SubmittedCandidate
from pairwise.records.settings.tournament import Budget, Tournament
from pairwise.service.offered_judges import SUBMITTED, Offer

_AS_GIVEN = {"name", "incumbent", "schedule", "stop", "seed", "control", "gates"}


def inputs_of(submission: Submission, offer: Offer, anchors: Sequence[Anchor]) -> Inputs:
    tournament, tasks = _tournament(submission, offer), _tasks(submission)
    trials = sum(1 + max(o.trial for o in each.outputs) for each in submission.candidates)
    if trials * len(tasks) > MAX_OUTPUTS:
        raise FieldError(
            "candidates",
            f"Tasks, trials and candidates make {trials * len(tasks):,} outputs, and a submission "
            f"holds {MAX_OUTPUTS:,}. Larger tournaments go through `pairwise submit`.",
        )
    outputs, notes = {}, []
    for index, candidate in enumerate(submission.candidates):
        outputs[candidate.name], absent = _outputs(candidate, tasks, f"candidates[{index}].outputs")
        if absent:
            fate = "count as failed" if candidate.missing == "lose" else "are left out of its pairs"
            notes.append(f'"{candidate.name}" lacks {count(absent, "output")}; they {fate}.')
    try:
        checks = {name for each in outputs.values() for output in each for name in output.checks}
        tournament.check_gated_verifiers(checks)
    except ValueError as error:
        raise FieldError("gates", str(error)) from None
    return Inputs(
        tournament=tournament,
        tasks=tuple(tasks.values()),
        outputs=outputs,
        anchors=tuple(anchors),
        notes=(*notes, *imbalances(tournament, outputs)),
    )


def check_budget(asked: Budget, ceiling: Budget, prefix: str = "") -> None:
    for name in Budget.model_fields:
        limit, most = getattr(asked, name), getattr(ceiling, name)
        if limit and most and limit > most:
            raise FieldError(prefix + name, f"The most that this judge may spend is {most:,}.")


def _tournament(submission: Submission, offer: Offer) -> Tournament:
    check_budget(submission.budget, offer.ceiling, "budget.")
    settings = offer.settings
    data = dict(settings) | {key: getattr(submission, key) for key in _AS_GIVEN}
    # Unnamed, the judge would take the tournament's name, and with it a baseline of its own.
    data["judge"] = settings.judge.model_copy(update={"name": offer.name})
    data["budget"] = offer.ceiling.model_dump() | submission.budget.model_dump(exclude_none=True)
    data["verifiers"] = [
        *settings.verifiers,
        *(verifier.model_dump(exclude_none=True) for verifier in submission.verifiers),
    ]
    data["candidates"] = [
        {"name": each.name, "outputs": SUBMITTED, "missing": each.missing, "family": each.family}
        for each in submission.candidates
    ]
    try:
        return Tournament.model_validate(data)
    except ValidationError as error:
        found = error.errors()[0]
        # A rule across keys has no location of its own, but starts by naming the key at fault.
        named = found["loc"] or re.findall(r"`(\w+)", found["msg"]) or ["body"]
        raise FieldError(str(named[0]), found["msg"].removeprefix("Value error, ")) from None


def _tasks(submission: Submission) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for index, task in enumerate(submission.tasks):
        if task.id in tasks:
            raise FieldError(
                f"tasks[{index}].id", f'An earlier task has the id "{short(task.id)}".'
            )
        tasks[task.id] = Task(**task.model_dump() | {"tags": tuple(dict.fromkeys(task.tags))})
    return tasks


def _outputs(
    candidate: SubmittedCandidate, tasks: dict[str, Task], field: str
) -> tuple[tuple[Output, ...], int]:
    """In the order of the tasks, and how many were missing."""
    found: dict[tuple[str, int], Output] = {}
    for index, given in enumerate(candidate.outputs):
        here, slot = f"{field}[{index}]", (given.task_id, given.trial)
        if given.task_id not in tasks:
            raise FieldError(f"{here}.task_id", f'No task has the id "{short(given.task_id)}".')
        if slot in found:
            raise FieldError(here, "An earlier output has this task. Number them with `trial`.")
        if given.output is None and given.diff is None and not given.messages:
            raise FieldError(f"{here}.output", "Give `output`, `diff` or `messages`.")
        text = given.output or final_answer(list(given.messages))
        found[slot] = Output(text=text, **given.model_dump(exclude={"output"}, exclude_unset=True))
    trials = {trial for _, trial in found}
    if max(trials) >= len(trials):
        raise FieldError(field, "Number the trials 0, 1, 2 and so on, without a gap.")
    slots = [(task, trial) for task in tasks for trial in range(len(trials))]
    absent = [slot for slot in slots if slot not in found]
    if absent and candidate.missing == "error":
        raise FieldError(
            field,
            f"{len(absent):,} of {len(slots):,} outputs are missing "
            f"({some(dict.fromkeys(task for task, _ in absent))}). "
            'Add them, or set `missing` to "lose" or "skip".',
        )
    if candidate.missing == "lose":
        failed = {name: False for output in found.values() for name in output.checks}
        lost = Output(task_id="", checks=failed, crash="no output was recorded")
        found |= {s: lost.model_copy(update={"task_id": s[0], "trial": s[1]}) for s in absent}
    return tuple(found[slot] for slot in slots if slot in found), len(absent)
