"""A tournament's batches over time."""

from pairwise.errors import InputError, NotFoundError
from pairwise.records.names import choices_for
from pairwise.records.results.history import History
from pairwise.report.history import history_of
from pairwise.store.store import StoreRef, open_store


def history(name: str | None = None, *, last: int | None = None, store: StoreRef = None) -> History:
    """Each batch's scores, gate and judge, with marks where scores stop being comparable.

    `name` is a tournament's, by default that of the newest batch. `last` keeps only the newest few.
    """
    if last is not None and last < 1:
        raise InputError(f"`last` is {last}.\nIt must be 1 or more.")
    with open_store(store) as opened:
        if not (names := opened.history.names()):
            opened.batches.find("latest")  # Says that the store is empty.
        if name is not None and name not in names:
            raise NotFoundError(
                f'The store {opened.label} has no tournament "{name}".\n'
                f"Name {choices_for(name, names)}."
            )
        found = history_of(opened, name or names[0], last=last)
        gone = opened.history.deleted(found.name)
        deleted = tuple(each.batch for each in found.batches if each.batch in gone)
        return found.model_copy(update={"deleted": deleted})
