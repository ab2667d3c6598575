"""Bring an exported batch into a store."""

import hashlib
from pathlib import Path

from pairwise.batch.imported import may_run, would_run
from pairwise.errors import ConflictError
from pairwise.readers.formats.files import open_bytes
from pairwise.records.review.batch_exports import Transfer
from pairwise.review.quarantine.decisions import decided
from pairwise.review.transfer.read_export import ExportFile
from pairwise.store.store import StoreRef, open_store


def import_batch(path: Path, location: StoreRef, *, who: str, allow_run: bool) -> Transfer:
    """The same file may come again, which changes nothing but what `allow_run` allows."""
    with open_bytes(path) as stream:
        content = hashlib.sha256()
        while block := stream.read(1 << 20):
            content.update(block)
        stream.seek(0)
        export = ExportFile(path, stream)
        batch, digest = export.head.result.batch, content.hexdigest()[:12]
        imported = decided("import", who, f"From {path.name}.")
        imported = imported.model_copy(update={"subject": digest})
        with open_store(location, create=True) as store:
            stored = store.transfers.restore(export, [imported])
            decisions = store.batches.decisions(batch)
            if [each.subject for each in decisions if each.kind == "import"][-1:] != [digest]:
                raise ConflictError(
                    f"The store {store.label} already has a batch {batch}, and not from this "
                    "file.\nImport it into another `--store`."
                )
            if not stored:
                export.count_rest()
            if allow_run and not may_run(decisions):
                reason = "It may call its judges and run its commands."
                store.transfers.decide(batch, decided("allow_run", who, reason))
            return Transfer(
                batch=batch,
                status=store.batches.status(batch),
                file=str(path),
                outputs=export.counts["output"],
                calls=export.counts["call"],
                labels=export.counts["label"],
                stored=stored,
                would_run=tuple(would_run(store.batches.setup(batch).tournament)),
                may_run=allow_run or may_run(decisions),
            )
