"""Hold a store open over many calls, and name it in a command."""

from contextlib import AbstractContextManager

from pairwise.store import location
from pairwise.store import store as stores

StoreRef = stores.StoreRef
"""What a function takes as `store`. The type offers no table, so a front end can read none."""


def kept_open(store: StoreRef) -> AbstractContextManager[StoreRef]:
    return stores.open_store(store)


def store_option(store: str | None) -> str:
    """The end of a command for this store, without any password."""
    return location.store_option(store)
