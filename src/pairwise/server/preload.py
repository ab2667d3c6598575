"""Build at the start what is otherwise built by the first request that needs it."""

import asyncio
import gc
import threading
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, urlencode

import httpx
from fastapi import FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from starlette.types import Receive, Scope, Send

from pairwise.api import pairs, results
from pairwise.api.judge_versions import stored_judges
from pairwise.api.stores import StoreRef
from pairwise.errors import PairwiseError
from pairwise.records.base import Record
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.service.tokens import Caller
from pairwise.server.addresses import UnderPrefix
from pairwise.server.pages.rendering import templates

_MOST_SECONDS = 3


def preload(app: FastAPI) -> None:
    for record in _subclasses(Record):
        record.model_rebuild(raise_errors=False)
    app.openapi()
    for name in templates.list_templates(["html"]):
        templates.get_template(name)
    (first := threading.Thread(target=asyncio.run, args=[_browse(app)], daemon=True)).start()
    first.join(_MOST_SECONDS)
    # A full collection of these objects takes 0.2 s, during which no request moves.
    gc.freeze()
    gc.set_threshold(20_000)


async def _browse(app: FastAPI) -> None:
    """Ask for the usual pages, which compiles their queries and fills the memory."""
    inner = UnderPrefix(AsyncExitStackMiddleware(app.router), app.state.origins.prefix)

    async def as_operator(scope: Scope, receive: Receive, send: Send) -> None:
        state = {"caller": Caller(name="pairwise", role="operator")}
        await inner({**scope, "app": app, "state": state}, receive, send)

    transport = httpx.ASGITransport(as_operator, raise_app_exceptions=False)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        with suppress(PairwiseError):  # The request that meets it reports it.
            for path in _usual_paths(app.state.service.store):
                for each in (
                    f"/api/v1{path}",
                    path,
                ):  # Where only one is a route, the other costs nothing.
                    await client.get(each)


def _usual_paths(store: StoreRef) -> Iterator[str]:
    yield from ("/", "/batches", "/queue", "/judges", "/history?last=50", "/upload", "/metrics")
    for judge in stored_judges(store=store)[:1]:
        yield f"/judge?{urlencode({'name': judge.name})}"
    for held in results.batches(status="quarantined", limit=1, store=store):
        yield f"/batches/{quote(held.batch)}/quarantine"
    for newest in results.batches(status="trusted", limit=1, store=store):
        batch, named = f"/batches/{quote(newest.batch)}", urlencode({"batch": newest.batch})
        parts = "", "/ranking", "/gate", "/audit", "/agreement", "/losses", "/pairs"
        yield from (*(batch + part for part in parts), f"/queue?{named}", f"/tournament?{named}")
        for row in pairs.list_pairs(
            newest.batch, PairFilter(), after=None, limit=1, store=store
        ).rows:
            yield f"{batch}/pair?{urlencode(row.outcome.pair._asdict())}"


def _subclasses(kind: type[Record]) -> Iterator[type[Record]]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)
