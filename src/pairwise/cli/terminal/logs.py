"""A batch's events on stderr: all of them as JSON lines, or else the troubles in words."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from pairwise.cli.terminal.console import err, plain


def as_json() -> bool:
    return os.environ.get("PAIRWISE_LOG", "").lower() == "json"


def write_event(batch: str, event: str, details: dict[str, object]) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    line = json.dumps({"time": now, "batch": batch, "event": event, **details})
    print(line, file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def __init__(self, batch: Callable[[], str]) -> None:
        super().__init__()
        self._batch = batch

    def emit(self, record: logging.LogRecord) -> None:
        details = getattr(record, "details", {})
        if as_json():
            write_event(getattr(record, "batch", self._batch()), record.getMessage(), details)
        elif "cause" in details:
            where = f" on {details['node']}" if "node" in details else ""
            err.print(plain(f"{record.getMessage()}{where}: {details['cause']}", "yellow"))
        elif record.levelno >= logging.WARNING:
            err.print(plain(record.getMessage(), "yellow"))


@contextmanager
def showing_events(batch: Callable[[], str]) -> Iterator[None]:
    logger, handler = logging.getLogger("pairwise"), _Handler(batch)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
