"""Have people confirm or refute a batch's result, under the name of the caller's token."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Response
from pydantic import Field

from pairwise.api import confirm as api
from pairwise.errors import ConflictError, InputError
from pairwise.records.base import Name, Record
from pairwise.records.review.audits import MAX_SAMPLE, Confirmation
from pairwise.server.access import BatchId, OpenStore, Reviewer
from pairwise.server.routes.conventions import api_router

router = api_router("confirm")


class Wanted(Record):
    pairs: int = Field(default=1, ge=0, le=MAX_SAMPLE)
    skip: tuple[Name, ...] = Field(default=(), max_length=MAX_SAMPLE)
    """The ids of items that you pass over."""


class SheetSize(Record):
    pairs: int | None = Field(default=None, ge=1, le=MAX_SAMPLE)
    """By default, as many as would likely settle the verdict."""


class FilledSheet(Record):
    csv: str
    """The sheet's text, with `winner` filled in."""


@router.post("/batches/{batch}/confirm")
def confirm(
    caller: Reviewer, batch: BatchId, store: OpenStore, wanted: Wanted | None = None
) -> Confirmation:
    """People's verdict so far, and blind items to label through the queue. Needs a reviewer."""
    return api.confirm(batch, who=caller.name, store=store, **dict(wanted or Wanted()))


@router.post(
    "/batches/{batch}/confirm/sheet",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def write_sheet(
    caller: Reviewer, batch: BatchId, store: OpenStore, size: SheetSize | None = None
) -> Response:
    """Those items as CSV. A conflict if there are none. Needs a reviewer."""
    with TemporaryDirectory() as folder:
        path, pairs = Path(folder, "sheet.csv"), size.pairs if size else None
        found = api.write_label_sheet(batch, path, pairs=pairs, who=caller.name, store=store)
        if not found.items:
            raise ConflictError(f"No pair is left to label.\n{found.people.summary}")
        saved = {"content-disposition": 'attachment; filename="sheet.csv"'}
        return Response(path.read_bytes(), media_type="text/csv", headers=saved)


@router.post("/batches/{batch}/confirm/answers")
def read_sheet(
    caller: Reviewer, batch: BatchId, sheet: FilledSheet, store: OpenStore
) -> Confirmation:
    """Take a filled sheet's answers as your labels. A repeat adds nothing. Needs a reviewer."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "sheet.csv")).write_bytes(sheet.csv.encode())
        try:
            return api.read_label_sheet(batch, path, who=caller.name, store=store)
        except InputError as error:
            raise type(error)(str(error).replace(str(path), "The sheet")) from None
