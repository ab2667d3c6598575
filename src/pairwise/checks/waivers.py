"""What releases have waived for one judge: the fault that a reviewer saw, and no worse one."""

from collections.abc import Iterable, Iterator
from math import floor, sqrt

from pairwise.checks.questions import Trial
from pairwise.records.judging.checks import CheckName, JudgeHealth, Waiver

_NOISE = 3  # standard errors of the difference between two checks


def waivers_for(judge: str, health: JudgeHealth) -> Iterator[Waiver]:
    """What it takes to release a batch from a judge's alarms."""
    for alarm in health.alarms:
        on_anchors = alarm.check in ("floor", "critical", "fall")
        yield Waiver(
            judge=judge,
            check=alarm.check,
            message=alarm.message,
            after_pairs=alarm.after_pairs,
            score=health.anchors if alarm.check == "floor" else None,
            missed=tuple((item.subject, item.swapped) for item in alarm.evidence if on_anchors),
        )


class Waived:
    """Without waivers, it changes no check."""

    def __init__(self, waivers: Iterable[Waiver] = ()) -> None:
        self.waivers = tuple(waivers)
        self._missed = {call for waiver in self.waivers for call in waiver.missed}
        self._critical = {anchor for waiver in self._of("critical") for anchor, _ in waiver.missed}

    def __contains__(self, check: CheckName) -> bool:
        return bool(self._of(check))

    def floor(self, min_accuracy: float) -> float:
        """The accuracy that was released, less what noise can take from it."""
        floors = [min_accuracy]
        for score in filter(None, (waiver.score for waiver in self._of("floor"))):
            variance = max(score.accuracy * (1 - score.accuracy), 1 / score.calls) / score.calls
            floors.append(floor(100 * (score.accuracy - _NOISE * sqrt(2 * variance))) / 100)
        return max(min(floors), 0)

    def covers_miss(self, trial: Trial) -> bool:
        """A reviewer saw this call missed, so it is no news as a fall."""
        return (trial.question.subject, trial.question.swapped) in self._missed

    def covers_critical(self, trial: Trial) -> bool:
        return trial.question.subject in self._critical

    @property
    def own_sample(self) -> bool:
        """The batch's verdicts are known to be of two minds, so comparing them says nothing new."""
        return any(waiver.after_pairs for waiver in self._of("sample"))

    def _of(self, check: CheckName) -> list[Waiver]:
        return [waiver for waiver in self.waivers if waiver.check == check]


NOTHING_WAIVED = Waived()
