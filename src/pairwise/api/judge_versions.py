"""Look at judges: their versions, what differs between two, and their history."""

from pairwise.errors import InputError, NotFoundError
from pairwise.judges.version_diff import version_diff
from pairwise.records.versions.summaries import (
    JudgeHistory,
    JudgeSummary,
    VersionDiff,
)
from pairwise.store.store import StoreRef, open_store
from pairwise.versions.judge_source import PathLike, choose, nearby_source
from pairwise.versions.summaries import (
    current_versions,
    find_version,
    history_in,
    judges_in,
    known_versions,
)


def judges(*, tournament: PathLike | None = None, store: StoreRef = None) -> list[JudgeSummary]:
    """Every judge of the store and of `tournament`, which is ./tournament.yaml by default."""
    source = nearby_source(tournament)
    with open_store(store) as opened:
        return judges_in(opened, source)


def history(
    name: str | None = None, *, tournament: PathLike | None = None, store: StoreRef = None
) -> list[JudgeHistory]:
    """How each judge, or the one named, fared in its batches, and what was decided about it."""
    source = nearby_source(tournament)
    with open_store(store) as opened:
        return history_in(opened, name, source)


def diff(
    before: str | None = None,
    after: str | None = None,
    *,
    judge: str | None = None,
    tournament: PathLike | None = None,
    store: StoreRef = None,
) -> VersionDiff:
    """What differs between two versions. `after` is by default the newest, or the file's."""
    source = nearby_source(tournament)
    with open_store(store) as opened:
        known = known_versions(opened, source)
        current = current_versions(opened, source)
    every = [version for versions in known.values() for version in versions.values()]
    if judge:
        every = list(known[choose(judge, known, "judge", "the store")].values())
    if before and after:
        return version_diff(find_version(before, every), find_version(after, every))
    first = find_version(before, every) if before else None
    changed = [name for name, versions in known.items() if len(versions) > 1]
    name = first.name if first else judge or choose(None, changed or known, "judge", "the store")
    newest_last = sorted(known[name].values(), key=lambda v: v.version == current.get(name))
    if len(newest_last) < 2:
        raise InputError(
            f'Judge "{name}" has only the version {newest_last[0].version}.\n'
            "Change its settings in the tournament file, and this shows what differs."
        )
    return version_diff(first or newest_last[-2], newest_last[-1])


def stored_judges(*, store: StoreRef) -> list[JudgeSummary]:
    """As `judges`, but no file is read."""
    with open_store(store) as opened:
        return judges_in(opened)


def stored_history(name: str, *, store: StoreRef) -> JudgeHistory:
    """As `history`, but no file is read."""
    with open_store(store) as opened:
        if name not in known_versions(opened, None):
            raise NotFoundError(f'There is no judge "{name}".\nThe list of judges has their names.')
        return history_in(opened, name)[0]
