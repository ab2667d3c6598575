"""What labels add up to: the judge against people, and people against each other."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import polars as pl

from pairwise.ranking.win_rate import mean_score
from pairwise.rater_agreement.measure import measure_agreement
from pairwise.rater_agreement.reliability import krippendorff_alpha
from pairwise.records.review.agreement import Agreement, Label, Labelled
from pairwise.records.review.audits import LabelSummary, ReviewerAgreement, SliceAgreement
from pairwise.records.review.queue import HumanLabel, LabelledItem, Scope
from pairwise.review.current_result import result_of
from pairwise.store.store import Store

_SPLIT = 20


def label_summary(store: Store, scope: Scope) -> LabelSummary:
    """Only first labels count here: a later one is given with the judge's verdict in view."""
    return store.while_unchanged(scope.batch, _of_batch) if scope.batch else _summary(store, scope)


def _of_batch(store: Store, batch: str) -> LabelSummary:
    return _summary(store, Scope(batch))


def _summary(store: Store, scope: Scope) -> LabelSummary:
    labelled, sizes = store.queue.labelled(scope), store.queue.slices(scope)
    pairs = [each for each in labelled if each.item.judge_winner and not each.item.only_drawn]
    aimed = sum(each.item.only_drawn for each in store.queue.pairs(scope.batch or ""))
    queued = {True: sizes.get(("pair", True), 0), False: sizes.get(("pair", False), 0) - aimed}
    random, doubtful = (
        _against_judge([each for each in pairs if each.item.random == drawn], queued[drawn])
        for drawn in (True, False)
    )
    return LabelSummary(
        items=sum(sizes.values()),
        labelled=len(labelled),
        reviewers=tuple(sorted({name for each in labelled for name in each.current})),
        random=random,
        doubtful=doubtful,
        criteria=_by_criterion(labelled),
        between_reviewers=_between_reviewers(labelled),
        warnings=tuple(_warnings(random)),
        people=result_of(store, scope.batch).people if scope.batch else None,
    )


def _answers(labels: dict[str, HumanLabel], criterion: str | None) -> dict[str, Label]:
    given = {name: g.grades.get(criterion) if criterion else g.winner for name, g in labels.items()}
    return {name: label for name, label in given.items() if label}


def _against_judge(pairs: Sequence[LabelledItem], queued: int) -> SliceAgreement:
    rows = [
        Labelled(id=each.item.id, human=_answers(each.blind, None), judge=each.item.judge_winner)
        for each in pairs
    ]
    # Not against the majority: leaving out the pairs that split people would flatter the judge.
    scores = [
        (each.item.task_id, fmean(label == row.judge for label in row.human.values()))
        for each, row in zip(pairs, rows, strict=True)
    ]
    frame = pl.DataFrame(scores, {"task": pl.String, "score": pl.Float64}, orient="row")
    return SliceAgreement(
        pairs=queued,
        labelled=len(rows),
        agreement=mean_score(frame),
        kappa=measure_agreement(rows).kappa if rows else None,
    )


def _by_criterion(labelled: Sequence[LabelledItem]) -> dict[str, Agreement]:
    rows: dict[str, list[Labelled]] = {}
    for each in labelled:
        for name, grade in each.item.judge_grades.items():
            row = Labelled(id=each.item.id, human=_answers(each.blind, name), judge=grade)
            rows.setdefault(name, []).append(row)
    # Naming the items would tell the judge's grade to a reviewer who has yet to label them.
    return {
        name: measure_agreement(own).model_copy(update={"disagreements": ()})
        for name, own in rows.items()
    }


def _between_reviewers(labelled: Sequence[LabelledItem]) -> ReviewerAgreement:
    questions = [
        (each, criterion)
        for each in labelled
        if len(each.current) > 1
        for criterion in tuple(each.item.criteria) or (None,)
    ]
    units = [list(_answers(each.blind, criterion).values()) for each, criterion in questions]
    split = [e.item.id for e, c in questions if len(set(_answers(e.current, c).values())) > 1]
    # Over two scales at once, alpha would give credit for never calling a pair a "pass".
    one_scale = len({each.item.kind for each, _ in questions}) == 1
    of_pairs = [unit for unit, (_, c) in zip(units, questions, strict=True) if c is None]
    return ReviewerAgreement(
        shared=len(units),
        unanimous=sum(len(set(unit)) == 1 for unit in units),
        alpha=krippendorff_alpha(units if one_scale else of_pairs),
        split=tuple(dict.fromkeys(split))[:_SPLIT],
    )


def _warnings(random: SliceAgreement) -> Iterator[str]:
    if 0 < random.labelled < random.pairs:
        yield (
            f"{random.pairs - random.labelled:,} of the {random.pairs:,} random pairs have no "
            "label. If they were skipped for being hard, the estimate flatters the judge."
        )
