"""Write a whole batch as one file. `records/review/batch_exports.py` has the format."""

import gzip
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pairwise.batch.judging.version_state import baseline_of
from pairwise.batch.results.approvals import credentials_of
from pairwise.errors import ConflictError, InputError
from pairwise.readers.formats.files import open_bytes
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.judging.plans import Setup
from pairwise.records.results.batch import Result
from pairwise.records.review.batch_exports import (
    OPENING,
    ExportedFile,
    ExportedItem,
    ExportedOutput,
    ExportedQuarantine,
    ExportHead,
    ExportLine,
    Transfer,
)
from pairwise.records.review.promotions import QueueDump
from pairwise.records.versions.history import BaselineFile
from pairwise.store.store import Store


def export_batch(store: Store, batch: str, path: Path) -> Transfer:
    """The file appears whole or not at all, and replaces nothing but an earlier export."""
    result, spend = store.batches.result(batch), store.calls.spend(batch)
    if result.status in ("queued", "running"):
        raise ConflictError(f"Batch {batch} is {result.status}.\nExport it when it has stopped.")
    if result.status == "incomplete" and store.jobs.unread(batch):
        raise ConflictError(
            f"Batch {batch} has provider jobs whose results it has not read, and a copy would pay "
            "for them again.\nResume it first."
        )
    _refuse_to_replace(path)
    inputs, queue = store.batches.inputs(batch), store.transfers.queue(batch)
    counts: Counter[str] = Counter()
    draft = path.with_name(f".pairwise-{secrets.token_hex(4)}")
    zipped = path.suffix.lower() == ".gz"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            draft.open("wb") as raw,
            gzip.GzipFile("", "wb", 6, raw) if zipped else raw as file,
        ):
            file.write(_head(store, result, inputs, queue).model_dump_json().encode() + b"\n")
            for kind, record in _records(store, batch, inputs, queue):
                file.write(_line(kind, record))
                counts[kind] += 1
            file.write(_line("end", 1 + counts.total()))
        if (store.batches.result(batch), store.calls.spend(batch)) != (result, spend):
            raise ConflictError(f"Batch {batch} changed during the export.\nExport it again.")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.\nChoose another path.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return Transfer(
        batch=batch,
        status=result.status,
        file=str(path),
        outputs=counts["output"],
        calls=counts["call"],
        labels=counts["label"],
    )


def _refuse_to_replace(path: Path) -> None:
    if not path.exists():
        return
    with suppress(InputError), open_bytes(path) as file:
        if file.read(len(OPENING)) == OPENING:
            return
    raise InputError(f"{path} exists, and is no export.\nChoose another path.")


def _head(store: Store, result: Result, inputs: Inputs, queue: QueueDump) -> ExportHead:
    batch, quarantines, held = result.batch, store.quarantines, None
    setup = store.batches.setup(batch)
    if (view := quarantines.view(batch)) and (if_released := quarantines.if_released(batch)):
        provisional = quarantines.provisional(batch)
        held = ExportedQuarantine(view=view, provisional=provisional, if_released=if_released)
    return ExportHead(
        result=result.model_copy(update={"short_name": ""}),  # Each store gives its own.
        setup=setup.model_copy(update={"file": None, "baselines": _held_to(store, setup)}),
        plan=store.batches.plan(batch),
        anchors=inputs.anchors,
        folders=tuple(inputs.folders),
        notes=inputs.notes,
        committed=store.batches.committed(batch),
        quarantine=held,
        audit=queue.audit,
    )


def _held_to(store: Store, setup: Setup) -> BaselineFile:
    """The judges' baselines, freezes and calibrations, which bind this one batch in any store."""
    file, versions = setup.baselines or BaselineFile(), setup.versions
    kept = {name: baseline_of(name, version, store, file) for name, version in versions.items()}
    judges = {name: baseline for name, baseline in kept.items() if baseline}
    versions = versions | {name: each.baseline.version for name, each in judges.items()}
    credentials = {name: credentials_of(name, v, store, file) for name, v in versions.items()}
    return BaselineFile(credentials=credentials, judges=judges)


def _records(
    store: Store, batch: str, inputs: Inputs, queue: QueueDump
) -> Iterator[tuple[str, Any]]:
    yield from (("task", task) for task in inputs.tasks)
    for folder, files in inputs.folders.items():
        for path, file in files.items():
            yield "file", ExportedFile(folder=folder, path=path, file=file)
    for candidate, output, findings, _, paid in store.outputs.of(batch):
        kept = ExportedOutput(candidate=candidate, output=output, findings=findings, paid=paid)
        yield "output", kept
    yield from (("call", call) for call in store.calls.of(batch))
    yield from (("outcome", outcome) for outcome in store.batches.outcomes(batch))
    yield from (("explanation", each) for each in store.explanations.of(batch))
    yield from (("trait_call", call) for call in store.explanations.calls(batch))
    yield from (("item", ExportedItem(item=item, case=case)) for item, case in queue.items)
    yield from (("label", label) for label in queue.labels)
    yield from (("promotion", promotion) for promotion in queue.promotions)


def _line(kind: str, record: Any) -> bytes:
    return ExportLine(**{kind: record}).model_dump_json(include={kind}).encode() + b"\n"
