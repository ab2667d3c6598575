"""What a schedule would cost, item by item, calling no judge."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from pairwise.batch.judging.judge_caller import CriterionCase
from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.entries import Entries
from pairwise.checks.check import Context
from pairwise.checks.planted.donors import OutputSample, TaskOutputs
from pairwise.judges.packets import Packet
from pairwise.providers.prices import BYTES_PER_TOKEN, size_of
from pairwise.ranking.schedules.fixed import Pairing, shuffled
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.calls import IN_JOB
from pairwise.records.judging.checks import CheckPlan
from pairwise.records.judging.pairs import Failure, Pair, Side
from pairwise.records.judging.plans import ItemKind, PlanItem
from pairwise.records.settings.tournament import Tournament, VerifierSample

REPLY_TOKENS = 200
"""A typical verdict. A model that reasons first writes several times as many."""
_SAMPLED_TASKS, _SAMPLED_CANDIDATES = 128, 6


@dataclass
class Census:
    """A schedule's pairs, counted."""

    pairs: int = 0
    decided: int = 0
    identical: int = 0
    can_fool: int = 0
    for_judge: int = 0
    too_long: int = 0
    chars: int = 0
    """Of the tasks and outputs in all pairs that a judge may see."""
    tasks: set[str] = field(default_factory=set)
    reused: Counter[str] = field(default_factory=Counter)
    """Calls, by judge."""


def take_census(pairings: Iterable[Pairing], entries: Entries, members: Sequence[Member]) -> Census:
    census = Census()
    limit = min(member.judge.max_output_chars for member in members)
    cached = [member for member in members if member.cache]
    for pairing in pairings:
        unit, left, right = pairing
        task, sizes = entries.units[unit][0], (entries[unit, left].size, entries[unit, right].size)
        census.pairs += 1
        census.tasks.add(task.id)
        basis, _ = entries.by_verifiers(pairing)
        if basis == "identical":
            census.identical += 1
            continue
        if basis == "pending":
            census.for_judge += 1
            census.too_long += max(sizes) > limit
            packets = entries.packets(pairing, "pair") if cached else ()
            for member in cached:
                census.reused[member.name] += sum(packet in member.cache for packet in packets)
        else:
            census.decided += 1
            if not entries.can_fool(pairing):
                continue
            census.can_fool += 1
        census.chars += len(task.prompt) + len(task.reference or "")
        census.chars += min(sizes[0], limit) + min(sizes[1], limit)
    return census


def sample_size(decided: int, sample: VerifierSample) -> int:
    """How many of the pairs that verifiers decided the judge also sees."""
    wanted = max(math.ceil(decided * sample.share), sample.minimum) if sample.share else 0
    return min(wanted, decided)


def sample_outputs(entries: Entries, seed: int, *, pending: bool = False) -> OutputSample:
    """Some outputs of some tasks, for the checks. `pending`: stand-ins are among them."""
    units = {task.id: unit for unit, (task, _) in reversed(list(enumerate(entries.units)))}
    chosen = sorted(units.values())
    candidates = shuffled(range(len(entries.names)), seed, "checks")
    tasks = []
    for unit in (
        chosen[at] for at in shuffled(range(len(chosen)), seed, "checks")[:_SAMPLED_TASKS]
    ):
        task = entries.units[unit][0]
        present = islice((c for c in candidates if entries.available(unit, c)), _SAMPLED_CANDIDATES)
        own = {c: entries[unit, c] for c in present}
        passed = {c: entry.side for c, entry in own.items() if entry.status == "pass"}
        failed = [entry.side for c, entry in own.items() if c not in passed]
        tasks.append(TaskOutputs(task.id, task.prompt, task.reference, passed, failed))
    return OutputSample(tasks, pending=pending)


def check_context(
    member: Member,
    anchors: Sequence[Anchor],
    tournament: Tournament,
    paid_pairs: int,
    longest: Pair | None,
    outputs: OutputSample,
) -> Context:
    """What the checks of one judge are told."""
    return Context(
        settings=tournament.calibration,
        anchors=member.unseen(anchors),
        baseline=member.kept.baseline if member.kept else None,
        pairs=paid_pairs,
        seed=tournament.seed,
        longest=longest,
        outputs=outputs,
        custom_rubric=member.default_packets.version != member.version,
        sums_orders=bool(member.judge.sum_orders),
        max_output_chars=member.judge.max_output_chars,
        may_cut_prompts=member.judge.provider != "local",  # That one refuses a long prompt openly.
        in_jobs=member.judge.delivery == "batch",
        may_stop_early=tournament.stop == "when_decided",
        waivers=member.waivers,
        inherited=member.inherited,
        full_check=member.full_check,
    )


def judge_items(
    member: Member, census: Census, checks: CheckPlan, sample: VerifierSample
) -> Iterator[PlanItem]:
    """The checks, the pairs and the sample of verified pairs."""
    empty = Pair(task="", a=Side(text=""), b=Side(text=""))
    seen = max(census.for_judge + census.can_fool, 1)
    per_call = _size(member.packets.pair(empty)) + census.chars / seen
    opening_calls, opening_size = 0, 0.0
    for check in checks.checks:
        size = sum(_size(member.packets.pair(question.pair)) for question in check.questions)
        what = f"{check.stage} check: {check.name}"
        kind: ItemKind = "closing_check" if check.stage == "closing" else "check"
        total, live = size or check.calls * per_call, check.name != IN_JOB
        yield _item(
            member, kind, what if live else f"checks {IN_JOB}", check.calls, total, live=live
        )
        if check.stage == "opening":
            opening_calls, opening_size = opening_calls + check.calls, opening_size + total
    paid = 2 * census.for_judge - census.reused[member.name]
    if paid and opening_calls and member.judge.delivery == "batch":
        what = "opening checks again, after --no-wait"  # Kept back as the closing check is.
        yield _item(member, "closing_check", what, opening_calls, opening_size, live=True)
    yield _item(member, "pairs", "pairs, in both orders", paid, paid * per_call)
    if blind := 2 * sample_size(census.can_fool, sample):
        what = "sample of pairs that verifiers decided"
        yield _item(member, "verifier_sample", what, blind, blind * per_call)


def criterion_items(member: Member, tournament: Tournament, entries: Entries) -> Iterator[PlanItem]:
    for criterion in tournament.criteria:
        version, sizes = member.packets.criterion_version(criterion), []
        for *_, request in entries.criterion_requests(criterion, version, entries.names):
            case = request.case
            if isinstance(case, CriterionCase) and request.packet not in member.cache:
                packet = member.packets.criterion(criterion, case.task, case.reference, case.output)
                sizes.append(_size(packet))
        yield _item(member, "criterion", f"criterion: {criterion.name}", len(sizes), sum(sizes))


def _size(packet: Packet | Failure) -> int:
    return size_of(packet.prompt) if isinstance(packet, Packet) else 0


def _item(
    member: Member, kind: ItemKind, what: str, calls: int, size: float, *, live: bool = False
) -> PlanItem:
    judge = member.judge
    reply = 1 if judge.provider == "local" else min(REPLY_TOKENS, judge.max_output_tokens)
    tokens_in, tokens_out = round(size / BYTES_PER_TOKEN), calls * reply
    # Priced as one mean call, since some tariffs rise with the length of a prompt.
    each = (member.billing if live else member.bulk_billing).likely_cost(
        tokens_in // max(calls, 1), reply
    )
    return PlanItem(
        by=member.name,
        kind=kind,
        what=what,
        calls=calls,
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cost=None if each is None else each * calls,
    )
