"""promptfoo's results. A candidate is a provider with a prompt, and a task is a set of `vars`."""

from collections import Counter, defaultdict

from pairwise.readers.formats.cells import as_text
from pairwise.readers.formats.json_files import json_members, json_values
from pairwise.readers.imports.collected import Gathered, Run, Source
from pairwise.readers.imports.promptfoo_rows import REDACTED, Row, read_row
from pairwise.readers.inputs.conversations import asked_in, has_media, listed, turns_of
from pairwise.readers.problems import short
from pairwise.records.base import digest
from pairwise.records.inputs.tasks import Turn

_ROWS = ("results", "results.results")

Test = tuple[Source, str, int]
"""A file, a digest of the variables, and the test's number in that file."""


def gather(gathered: Gathered) -> None:
    files = {source: _rows(source) for source in gathered.files("log", "rows")}
    every = [(test, row) for rows in files.values() for _, test, row in rows]
    several_prompts = len({row.column[1] for _, row in every}) > 1
    tasks = _tasks(every, gathered)
    wordings: dict[str, dict[str, str]] = defaultdict(dict)
    for source, rows in files.items():
        names = _names([row.column for *_, row in rows], several_prompts)
        repeats: Counter[tuple[str, str]] = Counter()
        for place, test, row in rows:
            run, task = gathered.run(names[row.column], source), tasks[test]
            trial = repeats[run.name, task]
            repeats[run.name, task] += 1
            if row.fault:
                run.errors[task, trial] = row.fault
            elif has_media(listed(row.prompt.raw) or []):
                gathered.tally("Left out {} to a prompt with an image or file", "output", task)
            elif row.answer is None:
                gathered.tally(
                    f"{run.name}: run promptfoo with `showThinking: false`. Left out {{}} in which "
                    "nothing marks where `Thinking:` ends and the answer starts",
                    "output",
                    task,
                )
            else:
                wordings[task].setdefault(row.prompt.raw, place)
                _add_output(run, row, (task, trial), place, gathered)
    for task, places in wordings.items():
        gathered.add_task(task, _asked(places), next(iter(places.values())))
        if len(places) > 1:
            gathered.tally("The judge sees every prompt's wording of {}", "task", task)
        if any(REDACTED in wording for wording in places):
            gathered.tally(f"The judge sees {REDACTED} in the prompt of {{}}", "task", task)


def _add_output(run: Run, row: Row, slot: tuple[str, int], place: str, gathered: Gathered) -> None:
    task, trial = slot
    answer, passed = row.answer, row.passed
    if answer != as_text(row.reply.output):
        run.reasoned.append(task)
    if passed is None:
        gathered.tally(f"{run.name}: no check for {{}} whose grader failed", "row", task)
    if row.reply.ending == "length":
        gathered.tally(f"{run.name}: kept {{}} that the token cap cut", "output", task)
    if answer == REDACTED:
        gathered.tally(f"{run.name}: kept {{}} whose whole text is {REDACTED}", "output", task)
    timed = row.milliseconds is not None and not row.reply.cached
    run.add(
        place,
        task_id=task,
        trial=trial,
        text=answer,
        checks=None if passed is None else {"assertions": passed},
        seconds=(row.milliseconds or 0) / 1000 if timed else None,
        cost=row.cost,
    )


def _rows(source: Source) -> list[tuple[str, Test, Row]]:
    members = (item[1:] for item in json_members(source.path, _ROWS) if item[0] in _ROWS)
    rows = []
    seen: Counter[object] = Counter()
    for line, value in json_values(source.path) if source.role == "rows" else members:
        row = read_row(value, place := f"{source.path}, line {line}")
        seen[row.column, row.variables] += 1  # Version 2 does not number its tests.
        number = seen[row.column, row.variables] if row.test_number is None else row.test_number
        rows.append((place, (source, row.variables, number), row))
    return sorted(rows, key=lambda item: (item[2].test_number or 0, item[2].column_number or 0))


def _tasks(rows: list[tuple[Test, Row]], gathered: Gathered) -> dict[Test, str]:
    """Tests with equal variables are repeats, unless one prompt reads differently for them.

    That happens where promptfoo redacts or strips the variables. Then the wording tells the tests
    apart or, if it is redacted too, their number.
    """
    asked: dict[Test, list[object]] = defaultdict(list)
    by_column = defaultdict(set)
    for test, row in rows:
        source, variables, number = test
        hidden = REDACTED in row.prompt.raw and REDACTED in str(row.test.vars or row.vars)
        asked[test].append(wording := (variables, row.prompt.raw, number if hidden else None))
        by_column[source, row.column, variables].add(wording)
    shared = {variables for (*_, variables), each in by_column.items() if len(each) > 1}
    tasks: dict[Test, str] = {}
    known: dict[object, str] = {}
    for test, wordings in asked.items():
        own = digest(wordings[0])[:12] if test[1] in shared else test[1]
        tasks[test] = next((known[wording] for wording in wordings if wording in known), own)
        known |= dict.fromkeys(wordings, tasks[test])
    apart = dict.fromkeys(task for test, task in tasks.items() if test[1] in shared)
    gathered.tally("Told apart {} whose variables are equal or redacted", "task", *apart)
    return tasks


def _names(columns: list[tuple[str, str, int | None]], prompts: bool) -> dict[object, str]:
    """Distinct for each column, since two may differ only in a provider's settings."""
    names: dict[object, str] = {}
    taken: Counter[str] = Counter()
    for provider, prompt, number in dict.fromkeys(columns):
        name = ", ".join(filter(None, [short(provider), short(prompt, 50) * prompts]))
        taken[name] += 1
        names[provider, prompt, number] = f"{name} #{taken[name]}" if taken[name] > 1 else name
    return names


def _asked(places: dict[str, str]) -> str | list[Turn]:
    """One prompt's wording would favour that prompt, and `vars` may hold the expected answer."""
    each: list[str | list[Turn]] = []
    for raw, place in sorted(places.items()):
        messages = listed(raw)
        is_chat = messages and all(isinstance(m, dict) and m.get("content") for m in messages)
        each.append(turns_of(messages, place) if messages and is_chat else raw)
    if len(each) == 1:
        return each[0]
    texts = (asked if isinstance(asked, str) else asked_in(asked) for asked in each)
    numbered = (f"Wording {number}:\n{text}" for number, text in enumerate(texts, start=1))
    return "\n\n".join(["Each output answers one of these wordings of the request.", *numbered])
