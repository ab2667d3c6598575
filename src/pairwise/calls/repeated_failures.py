"""Tell a failure that every call will meet from one that a few prompts cause."""

from pairwise.records.judging.calls import Exchange, is_unanswered
from pairwise.records.judging.pairs import Failure

_TASKS = 5
"""One task's text is in many calls, so failures count by the task."""
_FIRST_CALLS = 10
"""Enough where the server has given no other reply yet."""


class Streak:
    """The failures of unclear cause since the last reply of any other kind."""

    def __init__(self) -> None:
        self._failed: list[tuple[int, str, Failure]] = []
        self._served = False

    def add(self, ticket: int, task: str | None, result: object) -> None:
        if isinstance(result, Exchange) and result.may_be_general:
            if task is not None and isinstance(result.answer, Failure):
                self._failed.append((ticket, task, result.answer))
        elif not is_unanswered(result):
            self._failed, self._served = [], True

    def general_failure(self, oldest_in_flight: float, *, can_spare: bool) -> Failure | None:
        """Errors come back sooner than answers, so one counts once all earlier calls have ended."""
        tasks = [task for ticket, task, _ in self._failed if ticket < oldest_in_flight]
        from_the_start = not self._served and len(tasks) >= _FIRST_CALLS
        if from_the_start or (can_spare and len(set(tasks)) >= _TASKS):
            return self._failed[-1][2]
        return None
