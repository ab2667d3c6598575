"""The anchor check: the floor, critical anchors, and a fall since the baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

from pairwise.checks.exact_tests import FALSE_ALARM, binomial_tail
from pairwise.checks.questions import (
    LEAST_CHANGE,
    STRIKES,
    Ask,
    Finding,
    Trial,
    answer_of,
    ask_each,
    ask_while_missing,
    shown,
)
from pairwise.checks.waivers import NOTHING_WAIVED, Waived
from pairwise.records.base import digest
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.checks import AnchorAnswers, AnchorScore, Answer, Baseline
from pairwise.records.judging.pairs import Question, Reply, Verdict

MAX_PASSES = 3
"""How often a borderline set is asked in all."""

_BORDERLINE = 3  # standard errors under the floor

FALLS_BY_NOISE = 1 / 8
"""At most this share of an unchanged judge's misses are falls; docs/methods/drift.md derives it."""


def anchor_key(anchor: Anchor) -> str:
    """What makes two anchors the same in a baseline: all that is shown, and the right answer."""
    sides = anchor.candidate_a, anchor.candidate_b
    return digest(anchor.task, anchor.reference, *sides, anchor.expected_winner)


def anchor_trials(anchors: Iterable[Anchor], baseline: Baseline | None) -> list[Trial]:
    """Each anchor in both orders, side by side, with the baseline's answer where it has one."""
    trials = []
    for anchor in anchors:
        pair = anchor.pair
        known = _known_answers(anchor, baseline) if baseline else None
        for swapped in False, True:
            question = Question(pair=pair, swapped=swapped, purpose="anchor", subject=anchor.id)
            earlier = (known.swapped if swapped else known.straight) if known else None
            trials.append(Trial(question, shown(anchor.expected_winner, swapped), anchor, earlier))
    return trials


def _known_answers(anchor: Anchor, baseline: Baseline) -> AnchorAnswers | None:
    """An anchor whose sides were exchanged asks the same two questions, and is no new one."""
    if known := baseline.anchors.get(anchor_key(anchor)):
        return known
    sides = {"candidate_a": anchor.candidate_b, "candidate_b": anchor.candidate_a}
    mirror = anchor.model_copy(
        update=sides | {"expected_winner": shown(anchor.expected_winner, True)}
    )
    known = baseline.anchors.get(anchor_key(mirror))
    return known and known.model_copy(update={"straight": known.swapped, "swapped": known.straight})


def afresh(trial: Trial) -> Trial:
    """The same question for a later check. What the baseline lacks, the opening supplies."""
    earlier = trial.earlier or (answer_of(trial.replies[0]) if trial.replies else None)
    return Trial(trial.question, trial.expected, trial.anchor, earlier)


@dataclass(frozen=True)
class AnchorCheck:
    """One full check."""

    trials: list[Trial]
    passes: int
    """Replies per trial that count toward accuracy. Later ones were asked only of misses."""
    findings: list[Finding]

    def calls(self) -> list[tuple[Trial, Reply]]:
        return [(trial, reply) for trial in self.trials for reply in trial.replies[: self.passes]]


def check_anchors(
    trials: list[Trial],
    ask: Ask,
    min_accuracy: float,
    earlier: str = "in the baseline",
    waived: Waived = NOTHING_WAIVED,
) -> AnchorCheck:
    """Ask every trial, and again wherever one answer cannot tell noise from drift.

    `earlier` says, for a message, where the trials' earlier answers were given.
    """
    floor = waived.floor(min_accuracy)
    passes = _ask_until_clear(trials, ask, floor)
    correct, calls = _correct(trials), passes * len(trials)
    if _under(correct, calls, floor):
        limit = "the floor of" if floor == min_accuracy else "what the release covers, which is"
        message = (
            f"Anchor accuracy is {correct / calls:.1%} ({correct} of {calls} calls), "
            f"under {limit} {100 * floor:g}%."
        )
        missed = [trial for trial in trials if not all(map(trial.hit, trial.replies))]
        return AnchorCheck(trials, passes, [Finding("floor", message, missed)])
    ask_while_missing([t for t in trials if is_critical(t) or _was_right(t)], ask)
    critical = _critical_misses([t for t in trials if not waived.covers_critical(t)])
    fall = _fall([t for t in trials if not waived.covers_miss(t)], earlier)
    return AnchorCheck(trials, passes, critical + fall)


def _ask_until_clear(trials: list[Trial], ask: Ask, floor: float) -> int:
    for passes in range(1, MAX_PASSES + 1):
        ask_each(trials, ask)
        correct, calls = _correct(trials), passes * len(trials)
        margin = _BORDERLINE * sqrt(floor * (1 - floor) / calls)
        borderline = _under(correct, calls, floor) and not _under(correct, calls, floor - margin)
        repeats_itself = passes > 1 and all(len(set(map(t.hit, t.replies))) == 1 for t in trials)
        if not borderline or repeats_itself:
            break
    return passes


def _correct(trials: list[Trial]) -> int:
    return sum(trial.hit(reply) for trial in trials for reply in trial.replies)


def _under(correct: int, calls: int, floor: float) -> bool:
    return correct / calls < floor


def is_critical(trial: Trial) -> bool:
    return trial.anchor is not None and trial.anchor.critical


def _was_right(trial: Trial) -> bool:
    return trial.earlier is not None and trial.earlier.winner == trial.expected


def _critical_misses(trials: list[Trial]) -> list[Finding]:
    missed = [trial for trial in trials if is_critical(trial) and trial.never_hit]
    if not missed:
        return []
    ids = list(dict.fromkeys(trial.question.subject for trial in missed))
    which = f'anchor "{ids[0]}" was' if len(ids) == 1 else f"anchors {', '.join(ids)} were"
    return [Finding("critical", f"Critical {which} missed {STRIKES} times in one order.", missed)]


def _fall(trials: list[Trial], earlier: str) -> list[Finding]:
    shared = [trial for trial in trials if trial.earlier is not None]
    fell = [trial for trial in shared if _was_right(trial) and trial.never_hit]
    misses = sum(trial.missed or not _was_right(trial) for trial in shared)
    if not fell or len(fell) / len(shared) < LEAST_CHANGE:
        return []
    if binomial_tail(len(fell), misses, FALLS_BY_NOISE) > FALSE_ALARM:
        return []
    message = (
        f"{len(fell)} of {len(shared)} anchor calls that were right {earlier} are now missed "
        f"{STRIKES} times running, more than the judge's noise explains."
    )
    return [Finding("fall", message, fell)]


def score(calls: Sequence[tuple[Trial, Reply]]) -> AnchorScore | None:
    """Accuracy and mean confidence; None without calls."""
    hits = [trial.hit(reply) for trial, reply in calls]
    return _score(hits, [reply.confidence for _, reply in calls if isinstance(reply, Verdict)])


def earlier_score(trials: Sequence[Trial]) -> AnchorScore | None:
    """The baseline's score on those of the trials that it has."""
    answers: list[tuple[Trial, Answer]] = [(t, t.earlier) for t in trials if t.earlier]
    hits = [answer.winner == trial.expected for trial, answer in answers]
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


def first_answers(trials: Sequence[Trial]) -> dict[str, AnchorAnswers]:
    """What a baseline keeps of answered `anchor_trials`."""
    return {
        anchor_key(straight.anchor): AnchorAnswers(
            id=straight.anchor.id,
            straight=answer_of(straight.replies[0]),
            swapped=answer_of(swapped.replies[0]),
        )
        for straight, swapped in zip(trials[::2], trials[1::2], strict=True)
        if straight.anchor and straight.replies
    }
