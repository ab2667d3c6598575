"""Submit a batch from a file that holds what the API takes."""

import secrets
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from pairwise.api.service import Service
from pairwise.errors import InputError
from pairwise.records.service.submissions import Submission
from pairwise.server.access import OpenService, Operator
from pairwise.server.errors import Problem, problem_of
from pairwise.server.pages import links
from pairwise.server.pages.rendering import render, submitted
from pairwise.server.routes.conventions import parsed_json

router = APIRouter()


@router.get("/submit")
def submit_page(_: Operator, request: Request, service: OpenService) -> Response:
    return _show(request, service)


@router.post("/submit")
def submit_form(
    caller: Operator,
    request: Request,
    service: OpenService,
    file: UploadFile,
    key: Annotated[str, Form(pattern=r"^\w{1,100}$")],
) -> Response:
    def act() -> str:
        return links.batch(service.submit(_submission(file.file.read()), caller, key)[0])

    return submitted(act, partial(_show, request, service))


def _submission(body: bytes) -> Submission:
    try:
        return Submission.model_validate(parsed_json(body))
    except ValidationError as error:
        found = [each | {"loc": ("The file", *each["loc"])} for each in error.errors()[:1]]
        raise InputError(problem_of(RequestValidationError(found)).message) from None


def _show(request: Request, service: Service, problem: Problem | None = None) -> Response:
    key = secrets.token_hex(16)  # So that a form that is sent twice makes one batch.
    return render(request, "submit.html", problem, offers=list(service.offers), key=key)
