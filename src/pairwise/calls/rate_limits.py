"""When the next call to a model may go out, over all workers. Pure: the caller gives the time.

docs/methods/throughput.md has the method and its measurements.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from pairwise.calls.retries import backoff_seconds
from pairwise.records.settings.models import Model

_BURST = 0.04
"""Seconds' worth of calls that may go out together."""
_FIRST_RATE, _RAMP, _MIN_RATE = 100, 4, 0.05
"""Calls a second. Until a server refuses, each call adds `_RAMP`. Calls thus start one after
another, and the first 429 comes back before many more have gone out."""
_MARGIN = 0.9
"""After a 429, go on at this share of the rate that the server has been accepting."""
_REGAIN_CALLS, _REGAIN_SECONDS = 150, 5
"""The margin is used up after both. Beyond that the rate rises ever faster, to find a new limit."""
_RARE = 0.005
"""A share of 429s that is worth a pause, but no lower rate."""
_LONG_PAUSE = 5
_STRIKES = 4
"""So many 429s in a row below a rate that was accepted show that slowing down does not help."""
_NOISE_SECONDS, _NOISE_WINDOW = 300, 100


class Stamp(NamedTuple):
    """Marks a call as it goes out."""

    number: int
    tokens: int


class Pacer:
    """Spaces calls evenly, under the limits that the user set and one that the server shows."""

    def __init__(
        self, requests_per_minute: int | None = None, tokens_per_minute: int | None = None
    ) -> None:
        self._call_seconds = 60 / (requests_per_minute or math.inf)
        self._token_seconds = 60 / (tokens_per_minute or math.inf)
        self._next_call = self._next_tokens = 0.0
        self._backoff = _Backoff()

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


@dataclass
class _Stretch:
    """The calls from one 429 to the next."""

    began: float
    first: int
    sent: int = 0
    refused: int = 0
    paused: float = 0
    ended: float | None = None

    @property
    def accepted(self) -> int:
        return self.sent - self.refused


class _Backoff:
    """Finds a server's rate limit from its 429s. Calls are numbered as they go out."""

    def __init__(self) -> None:
        self.paused_until = 0.0
        self._now: _Stretch | None = None
        self._before: _Stretch | None = None
        self._learned: float | None = None
        self._sent = self._ramp = self._closed = 0
        self._credit, self._was_cut = 0.0, False
        self._strikes: list[_Stretch] = []
        self._noise = self._noisy_until = 0.0
        self._refusals: deque[int] = deque(maxlen=_NOISE_WINDOW)

    def send(self, now: float) -> tuple[int, float]:
        """Count a call. Gives its number, and the seconds to leave before the next."""
        stretch = self._now = self._now or _Stretch(now, 0)
        probing = False
        if stretch.ended is not None:  # The pause is over, so all of its 429s are in.
            probing = stretch.accepted <= 0
            stretch = self._now = self._after(stretch, stretch.ended, now)
        stretch.sent += 1
        self._sent, self._ramp = self._sent + 1, self._ramp + 1
        self._credit = min(self._credit + _RARE, 3)
        return self._sent, max(1 / self._rate(stretch, now), 0.5 * probing)

    def withdraw(self, number: int) -> None:
        """The call was handed back before it reached the server."""
        if self._now and number > self._now.first:
            self._now.sent -= 1

    def refused(self, number: int, now: float, wait: float | None) -> bool:
        """Take a 429. True if all calls pause, and False if it is this call's bad luck."""
        self._refusals.append(number)
        if now < self._noisy_until:
            lately = sum(each > self._sent - _NOISE_WINDOW for each in self._refusals)
            if lately <= _NOISE_WINDOW * min(2 * self._noise + 0.06, 0.7):
                return False
            self._noisy_until = 0
            self._now = _Stretch(now, self._sent)
        self._credit -= 1
        if (stretch := self._now) and number > stretch.first:
            stretch.refused += 1
            stretch.ended = stretch.ended or now
        pause = backoff_seconds(self._closed + 1) if wait is None else wait
        self.paused_until = max(self.paused_until, now + pause)
        return True

    def _after(self, stretch: _Stretch, ended: float, now: float) -> _Stretch:
        if stretch.accepted <= 0:  # The server is still closed, which says nothing of its rate.
            self._closed += 1
            return _Stretch(stretch.began, self._sent, paused=now - stretch.began)
        if self._credit < 0:
            self._slow_down(stretch, ended, now)
        elif self._learned:
            self._learned = stretch.accepted / max(ended - stretch.began - stretch.paused, 1e-3)
            self._was_cut = False
        self._before, self._closed, self._credit = stretch, 0, max(self._credit, 0)
        return _Stretch(ended, self._sent, paused=now - ended)

    def _slow_down(self, stretch: _Stretch, ended: float, now: float) -> None:
        # The server's allowance was used up at both ends of the stretch, so this is its rate.
        taken = stretch.accepted / max(ended - stretch.began, 1e-3)
        if (before := self._before) and stretch.paused > _LONG_PAUSE:
            # It counts over a long window, which the calls before the pause filled.
            taken = max(taken, (before.accepted + stretch.accepted) / (ended - before.began))
        if self._was_cut:
            too_soon = self._progress(stretch, ended) < 0.8
            self._strikes = [*self._strikes, stretch] if too_soon else []
        self._was_cut = self._learned is not None  # The first stretch began with a full allowance.
        self._learned = max(_MARGIN * min(taken, self._rate(stretch, ended)), _MIN_RATE)
        if len(self._strikes) >= _STRIKES:
            self._noise = sum(s.refused for s in self._strikes) / sum(s.sent for s in self._strikes)
            self._noisy_until = now + _NOISE_SECONDS
            self._learned, self._strikes, self._ramp, self._was_cut = None, [], 0, False
            self._refusals.clear()

    def _rate(self, stretch: _Stretch, now: float) -> float:
        if self._learned is None:
            return _FIRST_RATE + _RAMP * self._ramp
        return float(self._learned / _MARGIN ** (min(self._progress(stretch, now), 20) ** 2))

    @staticmethod
    def _progress(stretch: _Stretch, now: float) -> float:
        """1 when the rate is back at what the server last accepted."""
        return min(stretch.accepted / _REGAIN_CALLS, (now - stretch.began) / _REGAIN_SECONDS)
