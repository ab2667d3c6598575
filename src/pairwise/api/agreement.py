"""Agreement between labels that already exist."""

from pathlib import Path

from pairwise.errors import InputError
from pairwise.rater_agreement.measure import measure_agreement
from pairwise.readers.formats.files import as_path
from pairwise.readers.inputs.columns import Mapped
from pairwise.readers.inputs.labels import read_labels
from pairwise.readers.notes import collecting_notes
from pairwise.records.review.agreement import Agreement


def agreement(
    path: str | Path, *, min_kappa: float = 0.6, max_lenient: int = 0, columns: Mapped | None = None
) -> Agreement:
    """Compare a file's `judge` column with its `human` column, or with one column per rater.

    `columns` names others, as `{"human": ["Ann", "Bo"], "judge": "Verdict"}`.
    """
    if not -1 <= min_kappa <= 1:
        raise InputError(f"The minimum kappa is {min_kappa}.\nGive a number from -1 to 1.")
    if max_lenient < 0:
        raise InputError(f"The limit on lenient errors is {max_lenient}.\nGive 0 or more.")
    with collecting_notes() as notes:
        rows = read_labels(as_path(path, "a table of labels"), columns)
    measured = measure_agreement(rows, min_kappa=min_kappa, max_lenient=max_lenient)
    return measured.model_copy(update={"notes": tuple(notes)})
