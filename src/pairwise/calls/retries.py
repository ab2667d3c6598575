"""When to try a failed request again, and when to stop because every call fails."""

import random
from dataclasses import dataclass

from pairwise.providers.faults import UNREADABLE
from pairwise.records.judging.calls import Exchange, Remedy, is_unanswered
from pairwise.records.judging.pairs import Failure

UNUSABLE_RETRIES = 2
"""Fewer than for an error, since an unusable reply is paid for and tends to come again."""
_PATIENCE = 3
"""How many times `retries` a server gets that is rate limiting, or answering other calls."""
_PATIENCE_FOR: dict[Remedy, int] = {"slow_down": _PATIENCE, "wait": 20}
"""With 4 retries, the flex tier gets about ten minutes to find capacity."""
_TASKS = 5
"""One task's text is in many calls, so failures count by the task."""
_FIRST_CALLS = 10
"""Enough where the server has given no other reply yet."""


def backoff_seconds(failures: int) -> float:
    """The wait after so many failures in a row: from 0.5 s, doubling up to 8 s."""
    return float(0.5 * 2 ** min(failures - 1, 4))


def remedy_for(exchange: Exchange) -> Remedy:
    """For a call that gave no usable answer. An embedded model's odds would come out the same."""
    if isinstance(exchange.answer, Failure):
        return exchange.remedy
    return UNREADABLE.remedy if isinstance(exchange.answer, str) else "none"


@dataclass(slots=True)
class Tries:
    """The failures of one request. Each `after_` method says whether to try it again."""

    retries: int
    answers_seen: int
    """How many calls the server had answered when this request last failed, or began."""
    unusable: int = 0
    errors: int = 0
    silent: int = 0
    """Errors in a row during which the server answered nobody."""
    met_only_silence: bool = False

    def after_unusable_reply(self) -> bool:
        self.unusable += 1
        return self.unusable <= min(self.retries, UNUSABLE_RETRIES)

    def after_error(self, remedy: Remedy, answers: int) -> bool:
        self.silent = 1 if answers > self.answers_seen else self.silent + 1
        self.answers_seen = answers
        self.errors += remedy == "retry"
        allowed = self.retries * _PATIENCE_FOR.get(remedy, 1)
        self.met_only_silence = self.silent > allowed
        return not self.met_only_silence and self.errors <= self.retries * _PATIENCE

    def delay(self) -> float:
        return backoff_seconds(self.silent) * random.uniform(0.75, 1)


class Streak:
    """The failures of unclear cause since the last reply of any other kind."""

    def __init__(self) -> None:
        self._failed: list[tuple[int, str, Failure]] = []
        self._served = False

    def add(self, number: int, task: str | None, result: object) -> None:
        if isinstance(result, Exchange) and result.may_be_general:
            if task is not None and isinstance(result.answer, Failure):
                self._failed.append((number, task, result.answer))
        elif not is_unanswered(result):
            self._failed, self._served = [], True

    def general_failure(self, oldest_in_flight: float, *, has_untried: bool) -> Failure | None:
        """Errors come back sooner than answers, so one counts once all earlier calls have ended."""
        tasks = [task for number, task, _ in self._failed if number < oldest_in_flight]
        from_the_start = not self._served and len(tasks) >= _FIRST_CALLS
        if from_the_start or (has_untried and len(set(tasks)) >= _TASKS):
            return self._failed[-1][2]
        return None
