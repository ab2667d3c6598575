"""Column names and cell values, as people type them."""

import json
import math
import re
import time
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from pairwise.errors import InputError

_TRUE = {"true", "t", "yes", "y", "1", "pass", "passed", "ok", "success", "resolved", "✓", "✅"}
_FALSE = {"false", "f", "no", "n", "0", "fail", "failed", "failure", "unresolved", "✗", "❌"}
NO_NUMBER = ("nan", "na", "n/a", "#n/a", "null", "none", "-")

# Quotes that are already there count as part of the start, so that the mark can be undone.
_FORMULA = r"'*[\t\r]|'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
MARKED = f"^'({_FORMULA})"
"""A cell that `as_cell` marked. Its first group stays. polars reads this pattern as `re` does."""


def normalise(name: str) -> str:
    """A column's name without its letter case and spacing: ` Task ID` is `task_id`."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip(" \t\r\n\ufeff\u200b")
    return re.sub(r"[\s-]+", "_", folded)


def squash(name: str) -> str:
    """What `taskId`, `Task ID` and `task_id` have in common."""
    return normalise(name).replace("_", "")


def as_word(text: str) -> str:
    """One of a few fixed answers, however it was typed: `Model A.` and `(model_a)` are `modela`."""
    return re.sub(r"[()]", "", squash(text)).rstrip(".")


def column_names(header: Iterable[str], expected: Collection[str], place: str) -> list[str]:
    """A distinct, normalised name for each column; an expected one as the caller spells it."""
    spelling = {squash(name): normalise(name) for name in expected}
    names: dict[str, None] = {}
    for number, typed in enumerate(header, start=1):
        name = spelling.get(squash(typed), normalise(typed)) or f"column_{number}"
        if name in names and (not expected or squash(name) in spelling):
            raise InputError(f"{place}: two columns are named `{name}`.\nRename or remove one.")
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def as_text(value: Any) -> str | None:
    """A value as text: `7` and `7.0` are "7", a structure is JSON, null and NaN are None."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_label(value: Any) -> str | None:
    """An id, name or label: text without stray spaces, or None where it is blank."""
    return unicodedata.normalize("NFC", as_text(value) or "").strip() or None


def as_flag(value: Any) -> bool | None:
    """True or false, as people spell them. None for anything else."""
    word = (as_label(value) or "").casefold().removesuffix(".0")
    return True if word in _TRUE else False if word in _FALSE else None


def as_amount(value: Any) -> float:
    """A number that is not negative, such as `1.5`, `1,5` or `$1,200.50`. Else ValueError."""
    text = re.sub(r"[\s$']", "", unicodedata.normalize("NFKC", as_text(value) or ""))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError("its comma could mark thousands or decimals")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", text):
        text = text.replace(".", "")
    try:
        amount = float(text.replace(",", "."))
    except ValueError:
        raise ValueError("it is not a number") from None
    if not 0 <= amount < math.inf:
        raise ValueError("it must be zero or more, and finite")
    return amount


def as_count(text: str) -> float | None:
    """As `as_amount`, where `1.222` is likelier to mean 1222. None for `NA` and the like."""
    if re.fullmatch(r"\s*[1-9]\d{0,2}\.\d{3}\s*", text):
        raise ValueError("its point could mark thousands or decimals")
    return None if text.strip().casefold() in NO_NUMBER else as_amount(text)


def near_duplicates(names: Iterable[str]) -> list[str]:
    """Such as `"Alpha" and "ALPHA"`, for each set of names that differ only in case or spacing."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        key = re.sub("[\u200b-\u200f\u2010-\u2015\ufeff]", "", squash(name)).rstrip(".")
        spellings.setdefault(key, []).append(f'"{name}"')
    return [" and ".join(alike) for alike in spellings.values() if len(alike) > 1]


def as_date(text: str) -> date:
    """A date in any spelling that has one reading. Else ValueError."""
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip()).date()
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[\s,./-]", " ", text).split()
    readings = set()
    for layout in (
        "%Y %m %d",
        "%d %m %Y",
        "%m %d %Y",
        "%d %b %Y",
        "%d %B %Y",
        "%b %d %Y",
        "%B %d %Y",
    ):
        with suppress(ValueError):
            readings.add(date(*time.strptime(" ".join(words), layout)[:3]))
    if len(readings) > 1:
        raise ValueError("could be " + " or ".join(sorted(map(str, readings))))
    if not readings:
        raise ValueError("is not a date with a four-digit year")
    return readings.pop()


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_cell(text: str) -> str:
    """With a `'` before a formula, which spreadsheets then show as text."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(MARKED, cell) else cell
