"""Judge a finished batch's pairs with another version, and see what that changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import polars as pl

from pairwise.batch.judging.replies import Replies
from pairwise.batch.judging.version_state import Member
from pairwise.batch.outputs.stored_entries import stored_entries
from pairwise.batch.plan.estimates import judge_items, take_census
from pairwise.batch.results.coverage import pair_gap
from pairwise.batch.results.outcomes import outcome_of
from pairwise.batch.results.rankings import rank_batch
from pairwise.checks.anchors import anchor_cases
from pairwise.errors import InputError
from pairwise.ranking.schedules.fixed import shuffled
from pairwise.ranking.win_rate import mean_score
from pairwise.rater_agreement.reliability import cohen_kappa
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import CheckPlan, JudgeHealth, PlannedCheck
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.results.stopping import overall_sample
from pairwise.records.settings.tournament import VerifierSample
from pairwise.records.versions.overlaps import Overlap, OverlapPlan, RatingShift
from pairwise.store.store import Store
from pairwise.versions.approve import measure
from pairwise.versions.standalone_run import Runner

_EXAMPLES = 20
_SIDES = (1, -1, 0)


class Overlapping:
    """`size` limits the pairs that `member` judges to a seeded sample."""

    def __init__(
        self, batch: str, member: Member, anchors: Sequence[Anchor], store: Store, size: int | None
    ) -> None:
        self._member, self._anchors = member, anchors
        self._result = result = store.batches.result(batch)
        rules = store.batches.setup(batch).tournament
        self._control, self._reference = rules.control, rules.reference
        self._earlier = next((j for j in result.judges if j.name == member.name), result.judge)
        self._entries = entries = stored_entries(batch, store)
        name, replies = self._earlier.name, Replies()
        for call in store.calls.of(batch, judge=name):
            replies.add(call)
        stored = overall_sample(store.batches.outcomes(batch), result.stopping)
        scheduled = sorted(entries.pairing(o.pair) for o in stored)
        outcomes = [outcome_of(pairing, entries, {name: replies}) for pairing in scheduled]
        self._before = _sample([o for o in outcomes if o.score is not None], size, result.seed)
        self._pairings = [entries.pairing(o.pair) for o in self._before if o.basis == "judge"]
        if not self._pairings:
            raise InputError(
                f"Batch {batch} is {result.status}, and has no judged pair to compare with.\n"
                "Name one that the earlier version judged: `pairwise judge history` lists them."
            )

    def plan(self) -> OverlapPlan:
        asked = tuple(case.question for case in anchor_cases(self._anchors, baseline=None))
        check = PlannedCheck(name="anchors", stage="opening", calls=len(asked), questions=asked)
        checks = CheckPlan(checks=(check,), worst_case=len(asked))
        census = take_census(self._pairings, self._entries, [self._member])
        items = tuple(judge_items(self._member, census, checks, VerifierSample(share=0)))
        return OverlapPlan(
            judge=self._member.name,
            batch=self._result.batch,
            before=self._earlier.version,
            after=self._member.version,
            pairs=len(self._pairings),
            calls=sum(item.calls for item in items),
            cost=sum(item.cost or 0 for item in items) if self._member.billing.priced else None,
            items=items,
        )

    def run(self, runner: Runner, min_accuracy: float) -> Overlap:
        name, entries, batch = self._member.name, self._entries, self._result.batch
        requests = [r for p in self._pairings for r in entries.requests(name, p, "pair")]
        finished = [overlap.sitting for overlap in runner.store.judges.overlaps(name)]
        with runner.of(self._member, "overlap", batch, finished=finished) as standalone:
            health, _ = measure(standalone, self._anchors, (), min_accuracy)
            answers = standalone.answers(f"Judging with {name}", requests)
        replies = Replies()
        for request, answer in zip(requests, answers, strict=True):
            replies.add(request.call(name, answer))
        after = [
            outcome_of(entries.pairing(o.pair), entries, {name: replies}) for o in self._before
        ]

        both = [(a, b) for a, b in zip(self._before, after, strict=True) if b.score is not None]
        judged = [(a, b) for a, b in both if b.basis == "judge"]
        cells = Counter((_side(a), _side(b)) for a, b in judged)
        reversals = [a.pair for a, b in judged if _side(a) * _side(b) < 0]
        gap = pair_gap(after)
        return Overlap(
            judge=name,
            batch=batch,
            before=self._earlier.version,
            after=self._member.version,
            pairs=len(judged),
            failed=len(self._pairings) - len(judged),
            agreement=sum(cells[s, s] for s in _SIDES) / len(judged) if judged else None,
            kappa=cohen_kappa([[cells[a, b] for b in _SIDES] for a in _SIDES]),
            reversals=len(reversals),
            examples=tuple(reversals[:_EXAMPLES]),
            shifts=self._shifts(both) if self._result.ranking and not gap else None,
            health=health,
            warnings=tuple(self._warnings(health, gap)),
            spend=runner.spend,
            at=datetime.now(UTC),
            seed=self._result.seed,
            sitting=standalone.key,
        )

    def _shifts(self, both: Sequence[tuple[Outcome, Outcome]]) -> tuple[RatingShift, ...]:
        before, after = (
            rank_batch(
                outcomes, self._entries, {}, self._control, None, self._reference
            ).overall.ranking
            for outcomes in zip(*both, strict=True)
        )
        # A difference of scores lies in -1..1, and `mean_score` takes scores in 0..1.
        gains = defaultdict(list)
        for a, b in both:
            gain = ((b.score or 0) - (a.score or 0)) / 2
            gains[a.left].append((a.task, 0.5 + gain))
            gains[a.right].append((a.task, 0.5 - gain))
        now, shifts = {standing.candidate: standing for standing in after}, []
        for was in before:
            name = was.candidate
            mean = mean_score(pl.DataFrame(gains[name], ["task", "score"], orient="row"))
            assert mean
            shifts.append(
                RatingShift(
                    candidate=name,
                    before=was.rating,
                    after=now[name].rating,
                    shift=round(now[name].rating - was.rating, 6),
                    rank_before=was.rank,
                    rank_after=now[name].rank,
                    win_rate_shift=round(2 * mean.rate - 1, 6),
                    low=None if mean.low is None else round(2 * mean.low - 1, 6),
                    high=None if mean.high is None else round(2 * mean.high - 1, 6),
                )
            )
        return tuple(shifts)

    def _warnings(self, health: JudgeHealth, gap: str | None) -> Iterator[str]:
        result = self._result
        if not result.ranking:
            yield f"Batch {result.batch} is {result.status}, so there are no ratings to compare."
        if gap:
            yield f"No ratings for the new version: only {gap}"
        if not health.sound:
            yield "The new version fails its anchors: its ratings show only how far off it is."
        if self._earlier.version == self._member.version:
            yield "Both versions are the same, so this shows the judge's noise and drift."
        if result.ranking and len(self._pairings) < result.pairs.judged - result.pairs.identical:
            yield "Both ratings are fitted to the sample, so they differ from the batch's own."


def _sample(outcomes: Sequence[Outcome], size: int | None, seed: int) -> list[Outcome]:
    """`size` judged pairs, and in proportion those that verifiers decided, which cost nothing."""
    chosen, judged = [], 0
    for index in shuffled(range(len(outcomes)), seed, "overlap"):
        judged += outcomes[index].basis == "judge"
        if size is not None and judged > size:
            break
        chosen.append(index)
    return [outcomes[index] for index in sorted(chosen)]


def _side(outcome: Outcome) -> int:
    """1 where the left output wins, -1 where the right does, and 0 for a tie."""
    assert outcome.score is not None
    return (outcome.score > 0.5) - (outcome.score < 0.5)
