"""Build at the start what is otherwise built by the first request that needs it."""

import gc
from collections.abc import Iterator

from fastapi import FastAPI

from pairwise.records.base import Record
from pairwise.server.pages.rendering import templates


def preload(app: FastAPI) -> None:
    for record in _subclasses(Record):
        record.model_rebuild(raise_errors=False)
    app.openapi()
    for name in templates.list_templates(["html"]):
        templates.get_template(name)
    # A full collection of these objects takes 0.2 s, during which no request moves.
    gc.freeze()
    gc.set_threshold(20_000)


def _subclasses(kind: type[Record]) -> Iterator[type[Record]]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)
