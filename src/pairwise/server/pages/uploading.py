"""Start a batch from a sheet, from tasks and outputs, or from another tool's results.

The service keeps nothing between the steps: each page carries the files in a hidden field. So an
upload that is given up leaves nothing behind, and any process can take the next step.
"""

import secrets
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, replace
from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData

from pairwise.api.service import Service
from pairwise.api.uploads import TOO_LARGE, Reading, read_upload
from pairwise.errors import FieldError, InputError, UnavailableError
from pairwise.records.base import digest
from pairwise.records.service import uploads
from pairwise.records.service.uploads import MEANINGS, Choices, Upload, UploadKind
from pairwise.report.outline import Outline
from pairwise.report.outlines.dry_run import dry_run_outline
from pairwise.server.access import OpenService, Operator, caller_of
from pairwise.server.errors import FieldProblem, Problem, problem_of
from pairwise.server.pages import links
from pairwise.server.pages.rendering import go_to, render

router = APIRouter()

_Files = dict[str, bytes]
_SAME_NAMES = (
    "Two of the files have the same name.\n"
    "Rename one or, for another tool's results, choose the folder that holds them all."
)


@dataclass(frozen=True)
class _Form:
    upload: Upload
    choices: Choices
    run: str
    """From the Run button: the fingerprint of what the shown cost was for."""
    key: str
    error: FieldError | None = None
    """Why the files could not be taken from the form."""


async def _form(_: Operator, request: Request, kind: UploadKind = "sheet") -> _Form:
    async with request.form(max_part_size=2 * uploads.MAX_UPLOAD_BYTES) as form:
        files: _Files = {}
        outputs: _Files = {}
        error = None
        try:
            files = await _files(form, "files")
            outputs = await _files(form, "outputs") if kind == "outputs" else {}
        except FieldError as found:
            error = found
        text = {name: value for name, value in form.items() if isinstance(value, str)}
        choices = Choices(
            name=text.get("name", ""),
            judge=text.get("judge", ""),
            columns={m: text[m] for m in (*MEANINGS, "output") if text.get(m)},
            candidates=tuple(map(str, form.getlist("candidates"))),
            incumbent=text.get("incumbent", ""),
            missing=text.get("missing", "error"),
            equal_length=bool(text.get("equal_length")),
            stop_early=bool(text.get("stop_early")),
        )
    key = text.get("key", "")[:100]
    return _Form(Upload(kind, files, outputs), choices, text.get("run", ""), key, error)


async def _files(form: FormData, field: str) -> _Files:
    """Those that were just chosen, or else those that the page carried."""
    sent = [each for each in form.getlist(field) if not isinstance(each, str) and each.filename]
    if files := {str(each.filename): await each.read() for each in sent}:
        if len(files) < len(sent):
            raise FieldError(field, _SAME_NAMES)
        return files
    try:
        kept = (str(each).split(":") for each in form.getlist(f"kept_{field}"))
        return {b64decode(name).decode(): b64decode(content) for name, content in kept}
    except ValueError:
        raise FieldError(field, "The form arrived damaged.\nChoose the files again.") from None


def _carried(files: _Files) -> list[str]:
    return [f"{b64encode(n.encode()).decode()}:{b64encode(c).decode()}" for n, c in files.items()]


@router.get("/upload")
def upload_page(
    _: Operator, request: Request, service: OpenService, kind: UploadKind = "sheet"
) -> Response:
    return _show(request, service, Upload(kind, {}), Reading(Choices()))


@router.post("/upload")
def upload_form(
    caller: Operator, request: Request, service: OpenService, form: Annotated[_Form, Depends(_form)]
) -> Response:
    judge = form.choices.judge if form.choices.judge in service.offers else None
    choices = replace(form.choices, judge=judge or next(iter(service.offers), "none"))
    reading = (
        Reading(choices, error=form.error) if form.error else read_upload(form.upload, choices)
    )
    if (submission := reading.submission) is None:
        return _show(request, service, form.upload, reading, _beside(reading.error))
    fingerprint = digest(submission.model_dump(mode="json"), asdict(reading.choices))
    try:
        if form.run == fingerprint:
            key = digest(form.key, fingerprint) if form.key else None
            return go_to(links.batch(service.submit(submission, caller, key, reading.notes)[0]))
        # A judge's delivery is not for a caller to choose.
        priced = service.plan(submission, reading.notes).model_copy(update={"cost_by_delivery": {}})
        plan = dry_run_outline(priced)
    except (InputError, UnavailableError) as error:
        return _show(request, service, form.upload, reading, _beside(error))
    return _show(request, service, form.upload, reading, None, plan, fingerprint, bool(form.run))


def is_upload(request: Request) -> bool:
    caller = caller_of(request)
    return request.scope["path"] == "/upload" and caller is not None and caller.may("operator")


def too_large_page(request: Request, problem: Problem) -> Response:
    """For a body that was refused unread."""
    kinds: tuple[UploadKind, ...] = get_args(UploadKind)
    kind = next((each for each in kinds if each == request.query_params.get("kind")), kinds[0])
    problem = problem.model_copy(
        update={"fields": (FieldProblem(field="files", message=TOO_LARGE),)}
    )
    return _show(request, request.app.state.service, Upload(kind, {}), Reading(Choices()), problem)


def _beside(error: Exception | None) -> Problem | None:
    """The problem, under the field of this form that can mend it."""
    if not isinstance(error, FieldError):
        return None if error is None else problem_of(error)
    own = ("files", "outputs", "prompt", "incumbent", "missing", "judge")
    field = error.field if error.field in own else "candidates"
    return problem_of(FieldError("judge" if error.field == "budget" else field, error.message))


def _show(
    request: Request,
    service: Service,
    upload: Upload,
    reading: Reading,
    problem: Problem | None = None,
    plan: Outline | None = None,
    fingerprint: str = "",
    changed: bool = False,
) -> Response:
    errors = {each.field: each.message for each in problem.fields} if problem else {}
    # Files that could not be read at all are not carried. The other field's files are.
    kept = {
        field: dict(files)
        for field, files in (("files", upload.files), ("outputs", upload.outputs))
        if (reading.candidates or field not in errors)
    }
    if sum(len(c) for files in kept.values() for c in files.values()) > uploads.MAX_UPLOAD_BYTES:
        kept = {}
    return render(
        request,
        "upload.html",
        problem,
        kind=upload.kind,
        offers={name: f"{name} ({o.settings.judge.model})" for name, o in service.offers.items()},
        reading=reading,
        choices=reading.choices,
        errors=errors,
        kept=kept,
        carried={field: _carried(files) for field, files in kept.items()},
        limits=uploads,
        too_large=TOO_LARGE,
        plan=plan,
        fingerprint=fingerprint,
        changed=changed,
        key=secrets.token_hex(16),  # So that a form that is sent twice makes one batch.
    )
