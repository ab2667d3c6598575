"""The one form that every error takes."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from pairwise import errors
from pairwise.records.base import Record

MAX_FIELDS = 20

_log = logging.getLogger("pairwise.server")
_CODES = {413: "too_large", 422: "invalid"}  # Python's names for these two differ by release.


class FieldProblem(Record):
    field: str
    """Such as `candidates[1].outputs[0].task_id`, or the name of a parameter or header."""
    message: str


class Problem(Record):
    status: int
    code: str
    """For programs: `unauthorized`, `forbidden`, `not_found`, `conflict`, `invalid` and so on."""
    message: str
    """For people: the cause and the next step."""
    fields: tuple[FieldProblem, ...] = ()


class ErrorBody(Record):
    error: Problem


def problem_of(error: Exception) -> Problem:
    """What the caller is told. What concerns only the operator goes to the log."""
    match error:
        case HTTPException():
            return _problem(error.status_code, error.detail)
        case RequestValidationError():
            return _invalid([_field(found) for found in error.errors()[:MAX_FIELDS]])
        case errors.FieldError():
            return _invalid([FieldProblem(field=error.field, message=error.message)])
        case errors.UnavailableError():
            return _problem(503, str(error))
        case errors.NotFoundError():
            return _problem(404, str(error))
        case errors.ConflictError():
            return _problem(409, str(error))
        case errors.InputError():
            return _problem(422, str(error))
        case errors.StoreError():
            _log.error("%s", error)
            return _problem(503, "The store is not answering. Try again shortly.")
    return _problem(500, "The service failed. Its log has the cause.")


def _problem(status: int, message: str, fields: Sequence[FieldProblem] = ()) -> Problem:
    code = _CODES.get(status) or HTTPStatus(status).name.lower()
    return Problem(status=status, code=code, message=_short(message, 2000), fields=tuple(fields))


def _invalid(fields: Sequence[FieldProblem]) -> Problem:
    return _problem(422, f"{fields[0].field}: {fields[0].message}", fields)


def _field(found: Mapping[str, Any]) -> FieldProblem:
    source, *path = found["loc"]
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    name = "".join(part for part in parts if not part.startswith(".<")).removeprefix(".")
    message = found["msg"].removeprefix("Value error, ")
    if found["type"] == "extra_forbidden":
        message = "The service takes no such field; /openapi.json lists those that it takes"
    return FieldProblem(field=_short(name or source, 200), message=_short(message, 1000))


def _short(text: str, limit: int) -> str:
    """A message may quote a request, which can be long and need not be valid Unicode."""
    return text[:limit].encode(errors="replace").decode()
