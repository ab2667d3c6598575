"""From each file's runs to a tournament's candidates."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from pairwise.errors import InputError
from pairwise.readers.imports.collected import Gathered, Run
from pairwise.readers.inputs.reasoning import without_reasoning
from pairwise.readers.problems import count, short, some


def candidates_of(gathered: Gathered, others: int) -> list[Run]:
    """Also drops the tasks that nobody answered. `others` counts candidates that are added."""
    by_name = defaultdict(list)
    for run in gathered.runs.values():
        _drop_strangers(run, gathered)
        _drop_reasoning(run, gathered)
        by_name[run.name].append(run)
    runs = [run for same in by_name.values() for run in _joined(same, gathered)]
    for run in runs:
        _note_errors(run, gathered)
    runs = [run for run in runs if run.outputs]
    if gathered.runs and not runs:
        raise InputError(
            " ".join(["No output is left to import.", *gathered.all_notes()])
            + "\nCheck that the files belong together, and that the run succeeded."
        )
    if answered := {task for run in runs for task, _ in run.outputs}:
        gathered.tally(
            "Left out {} that no candidate answered",
            "task",
            *(task for task in gathered.tasks if task not in answered),
        )
        gathered.tasks = {id: task for id, task in gathered.tasks.items() if id in answered}
    if len(runs) == 1 and not others:
        runs = _trials_apart(runs[0], gathered)
    names: set[str] = set()
    for run in runs:
        name, number = run.name, 1
        while run.name in names:
            run.name = f"{name} {(number := number + 1)}"
        names.add(run.name)
    return runs


def _drop_strangers(run: Run, gathered: Gathered) -> None:
    shown = run.sources[0].shown
    strangers = [slot for slot in run.outputs if slot[0] not in gathered.tasks]
    for slot in strangers:
        del run.outputs[slot]
    gathered.tally(
        f"{shown}: left out {{}} for unknown tasks", "output", *(s[0] for s in strangers)
    )
    gathered.tally(f"{shown}: left out {{}} that a later one repeats", "row", *run.replaced)


def _drop_reasoning(run: Run, gathered: Gathered) -> None:
    """Unless the prompt names the tag, and so asks for it as part of the answer."""
    for slot, output in run.outputs.items():
        if (answer := without_reasoning(output.text)) != output.text:
            tag = re.match(r"\s*(<[\w:]+>)", output.text)
            if not (tag and tag[1] in gathered.tasks[output.task_id].prompt):
                run.outputs[slot] = output.model_copy(update={"text": answer})
                run.reasoned.append(output.task_id)
    gathered.tally(f"{run.name}: left out the reasoning before {{}}", "answer", *run.reasoned)


def _joined(runs: list[Run], gathered: Gathered) -> Iterator[Run]:
    """Files with one name are parts of one run, unless any two answer a task differently."""
    first, *rest = runs
    outputs = {slot: output for run in runs for slot, output in run.outputs.items()}
    if all(outputs[slot] == output for run in runs for slot, output in run.outputs.items()):
        sources = [run.sources[0] for run in runs]
        if rest:
            files = some([source.shown for source in sources], 6)
            gathered.notes.append(f"Joined {files} as {first.name}, counting equal outputs once.")
        errors = {slot: why for run in runs for slot, why in run.errors.items()}
        yield replace(first, sources=sources, outputs=outputs, errors=errors)
        return
    gathered.notes.append(
        f"{len(runs)} files of {first.name} differ on the same tasks, so each is a candidate."
    )
    labels = [run.sources[0].stem for run in runs]
    if len(set(labels)) < len(runs):
        labels = [run.sources[0].shown.rpartition("/")[0] or run.sources[0].shown for run in runs]
    for run, label in zip(runs, labels, strict=True):
        yield replace(run, name=label if label == run.name else f"{run.name} ({short(label, 70)})")


def _note_errors(run: Run, gathered: Gathered) -> None:
    run.errors = {slot: why for slot, why in run.errors.items() if slot not in run.outputs}
    if run.errors:
        gathered.notes.append(
            f"{run.name}: left out {count(len(run.errors), 'error')} of the provider or harness "
            f"({some(dict.fromkeys(task for task, _ in run.errors), 4)}). "
            f"The first: {short(next(iter(run.errors.values())), 100)}"
        )
    if not run.outputs:
        gathered.notes.append(f"Left out {run.name}, which has no output.")


def _trials_apart(run: Run, gathered: Gathered) -> list[Run]:
    trials = sorted({trial for _, trial in run.outputs})
    if len(trials) == 1:
        return [run]
    gathered.notes.append(
        f"{run.name} is the only candidate, so its {len(trials)} trials meet each other. That "
        "shows how much it varies. Import another run beside it to compare the two."
    )
    return [
        replace(
            run,
            name=f"{run.name} trial {number}",
            outputs={
                (task, 0): output.model_copy(update={"trial": 0})
                for (task, trial), output in run.outputs.items()
                if trial == number
            },
            errors={slot: why for slot, why in run.errors.items() if slot[1] == number},
        )
        for number in trials
    ]
