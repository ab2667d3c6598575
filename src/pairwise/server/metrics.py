"""Count and log requests, and show Prometheus the state of the store."""

import logging
import time
from collections.abc import Iterator
from http import HTTPMethod
from typing import get_args
from urllib.parse import quote

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pairwise.api import results
from pairwise.api.stores import StoreRef
from pairwise.records.versions.history import Status
from pairwise.server.processes import process_name

_log = logging.getLogger("pairwise.server.access")


class _Batches(Collector):
    def __init__(self, store: StoreRef) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        counts = results.counts(store=self._store)
        gauge = GaugeMetricFamily("pairwise_batches", "Batches in the store.", labels=["status"])
        for status in get_args(Status):
            gauge.add_metric([status], counts.get(status, 0))
        yield gauge


class Metrics:
    def __init__(self, store: StoreRef) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_Batches(store))
        self._process = {"process": name} if (name := process_name()) else {}
        if not self._process:  # Its series have no label that would tell processes apart.
            ProcessCollector(registry=self.registry)
        self._requests = Histogram(
            "pairwise_http_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status", *self._process],
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10),
            registry=self.registry,
        )

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status, *self._process.values()).observe(seconds)


class Measured:
    """The access log has no query strings, since a sign-in link's is a secret."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        finally:
            seconds = time.perf_counter() - began
            # Labels come from closed sets, or a stranger could fill the memory with them.
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            route = getattr(scope.get("route"), "path", "none")
            self._metrics.observe(method, route, status, seconds)
            if route != "/health" or status != 200:
                caller = scope.get("state", {}).get("caller")
                who, path = caller.name if caller else "-", quote(scope["path"][:500])
                _log.info("%s %s %s %d %.0f ms", who, method, path, status, 1000 * seconds)
