"""Plan a tournament before Ray starts, and freeze it as a batch."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain

from pairwise.batch.judging.version_state import Member, member_for
from pairwise.batch.outputs.entries import Entries
from pairwise.batch.outputs.produce import producers, without
from pairwise.batch.outputs.verify import screened
from pairwise.batch.plan.planner import Planner
from pairwise.checks.model_names import family_warning
from pairwise.errors import InputError
from pairwise.ranking.schedules.looks import risk_shares
from pairwise.readers.inputs.size_limits import BatchSize
from pairwise.records.base import digest
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Margin, Plan, Setup
from pairwise.records.results.batch import JudgeResult, PairCounts, Result
from pairwise.records.settings.candidates import ModelCandidate
from pairwise.records.settings.gates import WinRateGate
from pairwise.records.versions.history import BaselineFile
from pairwise.store.batches.outputs import StoredOutput
from pairwise.store.batches.short_names import slug_of
from pairwise.store.store import Store

MAX_CRITERIA = 5


@dataclass(frozen=True)
class Prepared:
    """A tournament that has passed every check, and is not a batch yet."""

    inputs: Inputs
    setup: Setup
    members: list[Member]
    recorded: list[StoredOutput]
    planner: Planner

    def preview(self) -> Plan:
        """The estimate, with the margins that its tasks can detect and what stopping would save."""
        from pairwise.batch.plan.stop_costs import early_stop_costs  # scipy is slow to import.
        from pairwise.ranking.win_rate import detectable_margin

        plan, gates = self.setup.estimate, self.inputs.tournament.gates
        if plan.schedule == "adaptive":
            return plan
        last_share = risk_shares(len(plan.looks) or 1)[-1]
        rivals = plan.candidates - 1
        duels = rivals if plan.schedule == "incumbent" else rivals * plan.candidates // 2
        met = min(plan.tasks, plan.pairs // duels)
        tagged = Counter(tag for task in self.inputs.tasks for tag in (None, *task.tags))
        asked = [
            (gate.win_rate_above, gate.confidence, gate.tag)
            for gate in gates
            if isinstance(gate, WinRateGate)
        ]
        margins = tuple(
            Margin(
                threshold=threshold,
                confidence=confidence,
                tag=tag,
                tasks=(tasks := met * tagged[tag] // tagged[None]),
                margin=round(
                    detectable_margin(tasks, confidence=1 - (1 - confidence) * last_share), 6
                ),
            )
            for threshold, confidence, tag in dict.fromkeys(asked or [(0.5, 0.95, None)])
        )
        stops = tuple(
            early_stop_costs(self.planner, plan, self.inputs.tournament, self.inputs.tasks, met)
        )
        saves = any(each.tasks < plan.tasks for each in stops) and plan.paid_pairs
        return plan.model_copy(update={"margins": margins, "early_stops": stops if saves else ()})

    def freeze(self, store: Store, batch: str | None = None) -> str:
        """Store it as a new batch, and return the batch's id."""
        tournament, now = self.inputs.tournament, datetime.now(UTC)
        if batch and store.batches.exists(batch):
            raise InputError(f"The store already has a batch {batch}.\nResume it, or start anew.")
        while not batch or store.batches.exists(batch):
            batch = new_batch_id(tournament.name, digits=4)
        judge, *panel = (
            JudgeResult(name=m.name, version=m.version, model=m.judge.model, approved=m.approved)
            for m in self.members
        )
        plan = self.setup.estimate
        result = Result(
            batch=batch,
            label=self.inputs.label,
            commit=self.inputs.commit,
            status="queued",
            judge=judge,
            panel=tuple(panel),
            pairs=PairCounts(planned=plan.pairs, pending=plan.pairs),
            warnings=self.setup.warnings,
            name=tournament.name,
            created=now,
            schedule=plan.schedule,
            seed=tournament.seed,
            anchor_set=digest([a.model_dump(mode="json") for a in self.inputs.anchors])[:12],
            task_set=digest([(task.id, task.prompt) for task in self.inputs.tasks])[:12],
        )
        for member in self.members:
            store.judges.add_version(member.as_version())
        store.batches.create(result, self.setup, self.inputs, self.recorded)
        return batch


def new_batch_id(name: str, digits: int = 8) -> str:
    """An id for a batch of the named tournament. Few digits need a look at the ids in use."""
    return f"{slug_of(name)}-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(digits // 2)}"


def prepare(
    inputs: Inputs,
    baselines: BaselineFile | None,
    store: Store,
    fresh: bool,
    file: str | None = None,
) -> Prepared:
    """Verify the outputs that exist, and plan with stand-ins for those that do not."""
    tournament = inputs.tournament
    BatchSize(tournament, inputs.tasks).add(chain(*inputs.outputs.values()))
    checks = {name for each in inputs.outputs.values() for o in each for name in o.checks}
    try:
        tournament.check_gated_verifiers(checks)
        tournament.check_gated_tags(inputs.tasks)
    except ValueError as error:
        raise InputError(f"In the tournament, {error}.") from None
    members = [
        member_for(name, judge, store, baselines, reuse=not fresh)
        for name, judge in tournament.judges.items()
    ]
    recorded = [
        screened(name, output, tournament)
        for name, outputs in inputs.outputs.items()
        for output in outputs
    ]
    expected, items = list(recorded), []
    for producer in producers(inputs):
        reused = [] if fresh else producer.reused(producer.units, store)
        item, stand_ins = producer.estimate(
            without(producer.units, producer.candidate.name, reused)
        )
        expected += [*reused, *stand_ins]
        items.append(item)
    entries = Entries(inputs.tasks, [c.name for c in tournament.candidates], expected)
    planner = Planner(tournament, inputs.anchors, entries, members, outputs=items)
    plan = planner.plan()
    warnings = (*_warnings(inputs, members, baselines), *plan.warnings)
    objections = filter(None, (member.objection("latest") for member in members))
    setup = Setup(
        tournament=tournament,
        versions={member.name: member.version for member in members},
        baselines=baselines,
        fresh=fresh,
        estimate=plan.model_copy(update={"warnings": (*objections, *warnings)}),
        warnings=warnings,
        file=file,
    )
    return Prepared(inputs, setup, members, recorded, planner)


def _warnings(
    inputs: Inputs, members: Sequence[Member], baselines: BaselineFile | None
) -> Iterator[str]:
    tournament = inputs.tournament
    yield from inputs.notes
    models = {
        c.name: c.model if isinstance(c, ModelCandidate) else c.family or c.name
        for c in tournament.candidates
    }
    yield from filter(None, (family_warning(member.judge.model, models) for member in members))
    for member in members:
        if member.judge.provider == "local" and member.judge.sum_orders is None:
            yield (
                f"{member.name} names a winner in each order alone, as its baseline did. It is "
                "right more often with `sum_orders: true`, which makes a new judge version."
            )
    if len(tournament.criteria) > MAX_CRITERIA:
        yield (
            f"There are {len(tournament.criteria)} criteria. Each needs a golden set of its own, "
            f"and more than {MAX_CRITERIA} are rarely kept up."
        )
    if (path := tournament.calibration.baseline) and baselines is None:
        yield f"The baseline file {path} does not exist. `pairwise judge approve` writes it."
