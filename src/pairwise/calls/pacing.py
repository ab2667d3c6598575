"""When the next call to a model may go out, over all workers. Pure: the caller gives the time."""

import math
from typing import NamedTuple

from pairwise.calls.backoff import Backoff
from pairwise.records.settings.models import Model

_BURST = 0.04
"""Seconds' worth of calls that may go out together."""


class Stamp(NamedTuple):
    """Marks a call as it goes out."""

    number: int
    tokens: int


class Pacer:
    """Spaces calls evenly, under the limits that the user set and one that the server shows."""

    def __init__(
        self, requests_per_minute: int | None = None, tokens_per_minute: int | None = None
    ) -> None:
        self.has_limits = bool(requests_per_minute or tokens_per_minute)
        self._call_seconds = 60 / (requests_per_minute or math.inf)
        self._token_seconds = 60 / (tokens_per_minute or math.inf)
        self._next_call = self._next_tokens = 0.0
        self._backoff = Backoff()

    @classmethod
    def of(cls, model: Model) -> "Pacer":
        return cls(model.requests_per_minute, model.tokens_per_minute)

    @property
    def paused_until(self) -> float:
        return self._backoff.paused_until

    @property
    def due(self) -> float:
        """The time from which the next call may go out."""
        return max(self.paused_until, self._next_call - _BURST, self._next_tokens - _BURST)

    def send(self, now: float, tokens: int) -> Stamp:
        number, gap = self._backoff.send(now)
        self._next_call = max(self._next_call, now) + max(gap, self._call_seconds)
        self._next_tokens = max(self._next_tokens, now) + tokens * self._token_seconds
        return Stamp(number, tokens)

    def settle(self, stamp: Stamp, tokens: int) -> None:
        """Replace a call's estimated tokens with the server's count."""
        self._next_tokens += (tokens - stamp.tokens) * self._token_seconds

    def withdraw(self, stamp: Stamp) -> None:
        """The call was handed back before it reached the server."""
        self.settle(stamp, 0)
        self._backoff.withdraw(stamp.number)

    def refused(self, stamp: Stamp, now: float, wait: float | None) -> bool:
        """Take a 429, and the pause that it asks for. True if all calls pause."""
        return self._backoff.refused(stamp.number, now, wait)
