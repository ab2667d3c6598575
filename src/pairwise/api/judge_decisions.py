"""What people decide about a judge: to approve a version, and to freeze it."""

import getpass
import threading
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from pairwise.batch.judging.version_state import Member, approved_baseline, frozen_until
from pairwise.calls.controls import OnProgress
from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_date
from pairwise.readers.formats.files import suffix
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.versions.history import Decision, KeptBaseline
from pairwise.records.versions.summaries import Approval, Freeze, JudgeApproval
from pairwise.store.store import Store, StoreRef, open_store
from pairwise.versions.approve import measure, pairs_within, real_pairs
from pairwise.versions.judge_source import JudgeSource, PathLike, choose, nearby_source
from pairwise.versions.standalone_run import Runner, start_runner
from pairwise.versions.summaries import known_versions
from pairwise.writers.baseline_file import update_baseline_file

_STOPPED = "The judge that was being measured is not approved, and its baseline has not moved."
_SPARE = 0.25
"""The share of `max_calls` that real pairs leave for retries and anchors that are asked again."""


def approve(
    target: PathLike | None = None,
    *,
    reason: str,
    who: str | None = None,
    judge: str | None = None,
    baseline: PathLike | None = None,
    store: StoreRef = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Approval:
    """Measure a judge now and, if it passes its anchors, hold later batches to what it showed.

    `target` is a tournament file, a batch, "latest" or a judge's name. Of a panel, this approves
    `judge`, or else the members that changed, or else all. A judge that fails is a result, not an
    error: look at `approved`.
    """
    decision = _decision(reason, who)
    with open_store(store) as opened:
        source, named = _find(target, baseline, opened)
        members = source.members(opened, judge or named)
        members = [member for member in members if member.changed] or members
        _refuse_frozen(members)
        source.check_ready(members)
        anchors = [source.anchors_for(member, opened) for member in members]
    anchor_calls = 2 * sum(map(len, anchors))
    source.check_budget(anchor_calls, "Raise it, or use fewer anchors.")
    most_pairs = None
    if limit := source.tournament.budget.max_calls:
        most_pairs = pairs_within(int(limit * (1 - _SPARE) - anchor_calls) // len(members))

    floor, path = source.tournament.calibration.min_accuracy, source.baseline_path
    judges: list[JudgeApproval] = []
    written = None
    with (
        open_store(store, create=True) as opened,
        start_runner(opened, source.controls(progress, stop), _STOPPED) as runner,
    ):
        for member, own in zip(members, anchors, strict=True):
            judges.append(_approve(member, own, most_pairs, floor, decision, runner))
            if judges[-1].approved:
                written = update_baseline_file(path, [member.name], opened)
    return Approval(
        approved=all(each.approved for each in judges),
        judges=tuple(judges),
        baseline_file=written,
        spend=runner.spend,
        warnings=tuple(_warnings(source, [j for j in judges if j.approved], most_pairs)),
    )


def freeze(
    name: str | None = None,
    *,
    until: date | str | None,
    reason: str,
    who: str | None = None,
    tournament: PathLike | None = None,
    baseline: PathLike | None = None,
    store: StoreRef = None,
) -> Freeze:
    """Allow no approval up to and including the day `until`, in UTC. None lifts a freeze."""
    decision, last_day = _decision(reason, who), None if until is None else _last_day(until)
    source = nearby_source(tournament, baseline)
    path = source.baseline_path if source else Path(baseline) if baseline else None
    file = read_baselines(path) if path else None
    with open_store(store) as opened:
        names = dict.fromkeys([*known_versions(opened, source), *(file.judges if file else ())])
        name = choose(name, names, "judge", "the store")
        kept = approved_baseline(name, opened, file)
        if kept is None:
            raise InputError(
                f'Judge "{name}" has no approved version, so there is none to hold it to.\n'
                "First run: pairwise judge approve --reason TEXT"
            )
        if last_day is None and not frozen_until(name, opened, file):
            raise InputError(f'Judge "{name}" is not frozen.')
    kind = "freeze" if last_day else "unfreeze"
    decision = decision.model_copy(
        update={"kind": kind, "subject": kept.baseline.version, "until": last_day}
    )
    if source and not baseline and name not in source.tournament.judges:
        path = None  # The file is another tournament's.
    with open_store(store, create=True) as opened:
        opened.judges.decide(name, decision)
        written = update_baseline_file(path, [name], opened)
    return Freeze(judge=name, decision=decision, baseline_file=written)


def _find(
    target: PathLike | None, baseline: PathLike | None, store: Store
) -> tuple[JudgeSource, str | None]:
    """The tournament, and the judge's name if that is what `target` is."""
    wanted = str(target or "latest")
    if target and (Path(target).is_file() or suffix(Path(target)) in (".yaml", ".yml")):
        return JudgeSource.from_file(target, baseline), None
    batches = [summary.batch for summary in store.batches.summaries()]
    if target and (wanted == "latest" or wanted in batches):
        return JudgeSource.from_batch(store.batches.find(wanted), store, baseline), None
    nearby = nearby_source(None, baseline)
    if nearby and (not target or wanted in nearby.tournament.judges):
        return nearby, wanted if target else None
    if not target and batches:
        return JudgeSource.from_batch(batches[0], store, baseline), None
    if uses := store.judges.uses(wanted):
        return JudgeSource.from_batch(uses[-1].batch, store, baseline), wanted
    cause = f'"{wanted}" is no file, batch or judge' if target else "There is no judge here"
    raise InputError(f"{cause}.\nName a tournament file, or choose another `--store`.")


def _refuse_frozen(members: Sequence[Member]) -> None:
    for member in members:
        if member.frozen_until:
            raise InputError(
                f'Judge "{member.name}" is frozen until {member.frozen_until}.\n'
                "Wait, or lift the freeze on record: pairwise judge unfreeze --reason TEXT"
            )


def _approve(
    member: Member,
    anchors: Sequence[Anchor],
    most_pairs: int | None,
    floor: float,
    decision: Decision,
    runner: Runner,
) -> JudgeApproval:
    pairs = real_pairs(member, runner.store)[:most_pairs]
    with runner.of(member, "approval", decision.at.isoformat()) as standalone:
        health, baseline = measure(standalone, anchors, pairs, floor)
    if health.sound:
        approval = decision.model_copy(update={"subject": member.version})
        kept = KeptBaseline(key=standalone.key, baseline=baseline, approval=approval)
        runner.store.judges.approve(member.name, kept)
    return JudgeApproval(
        name=member.name,
        version=member.version,
        approved=health.sound,
        replaces=member.kept.baseline.version if member.kept and member.kept.approval else None,
        health=health,
        pairs=len(baseline.sample),
        reported_models=baseline.reported_models,
    )


def _warnings(
    source: JudgeSource, approved: Sequence[JudgeApproval], most_pairs: int | None
) -> Iterator[str]:
    for judge in approved:
        if judge.pairs == most_pairs:
            yield f"The `budget` allowed only {judge.pairs} real pairs for {judge.name}."
        elif not judge.pairs:
            yield (
                f"The baseline of {judge.name} has no real pairs, so only the anchors can show a "
                "change between batches. Approve it again after a batch."
            )
    if source.baseline_path and any(judge.pairs for judge in approved):
        yield f"{source.baseline_path} holds real tasks and outputs. Read it before you commit it."
    if approved and not source.baseline_path and (named := source.tournament.calibration.baseline):
        yield (
            f"The baseline file {named} was not written, since this is not the tournament's "
            "folder. To write it, run: pairwise judge approve FILE --reason TEXT"
        )


def _decision(reason: str, who: str | None) -> Decision:
    """An approval, until its kind and subject are filled in."""
    if not reason.strip():
        raise InputError("The reason is empty.\nSay why with --reason; it stays on record.")
    who = (who or "").strip()[:200] or getpass.getuser()
    return Decision(kind="approve", who=who, reason=reason.strip(), at=datetime.now(UTC))


def _last_day(until: date | str) -> date:
    try:
        day = as_date(str(until))
    except ValueError as error:
        raise InputError(f'--until "{until}" {error}.\nWrite it as YYYY-MM-DD.') from None
    if day < datetime.now(UTC).date():
        raise InputError(
            f"--until is {day}, which is past.\n"
            "Give a later day. `pairwise judge unfreeze` lifts a freeze."
        )
    return day
