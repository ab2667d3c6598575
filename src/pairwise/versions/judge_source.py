"""Where a command finds the judge that it is about: a tournament file, or a batch."""

import os
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pairwise.batch.imported import check_may_run, is_imported
from pairwise.batch.judging.version_state import Member, member_for, members_of
from pairwise.batch.plan.preflight import Keys, preflight
from pairwise.calls.budget import Ledger
from pairwise.calls.controls import Controls, Meter, OnProgress
from pairwise.errors import InputError
from pairwise.readers.formats.files import suffix
from pairwise.readers.formats.yaml_files import locate, read_yaml
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.baselines import read_baselines
from pairwise.readers.inputs.tournament import read_tournament
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import BaselineFile
from pairwise.store.store import Store

PathLike = str | os.PathLike[str]

DEFAULT_FILE = Path("tournament.yaml")


@dataclass(frozen=True)
class JudgeSource:
    """A tournament's judges. Its candidates' files, keys and programs need not be there."""

    tournament: Tournament
    origin: Path | str
    """The tournament file, or the batch."""
    baseline_path: Path | None
    baselines: BaselineFile | None
    versions: dict[str, str] = field(default_factory=dict)
    """By judge, those with which the batch began."""

    @classmethod
    def from_file(cls, file: PathLike, baseline: PathLike | None = None) -> "JudgeSource":
        tournament = read_tournament(file := Path(file))
        named = tournament.calibration.baseline
        path = Path(baseline) if baseline else file.parent / named if named else None
        return cls(tournament, file, path, read_baselines(path) if path else None)

    @classmethod
    def from_batch(cls, batch: str, store: Store, baseline: PathLike | None) -> "JudgeSource":
        check_may_run(batch, store)
        setup = store.batches.setup(batch)
        members_of(setup, store)  # Refuses a batch whose versions this release cannot rebuild.
        tasks, named = setup.tournament.tasks, setup.tournament.calibration.baseline
        # A batch does not know its folder. Where the tasks are here, this is taken to be it.
        at_home = Path(tasks if isinstance(tasks, str) else tasks.path).exists()
        at_home &= not is_imported(store.batches.decisions(batch))  # An export chooses no path.
        path = Path(baseline) if baseline else Path(named) if named and at_home else None
        file = read_baselines(path) if path else None
        return cls(setup.tournament, batch, path, file or setup.baselines, setup.versions)

    def members(self, store: Store, only: str | None = None) -> list[Member]:
        """Every judge, the main one first, or only the one of that name."""
        judges = self.tournament.judges
        names = [choose(only, judges, "judge", str(self.origin))] if only else judges
        return [
            member_for(name, judges[name], store, self.baselines, began=self.versions.get(name))
            for name in names
        ]

    def anchors(self, store: Store) -> tuple[Anchor, ...]:
        if isinstance(self.origin, Path):
            return read_anchors(self.tournament.anchors, self.origin.parent)
        return store.batches.inputs(self.origin).anchors

    def anchors_for(self, member: Member, store: Store) -> list[Anchor]:
        listed = self.anchors(store)
        if (anchors := member.unseen(listed)) or not listed:
            return anchors
        raise InputError(
            f'Every anchor is a few-shot example of judge "{member.name}", so none can check it.\n'
            "Add anchors that it is not shown."
        )

    def check_ready(self, members: Sequence[Member]) -> None:
        """Refuse a missing key or price, before Ray starts."""
        for member in members:
            seat = list(self.tournament.judges).index(member.name)
            home: Keys = ("panel", seat - 1) if seat else ("judge",)

            def place(keys: Keys, home: Keys = home) -> str:
                if isinstance(self.origin, Path):
                    return locate(self.origin, (*home, *keys[1:]))
                return f"batch {self.origin}"

            alone = {"judge": member.judge, "panel": (), "candidates": (), "verifiers": ()}
            tournament = self.tournament.model_copy(update=alone)
            inputs = Inputs.model_construct(tournament=tournament, tasks=(), outputs={}, anchors=())
            preflight(inputs, place)

    def check_budget(self, calls: int, remedy: str, cost: float | None = None) -> None:
        """Refuse work that cannot be finished, before any of it is paid for."""
        budget = self.tournament.budget
        if budget.max_calls and calls > budget.max_calls:
            over = f"{calls:,} calls, and the `budget` of {self.origin} allows {budget.max_calls:,}"
        elif budget.max_cost and cost and cost > budget.max_cost:
            over = (
                f"about ${cost:.3g}, and the `budget` of {self.origin} allows ${budget.max_cost:g}"
            )
        else:
            return
        raise InputError(f"This takes {over}.\n{remedy}")

    def controls(self, progress: OnProgress | None, stop: threading.Event | None) -> Controls:
        return Controls(Ledger(self.tournament.budget), Meter(progress), stop or threading.Event())


def nearby_source(file: PathLike | None, baseline: PathLike | None = None) -> JudgeSource | None:
    """The file given, or else the working directory's tournament file, if it has one."""
    if file or DEFAULT_FILE.exists():
        return JudgeSource.from_file(file or DEFAULT_FILE, baseline)
    return None


def is_tournament(path: Path) -> bool:
    """Anchors and golden sets can be YAML too."""
    data = read_yaml(path).data() if suffix(path) in (".yaml", ".yml") else None
    return isinstance(data, dict) and bool({"judge", "candidates", "tasks"} & data.keys())


def choose(wanted: str | None, names: Collection[str], noun: str, where: str) -> str:
    """`wanted` if it is among `names`. Without one, the only name that there is."""
    listed = ", ".join(names)
    if wanted is None and len(names) > 1:
        raise InputError(f"There is more than one {noun} in {where}.\nName one of: {listed}.")
    if not names:
        raise InputError(f"There is no {noun} in {where}.")
    if wanted is not None and wanted not in names:
        raise InputError(f'There is no {noun} "{wanted}" in {where}.\nName one of: {listed}.')
    return wanted or next(iter(names))
