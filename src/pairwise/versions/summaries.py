"""Judges' versions and histories, from the store, the baseline file and the tournament file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from pairwise.batch.judging.version_state import approved_baseline, decisions_on, frozen_until
from pairwise.batch.results.approvals import calibrations_of, mark_of
from pairwise.errors import InputError
from pairwise.judges.version_diff import version_diff
from pairwise.records.versions.history import JudgeUse, JudgeVersion
from pairwise.records.versions.overlaps import Overlap
from pairwise.records.versions.summaries import (
    JudgeHistory,
    JudgeSummary,
    MethodBreak,
    VersionState,
    VersionSummary,
)
from pairwise.store.store import Store
from pairwise.versions.judge_source import JudgeSource, choose

Versions = Mapping[str, JudgeVersion]


def judges_in(store: Store, source: JudgeSource | None = None) -> list[JudgeSummary]:
    known = known_versions(store, source)
    return [_summary(name, versions, store, source) for name, versions in known.items()]


def history_in(
    store: Store, name: str | None = None, source: JudgeSource | None = None
) -> list[JudgeHistory]:
    file = source.baselines if source else None
    known, found = known_versions(store, source), []
    for each in [choose(name, known, "judge", "the store")] if name else known:
        uses, overlaps = store.judges.uses(each, with_deleted=True), store.judges.overlaps(each)
        found.append(
            JudgeHistory(
                name=each,
                batches=tuple(uses),
                breaks=tuple(_breaks(uses, known[each], overlaps)),
                decisions=tuple(decisions_on(each, store, file)),
                overlaps=tuple(overlaps),
            )
        )
    return found


def known_versions(store: Store, source: JudgeSource | None) -> dict[str, dict[str, JudgeVersion]]:
    """By judge, the oldest first: from the store, the baseline file and the tournament file."""
    versions = store.judges.versions()
    if source:
        credentials = source.baselines.credentials.values() if source.baselines else ()
        versions += filter(None, (each.version for each in credentials))
        versions += (member.as_version() for member in source.members(store))
    known: dict[str, dict[str, JudgeVersion]] = {}
    for version in sorted(versions, key=lambda version: version.first_seen):
        known.setdefault(version.name, {}).setdefault(version.version, version)
    return known


def current_versions(store: Store, source: JudgeSource | None) -> dict[str, str]:
    return {member.name: member.version for member in source.members(store)} if source else {}


def _summary(
    name: str, versions: Versions, store: Store, source: JudgeSource | None
) -> JudgeSummary:
    file = source.baselines if source else None
    kept, uses = approved_baseline(name, store, file), store.judges.uses(name, with_deleted=True)
    once_approved = {d.subject for d in decisions_on(name, store, file) if d.kind == "approve"}
    calibrations, current = (
        calibrations_of(name, store, file),
        current_versions(store, source).get(name),
    )

    def state(version: str) -> VersionState:
        if kept is None:
            return "draft"
        if version == kept.baseline.version:
            return "approved"
        return "superseded" if version in once_approved else "changed"

    def summary(known: JudgeVersion) -> VersionSummary:
        own = [use.accuracy for use in uses if use.version == known.version]
        return VersionSummary(
            version=known.version,
            state=state(known.version),
            model=str(known.settings["model"]),
            first_seen=known.first_seen,
            current=known.version == current,
            batches=len(own),
            accuracy=next((each for each in reversed(own) if each is not None), None),
            calibration=mark_of(calibrations, None, known.version),
        )

    return JudgeSummary(
        name=name,
        approval=kept.approval if kept else None,
        frozen_until=frozen_until(name, store, file),
        versions=tuple(map(summary, versions.values())),
    )


def _breaks(
    uses: Sequence[JudgeUse], versions: Versions, overlaps: Sequence[Overlap]
) -> Iterator[MethodBreak]:
    newest = {frozenset((overlap.before, overlap.after)): overlap for overlap in overlaps}
    for last, use in pairwise(uses):
        if last.version != use.version:
            yield MethodBreak(
                batch=use.batch,
                before=last.version,
                after=use.version,
                changed=tuple(version_diff(versions[last.version], versions[use.version]).changed),
                overlap=newest.get(frozenset((last.version, use.version))),
            )


def find_version(typed: str, versions: Sequence[JudgeVersion]) -> JudgeVersion:
    """From its hash or the start of that, with or without "name@" before it."""
    start = typed.rpartition("@")[2].strip().lower()
    found = {v.version: v for v in versions if start and v.version.startswith(start)}
    if len(found) == 1:
        return found.popitem()[1]
    cause = "more than one judge version" if found else "no judge version"
    raise InputError(f'"{typed}" matches {cause}.\n`pairwise judge` lists the versions.')
