"""Inspect's logs. A candidate is a model, an epoch is a trial, and a scorer is a check."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pairwise.readers.formats.cells import as_flag, as_label
from pairwise.readers.imports.collected import Gathered, Shape, Source, shaped
from pairwise.readers.imports.inspect_files import archive_parts, json_parts
from pairwise.readers.imports.inspect_samples import Sample, read_sample
from pairwise.readers.inputs.conversations import has_media
from pairwise.records.base import digest

_GRADES = {"c": True, "correct": True, "i": False, "incorrect": False}
_PARTIAL = ("p", "partial", "0.5")
"""Inspect counts these as half a point."""


class _Eval(Shape):
    task: str
    model: str
    task_id: str | None = None
    """The same in a log's two formats, and in a retry of it."""
    created: str = ""


class _Header(Shape):
    eval: _Eval
    status: str = "started"


@dataclass(frozen=True)
class _Log:
    source: Source
    header: _Header
    samples: list[tuple[str, Sample]]


def gather(gathered: Gathered) -> None:
    logs = _newest([_read(source) for source in gathered.files("log", "archive")], gathered)
    scores = [item for log in logs for _, s in log.samples for item in (s.scores or {}).items()]
    words = ((name, _word(score.value)) for name, score in scores)
    graded = sorted(
        {name for name, word in words if word not in ("", *_PARTIAL) and _passed(word) is None}
    )
    gathered.tally("Left out {} whose scores are not pass or fail", "scorer", *graded)
    tasks: dict[str, str] = {}
    for log in logs:
        if log.header.status != "success":
            status = f"the status `{log.header.status}`"
            gathered.tally(
                f"Took the finished samples of {{}} with {status}", "log", log.source.shown
            )
        _gather_log(log, gathered, tasks, graded)


def _word(value: Any) -> str:
    return (as_label(value) or "").casefold()


def _passed(word: str) -> bool | None:
    return _GRADES.get(word, as_flag(word))


def _read(source: Source) -> _Log:
    header: dict[str, Any] = {}
    samples = []
    for key, place, value in (json_parts if source.role == "log" else archive_parts)(source.path):
        if key == "samples" and value is not None:
            samples.append((place, read_sample(value, place)))
        elif key in _Header.model_fields:
            header[key] = value
    samples.sort(key=lambda item: (len(item[1].id), item[1].id, item[1].epoch))
    return _Log(source, shaped(_Header, header, str(source.path)), samples)


def _newest(logs: list[_Log], gathered: Gathered) -> list[_Log]:
    kept: dict[tuple[str, str], _Log] = {}
    for log in sorted(logs, key=lambda log: log.header.eval.created, reverse=True):
        run = log.header.eval.task_id or log.source.shown, log.header.eval.model
        if kept.setdefault(run, log) is not log:
            gathered.tally("Left out {} that another copies or retries", "log", log.source.shown)
            gathered.unread.append(log.source.shown)
    return [log for log in logs if any(log is other for other in kept.values())]


def _gather_log(log: _Log, gathered: Gathered, tasks: dict[str, str], graded: list[str]) -> None:
    """Samples are matched on what they ask, since Inspect numbers a shuffled dataset anew."""
    name = log.header.eval.task
    run = gathered.run(log.header.eval.model, log.source)
    alike: Counter[tuple[str, int]] = Counter()
    for place, sample in log.samples:
        id, trial = f"{name}/{sample.id}", sample.epoch - 1
        if not isinstance(sample.input, str) and has_media(sample.input):
            gathered.tally("Left out {} with an image or a file", "sample", id)
            continue
        turns = sample.turns(place)
        content = digest(name, [(turn.role, turn.content) for turn in turns], sample.reference)
        alike[content, trial] += 1
        if (key := f"{content}/{alike[content, trial]}") not in tasks:
            id += f"-{digest(key)[:8]}" if id in gathered.tasks else ""
            tasks[key] = gathered.add_task(
                id, turns, place, reference=sample.reference, tags=(name,)
            )
        if sample.fault:
            run.errors[tasks[key], trial] = sample.fault
            continue
        if sample.stop_reason == "max_tokens":
            gathered.tally(f"{run.name}: kept {{}} that the token cap cut", "output", id)
        checks = {}
        for scorer, score in (sample.scores or {}).items():
            if scorer in graded:
                continue
            if (passed := _passed(_word(score.value))) is None:
                why = "partial credit" if _word(score.value) else "no score"
                gathered.tally(
                    f"{run.name}: `{scorer}` is no check for {{}} with {why}", "output", id
                )
            else:
                checks[scorer] = passed
        run.add(
            place,
            task_id=tasks[key],
            trial=trial,
            text=sample.text,
            messages=sample.trajectory(),
            checks=checks,
            seconds=sample.total_time,
        )
