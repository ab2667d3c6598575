"""A judge's figures for Ray's Prometheus export, which puts `ray_` before each name."""

import sys
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from pairwise.records.base import digest
from pairwise.records.judging.calls import Call
from pairwise.records.judging.pairs import Failure

_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120]
_LABEL_CHARS = 255
_PLAIN = bytes(range(32, 127)).replace(b"%", b"")


def _label(name: str) -> str:
    """Ray takes only printable ASCII, and not much of it. Different names stay different."""
    label = quote(name, safe=_PLAIN)
    return label if len(label) <= _LABEL_CHARS else f"{label[: _LABEL_CHARS - 33]}~{digest(name)}"


class Metrics:
    """For one judge in one batch. It does nothing unless Ray is running."""

    def __init__(self, batch: str, judge: str) -> None:
        self._last_accuracy: float | None = None
        self._exports = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        if not self._exports:
            return
        from ray.util.metrics import Counter, Gauge, Histogram

        tags = {"batch": _label(batch), "judge": _label(judge)}
        keys = tuple(tags)
        self._calls = Counter("pairwise_calls", "Requests, by result.", (*keys, "result"))
        self._retries = Counter("pairwise_retries", "Requests that are to be made again.", keys)
        self._tokens = Counter("pairwise_tokens", "Tokens, in or out.", (*keys, "direction"))
        self._seconds = Histogram("pairwise_call_seconds", "Latency of a request.", _SECONDS, keys)
        self._accuracy = Gauge("pairwise_anchor_accuracy", "As of the latest check.", keys)
        for metric in self._calls, self._retries, self._tokens, self._seconds, self._accuracy:
            metric.set_default_tags(tags)

    def count(self, calls: Sequence[Call], retries: int) -> None:
        if not self._exports:
            return
        results = Counter(c.reply.kind if isinstance(c.reply, Failure) else "ok" for c in calls)
        for result, number in results.items():
            self._calls.inc(number, {"result": result})
        if retries:
            self._retries.inc(retries)
        if tokens := sum(call.usage.input_tokens for call in calls):
            self._tokens.inc(tokens, {"direction": "input"})
        if tokens := sum(call.usage.output_tokens for call in calls):
            self._tokens.inc(tokens, {"direction": "output"})
        for call in calls:
            self._seconds.observe(call.seconds)
        if self._last_accuracy is not None:  # Ray drops a gauge that is not set again.
            self._accuracy.set(self._last_accuracy)

    def set_accuracy(self, accuracy: float) -> None:
        self._last_accuracy = accuracy
        if self._exports:
            self._accuracy.set(accuracy)
