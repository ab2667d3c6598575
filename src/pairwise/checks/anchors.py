"""Anchors as questions: how a baseline knows them, and how answers to them are scored."""

from collections.abc import Iterable, Sequence

from pairwise.checks.questions import Case, answer_of, shown
from pairwise.records.base import digest
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import AnchorAnswers, AnchorScore, Answer, Baseline
from pairwise.records.judging.pairs import Question, Reply, Verdict


def anchor_key(anchor: Anchor) -> str:
    """What makes two anchors the same in a baseline: all that is shown, and the right answer."""
    sides = anchor.candidate_a, anchor.candidate_b
    return digest(anchor.task, anchor.reference, *sides, anchor.expected_winner, *anchor.parts)


def anchor_cases(anchors: Iterable[Anchor], baseline: Baseline | None) -> list[Case]:
    """Each anchor in both orders, side by side, with the baseline's answer where it has one."""
    cases = []
    for listed in anchors:
        anchor, known = _as_known(listed, baseline) if baseline else (listed, None)
        pair = anchor.pair
        for swapped in False, True:
            question = Question(pair=pair, swapped=swapped, purpose="anchor", subject=anchor.id)
            earlier = (known.swapped if swapped else known.straight) if known else None
            cases.append(Case(question, shown(anchor.expected_winner, swapped), anchor, earlier))
    return cases


def _as_known(anchor: Anchor, baseline: Baseline) -> tuple[Anchor, AnchorAnswers | None]:
    """An anchor that the baseline has with its diff in the text is still asked in that form."""
    for form in anchor, *([anchor.as_text()] if anchor.parts else []):
        if known := _known_answers(form, baseline):
            return form, known
    return anchor, None


def _known_answers(anchor: Anchor, baseline: Baseline) -> AnchorAnswers | None:
    """An anchor whose sides were exchanged asks the same two questions, and is no new one."""
    if known := baseline.anchors.get(anchor_key(anchor)):
        return known
    known = baseline.anchors.get(anchor_key(anchor.mirrored()))
    return known and known.model_copy(update={"straight": known.swapped, "swapped": known.straight})


def afresh(case: Case) -> Case:
    """The same question for a later check. What the baseline lacks, the opening supplies."""
    earlier = case.earlier or (answer_of(case.replies[0]) if case.replies else None)
    return Case(case.question, case.expected, case.anchor, earlier)


def shortest_with_a_winner(anchors: Iterable[Anchor], most: int) -> list[Anchor]:
    """Those that checks can alter into other questions, the shortest first."""
    decisive = (anchor for anchor in anchors if anchor.expected_winner != "tie")
    return [anchor.as_text() for anchor in sorted(decisive, key=_chars)[:most]]


def _chars(anchor: Anchor) -> int:
    parts = anchor.task, anchor.candidate_a, anchor.candidate_b, *anchor.parts
    return sum(map(len, parts))


def is_critical(case: Case) -> bool:
    return case.anchor is not None and case.anchor.critical


def score(calls: Sequence[tuple[Case, Reply]]) -> AnchorScore | None:
    """Accuracy and mean confidence; None without calls."""
    hits = [case.hit(reply) for case, reply in calls]
    return _score(hits, [reply.confidence for _, reply in calls if isinstance(reply, Verdict)])


def earlier_score(cases: Sequence[Case]) -> AnchorScore | None:
    """The baseline's score on those of the cases that it has."""
    answers: list[tuple[Case, Answer]] = [(c, c.earlier) for c in cases if c.earlier]
    hits = [answer.winner == case.expected for case, answer in answers]
    return _score(hits, [a.confidence for _, a in answers if a.confidence is not None])


def _score(hits: list[bool], confidences: list[float]) -> AnchorScore | None:
    if not hits:
        return None
    return AnchorScore(
        calls=len(hits),
        correct=sum(hits),
        accuracy=sum(hits) / len(hits),
        mean_confidence=round(sum(confidences) / len(confidences), 6) if confidences else None,
    )


def first_answers(cases: Sequence[Case]) -> dict[str, AnchorAnswers]:
    """What a baseline keeps of answered `anchor_cases`."""
    return {
        anchor_key(straight.anchor): AnchorAnswers(
            id=straight.anchor.id,
            straight=answer_of(straight.replies[0]),
            swapped=answer_of(swapped.replies[0]),
        )
        for straight, swapped in zip(cases[::2], cases[1::2], strict=True)
        if straight.anchor and straight.replies
    }
