"""Who may use the service."""

from datetime import datetime
from typing import Literal, get_args

from pairwise.records.base import Record

Role = Literal["reader", "reviewer", "operator"]
"""Each may do all that the one before it may."""

Pass = Literal["link", "cookie"]
LIFETIMES: dict[Pass, int] = {"link": 3600, "cookie": 14 * 24 * 3600}
"""Seconds for which a sign-in link, or a browser's cookie, stands in for a token."""


class Caller(Record):
    """The holder of a token."""

    name: str
    """The name under which their labels and decisions are recorded."""
    role: Role

    def may(self, needed: Role) -> bool:
        ranks = get_args(Role)
        return ranks.index(self.role) >= ranks.index(needed)


class Token(Caller):
    """A token without its secret, which the store does not have."""

    created: datetime
    revoked: datetime | None
