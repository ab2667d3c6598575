"""Users' text, in a form that both databases take.

PostgreSQL has no NUL in text, so that is escaped, and comes back whole. Half of a surrogate pair,
which JSON can spell and UTF-8 cannot, becomes U+FFFD.
"""

import json
import re

import sqlalchemy as sa
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

_ESCAPE = "\uffff"  # Unicode sets it aside for a program's own use.
_SURROGATE = re.compile("[\ud800-\udfff]")


def escaped(text: str) -> str:
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text).replace(_ESCAPE, _ESCAPE + "1")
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


def dump(record: BaseModel, *, exclude_none: bool = False) -> str:
    """A record as JSON."""
    try:
        return record.model_dump_json(exclude_none=exclude_none)
    except PydanticSerializationError:
        whole = _mended(record.model_dump(exclude_none=exclude_none))
        plain = to_jsonable_python(whole, bytes_mode="base64")
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def _mended(value: object) -> object:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    return list(map(_mended, value)) if isinstance(value, list | tuple) else value
