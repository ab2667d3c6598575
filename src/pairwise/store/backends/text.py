"""Users' text, in a form that both databases take.

PostgreSQL has no NUL in text, so that is escaped, and comes back whole. Half of a surrogate pair,
which JSON can spell and UTF-8 cannot, becomes U+FFFD.
"""

import sqlalchemy as sa

from pairwise.records.base import SURROGATE

_ESCAPE = "\uffff"  # Unicode sets it aside for a program's own use.


def escaped(text: str) -> str:
    if not text.isascii():
        text = SURROGATE.sub("\ufffd", text).replace(_ESCAPE, _ESCAPE + "1")
    return text.replace("\0", _ESCAPE + "0")


class Text(sa.TypeDecorator[str]):
    """The type of every text column."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and escaped(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value and _ESCAPE in value:
            return value.replace(_ESCAPE + "0", "\0").replace(_ESCAPE + "1", _ESCAPE)
        return value
