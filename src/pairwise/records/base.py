"""What all records share."""

import hashlib
import json
import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticSerializationError, to_jsonable_python

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    """Immutable, and strict about unknown keys so that a typo is never ignored."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        validate_by_name=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        use_attribute_docstrings=True,
        defer_build=True,  # A command pays at start-up only for the models that it uses.
    )


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object) -> str:
    """A key for JSON-like values that is the same in every process and release."""
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()[:32]


SURROGATE = re.compile("[\ud800-\udfff]")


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
        return SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    return list(map(_mended, value)) if isinstance(value, list | tuple) else value
