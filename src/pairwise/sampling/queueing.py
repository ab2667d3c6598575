"""Hand a folder's samples to the review queue."""

from collections.abc import Mapping

from pairwise.errors import InputError
from pairwise.readers.formats.tables import Row
from pairwise.readers.inputs.conversations import prompt_of
from pairwise.records.review.queue import Sample
from pairwise.review.labels.items import queue_samples
from pairwise.sampling.folder import Folder
from pairwise.store.store import Store

COLLECTION = "production"


def queue_folder(store: Store, folder: Folder, criteria: Mapping[str, str] | None) -> int:
    """All that the files hold now, earlier draws too. The queue takes each only once."""
    if folder.tasks.exists() and not folder.outputs.exists():
        raise InputError(
            f"The tasks are in {folder.tasks}, but the logs have no responses to label.\n"
            "Leave out --queue, or draw into a new folder with --column output=NAME."
        )
    samples = (
        Sample(id=id, task=_prompt(row), output=output, reference=row.text("reference"))
        for id, row, output in folder.answered()
    )
    return queue_samples(store, COLLECTION, samples, criteria)


def _prompt(row: Row) -> str:
    """As a judge will see it, so that the labels are about the same text."""
    return prompt_of(row, [name for name in ("prompt", "messages") if name in row.values][:1])[0]
