"""Draw tasks from production logs."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pairwise.errors import InputError
from pairwise.readers.formats.files import as_paths
from pairwise.readers.formats.log_files import Unusable
from pairwise.readers.notes import collecting_notes
from pairwise.records.files.samples import SampleResult
from pairwise.sampling.draw import Draw
from pairwise.sampling.folder import Folder, open_folder
from pairwise.sampling.log_records import read_exchanges
from pairwise.sampling.masking.masks import Masks

Place = str | os.PathLike[str]


def sample(
    logs: Place | Sequence[Place],
    *,
    rate: float,
    out: Place = "samples",
    columns: Mapping[str, str] | None = None,
    mask: Sequence[str] = (),
    keep: Sequence[str] = (),
    queue: bool = False,
    criteria: Mapping[str, str] | None = None,
    store: Place | None = None,
) -> SampleResult:
    """Add the share `rate` of the logs' records, masked, to the tasks in the folder `out`.

    No record is drawn twice into one folder. `mask` has more regular expressions to mask, and
    `keep` values to leave. With `queue`, the folder's outputs go to the review queue, to be
    labelled pass or fail under `criteria`: each name with its rubric.
    """
    if not 0 < rate <= 1:
        raise InputError(f"The rate is {rate:g}, which is no share.\nFor 5%, write 0.05.")
    if criteria and not queue:
        raise InputError("Criteria are for the review queue.\nAdd --queue.")
    paths = as_paths(logs, "a log")
    masks = Masks(*([given] if isinstance(given, str) else given for given in (mask, keep)))
    with open_folder(Path(out)) as folder:
        for path in paths:
            if path.resolve() in (folder.tasks.resolve(), folder.outputs.resolve()):
                raise InputError(f"{path} is where samples go.\nName another folder with --out.")
        try:
            result = _draw(paths, columns or {}, folder, rate, masks)
        except InputError as error:
            raise InputError(_without_content(str(error))) from None
        folder.publish()
        if not queue:
            return result
        from pairwise.sampling.queueing import queue_folder
        from pairwise.store.store import open_store

        with open_store(store, create=True) as opened:
            return result.model_copy(update={"queued": queue_folder(opened, folder, criteria)})


def _draw(
    logs: list[Path], columns: Mapping[str, str], folder: Folder, rate: float, masks: Masks
) -> SampleResult:
    answered = (
        "output" in columns
        or folder.outputs.exists()
        or any(not isinstance(r, Unusable) and r.answer for r in read_exchanges(logs, columns))
    )
    with collecting_notes() as notes:
        result = Draw(folder, rate, masks, answered).of(read_exchanges(logs, columns))
    if result.skipped and sum(each.count for each in result.skipped) == result.records:
        first = result.skipped[0]
        raise InputError(
            f"No record can be used. {first.places[0]}: {first.reason}.\n"
            "A log has one record a line or row. If its columns have unusual names, say which "
            "they are: --column prompt=event.text --column output=event.reply"
        )
    return result.model_copy(update={"notes": tuple(notes)})


def _without_content(message: str) -> str:
    """The readers quote names of columns and keys, and a log without a header has data there."""
    message = re.sub(r"`(?![a-z_. -]*`)[^`]*`|(?<=the key )(['\"]).*\1", "(not shown)", message)
    return Masks().apply([message])[0][0]
