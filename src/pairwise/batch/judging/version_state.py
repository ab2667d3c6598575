"""Where a judge's version stands: which baseline it is held to, and whether it may run at all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property

from pairwise.calls.billing import Billing
from pairwise.checks.check import FullCheck, Inherited
from pairwise.checks.light_check import MOST_AGE, MOST_IN_A_ROW
from pairwise.checks.registry import fault
from pairwise.errors import InputError
from pairwise.judges.packets import Packets
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import Waiver
from pairwise.records.judging.plans import Setup
from pairwise.records.settings.judges import Judge
from pairwise.records.versions.history import BaselineFile, Decision, JudgeVersion, KeptBaseline
from pairwise.store.store import Store


@dataclass(frozen=True)
class Member:
    """One judge of a tournament, ready to be called."""

    name: str
    judge: Judge
    packets: Packets
    billing: Billing
    kept: KeptBaseline | None
    """The baseline that it is held to: the approved one, or else this version's own."""
    frozen_until: date | None
    cache: dict[str, int]
    """Stored calls that it need not make again, by packet."""
    waivers: tuple[Waiver, ...] = ()
    """What releases of this batch have set aside."""
    inherited: Inherited | None = None
    """Those calls of the cache that come from a quarantined batch."""
    full_check: FullCheck | None = None

    @property
    def version(self) -> str:
        return self.packets.version

    @cached_property
    def bulk_billing(self) -> Billing:
        """For pairs and criteria. `billing` is for the calls that are made live."""
        return Billing.as_delivered(self.judge)

    @cached_property
    def default_packets(self) -> Packets:
        """What the same model would be shown without the user's own instructions."""
        default = {"rubric": None, "prompt": None, "dimensions": None, "examples": ()}
        return Packets(self.judge.model_copy(update=default))

    @property
    def changed(self) -> bool:
        """Another version is the approved one, and no release has waived that."""
        return bool(self.change) and not any(waiver.check == "version" for waiver in self.waivers)

    @property
    def differs(self) -> bool:
        """It was released with other verdicts on real pairs than before, so none may be reused."""
        return any(fault(waiver.check).on_real_pairs for waiver in self.waivers)

    @property
    def change(self) -> str | None:
        if self.kept is None or self.kept.baseline.version == self.version:
            return None
        return (
            f'Judge "{self.name}" changed from the approved version {self.kept.baseline.version} '
            f"to {self.version}"
        )

    @property
    def approved(self) -> bool:
        return self.kept is not None and self.kept.approval is not None and not self.change

    def unseen(self, anchors: Sequence[Anchor]) -> list[Anchor]:
        """The anchors that can check this judge. Its few-shot examples prove nothing."""
        shown = {example.pair for example in self.judge.examples}
        return [anchor for anchor in anchors if anchor.pair not in shown]

    def as_version(self) -> JudgeVersion:
        settings, now = self.packets.settings, datetime.now(UTC)
        return JudgeVersion(name=self.name, version=self.version, settings=settings, first_seen=now)

    def objection(self, batch: str) -> str | None:
        """Why this version may not judge a tournament, whatever the checks find."""
        if not self.changed:
            return None
        change = self.change
        if self.frozen_until:
            return f"{change}, and is frozen until {self.frozen_until}. Restore its settings."
        return f"{change}. To accept it, run: pairwise judge approve {batch} --reason TEXT"


def members_of(setup: Setup, store: Store, decisions: Sequence[Decision] = ()) -> list[Member]:
    """A batch's judges, the main one first."""
    members = [
        member_for(
            name, judge, store, setup.baselines, reuse=not setup.fresh, began=setup.versions[name]
        )
        for name, judge in setup.tournament.judges.items()
    ]
    for member in members:
        if member.version != setup.versions[member.name]:
            raise InputError(
                f"This batch began with version {setup.versions[member.name]} of judge "
                f'"{member.name}", whose default packet this release of pairwise has changed.\n'
                "Resume it with the release that began it, or run the tournament again."
            )
    waivers = [waiver for decision in decisions for waiver in decision.waived]
    members = [replace(m, waivers=tuple(w for w in waivers if w.judge == m.name)) for m in members]
    return [replace(member, cache={}) if member.differs else member for member in members]


def member_for(
    name: str,
    judge: Judge,
    store: Store,
    file: BaselineFile | None,
    *,
    reuse: bool = False,
    began: str | None = None,
) -> Member:
    """`began` is the version with which a stored batch began."""
    if judge.provider == "local" and judge.sum_orders is None:
        # A batch or a baseline that was made without the sum keeps its rule, and so its version.
        unsummed = Packets(judge).version
        held = baseline_of(name, unsummed, store, file)
        if (began or (held and held.baseline.version)) != unsummed:
            judge = judge.model_copy(update={"sum_orders": True})
    packets = Packets(judge)
    kept = baseline_of(name, packets.version, store, file)
    cache = store.calls.cache(name, packets.version, kept.key) if kept and reuse else {}
    full = _recent_full_check(name, kept, store) if kept and reuse else None
    frozen = frozen_until(name, store, file)
    return Member(name, judge, packets, Billing(judge), kept, frozen, cache, full_check=full)


def _recent_full_check(name: str, kept: KeptBaseline, store: Store) -> FullCheck | None:
    """The last one, if it is recent enough, and no check of the judge has failed since."""
    light = 0
    for batch, baseline in store.judges.checked_since(name, datetime.now(UTC) - MOST_AGE):
        if baseline != kept.key:
            return None
        result = store.batches.result(batch)
        judge = next(each for each in result.judges if each.name == name)
        same = judge.version == kept.baseline.version
        if not (same and result.status == "trusted" and judge.health):
            return None
        if judge.health.depth == "full":
            return FullCheck(result.short_name, light)
        if (light := light + 1) == MOST_IN_A_ROW:
            return None
    return None


def baseline_of(
    name: str, version: str, store: Store, file: BaselineFile | None
) -> KeptBaseline | None:
    """The one that a version is held to: the approved one, or else its own."""
    # An imported batch brings along the draft's baseline that it was held to.
    brought = file.judges.get(name) if file else None
    return (
        approved_baseline(name, store, file)
        or (brought if brought and brought.baseline.version == version else None)
        or store.judges.draft(name, version)
    )


def approved_baseline(name: str, store: Store, file: BaselineFile | None) -> KeptBaseline | None:
    """The baseline of the newest approval, whether the store or the file has it."""
    baselines = store.judges.approved(name), file.judges.get(name) if file else None
    approvals = {kept.approval.at: kept for kept in baselines if kept and kept.approval}
    return approvals[max(approvals)] if approvals else None


def decisions_on(name: str, store: Store, file: BaselineFile | None) -> list[Decision]:
    """What people decided about a judge, here or where the file was written. The oldest first."""
    decisions: list[Decision | None] = [*store.judges.decisions(name)]
    if file and name in file.judges:
        decisions.append(file.judges[name].approval)
    if file and name in file.credentials:
        decisions.append(file.credentials[name].freeze)
    return sorted(dict.fromkeys(filter(None, decisions)), key=lambda decision: decision.at)


def last_freeze(name: str, store: Store, file: BaselineFile | None) -> Decision | None:
    """The newest decision to freeze a judge, or to lift its freeze."""
    newest_first = reversed(decisions_on(name, store, file))
    return next((d for d in newest_first if d.kind in ("freeze", "unfreeze")), None)


def frozen_until(name: str, store: Store, file: BaselineFile | None) -> date | None:
    freeze = last_freeze(name, store, file)
    until = freeze.until if freeze else None
    return until if until and until >= datetime.now(UTC).date() else None
