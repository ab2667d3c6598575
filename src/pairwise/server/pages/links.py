"""The addresses of the pages. Names that users choose go in the query, where any text is safe."""

from urllib.parse import quote, urlencode

from pairwise.records.judging.calls import PairId
from pairwise.records.review.queue import Scope
from pairwise.server.addresses import public_path


def page(path: str, **query: object) -> str:
    """With the service's path prefix. Parameters that are empty, zero or false are left out."""
    path = public_path(path)
    given = {name: "true" if value is True else value for name, value in query.items() if value}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def batch(name: str, part: str = "", /, **query: object) -> str:
    return page(f"/batches/{quote(name, safe='')}/{part}".removesuffix("/"), **query)


def pair(of: str, which: PairId, /, *, part: str = "pair", **query: object) -> str:
    return batch(of, part, **which._asdict(), **query)


def judge(name: str, **query: object) -> str:
    return page("/judge", name=name, **query)


def queue(scope: Scope, part: str = "", /, **query: object) -> str:
    """`part` is an item's id, or a fixed word. `scope` is what is being labelled."""
    return page(f"/queue/{quote(part)}".removesuffix("/"), **scope._asdict(), **query)
