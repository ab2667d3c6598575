"""List a set of anchors, with its flaws and what a judge's baseline makes of each."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from pairwise.batch.judging.version_state import approved_baseline
from pairwise.checks.anchor_lint import lint_anchors
from pairwise.checks.anchors import anchor_cases
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Baseline
from pairwise.records.settings.tournament import Calibration
from pairwise.records.versions.anchor_lists import AnchorList, AnchorUse, ListedAnchor
from pairwise.store.store import Store, StoreRef, open_store
from pairwise.versions.judge_source import (
    DEFAULT_FILE,
    JudgeSource,
    PathLike,
    choose,
    is_tournament,
)


def anchors(
    source: PathLike = DEFAULT_FILE, *, judge: str | None = None, store: StoreRef = None
) -> AnchorList:
    """`source` is a tournament file, a file of anchors, or the name of a bundled set."""
    with open_store(store) as opened:
        if is_tournament(Path(source)):
            tournament = JudgeSource.from_file(source)
            member, listed = tournament.members(opened, judge)[0], tournament.anchors(opened)
            judge, kept, usable = member.name, member.kept, member.unseen(listed)
            floor = tournament.tournament.calibration.min_accuracy
        else:
            listed = read_anchors(str(source), Path())
            judge = _stored_judge(judge, opened)
            kept = approved_baseline(judge, opened, None) if judge else None
            usable, floor = list(listed), Calibration().min_accuracy
    baseline, ids = kept.baseline if kept else None, {anchor.id for anchor in usable}
    return AnchorList(
        judge=judge,
        anchors=tuple(_listed(anchor, baseline, ids if judge else None) for anchor in listed),
        flaws=tuple(lint_anchors(usable, min_accuracy=floor, today=datetime.now(UTC).date())),
    )


def _stored_judge(wanted: str | None, store: Store) -> str | None:
    """The judge that is asked for, or else the store's only approved one."""
    names = dict.fromkeys(version.name for version in store.judges.versions())
    if wanted:
        return choose(wanted, names, "judge", "the store")
    approved = [name for name in names if store.judges.approved(name)]
    return approved[0] if len(approved) == 1 else None


def _listed(
    anchor: Anchor, baseline: Baseline | None, usable: Collection[str] | None
) -> ListedAnchor:
    cases = anchor_cases([anchor], baseline)
    hits = [case.earlier.winner == case.expected for case in cases if case.earlier]
    use: AnchorUse | None = None
    if usable is not None:
        is_new = baseline is not None and baseline.approved and not hits
        use = "example" if anchor.id not in usable else "new" if is_new else "counted"
    return ListedAnchor(
        **anchor.model_dump(include=set(ListedAnchor.model_fields)),
        use=use,
        right_in_baseline=sum(hits) if hits else None,
    )
