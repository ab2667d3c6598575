"""`--json`: standard output holds one document and nothing else, however the command ends."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import typer

from pairwise import errors

known: dict[str, object] = {}
"""Fields for the document of an error, such as the batch that it stopped."""

_CODES: dict[type[BaseException], str] = {
    errors.StoppedError: "stopped",
    errors.NotFoundError: "not_found",
    errors.ConflictError: "conflict",
    errors.InputError: "invalid",
    errors.StoreError: "store",
    OSError: "system",
}
_stdout: TextIO | None = None
_is_written = False


def write_document(text: str) -> None:
    """Print the command's document."""
    global _is_written
    _is_written = True
    print(text, file=_stdout or sys.stdout, flush=True)


@contextmanager
def one_document() -> Iterator[None]:
    """Send whatever else is printed to stderr, for the rest of the process.

    Ray prints there from threads and from C++, also at exit, so the descriptor itself is moved.
    """
    global _stdout
    sys.stdout.flush()
    _stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except BaseException as error:
        if not _is_written:
            with suppress(OSError):
                write_document(json.dumps({**known, "error": _described(error)}, indent=2))
        raise


def _described(error: BaseException) -> dict[str, str]:
    """In the form of the service's errors."""
    if isinstance(error, SystemExit):
        if isinstance(usage := error.__context__, typer.TyperException):
            return {"code": "usage", "message": usage.format_message()}
        return {"code": "stopped", "message": "It was interrupted."}
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), "crashed")
    return {"code": code, "message": errors.cause_of(error)}
