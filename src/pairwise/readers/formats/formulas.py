"""Text in a CSV file that a spreadsheet would run as a formula."""

import re

# Quotes that are already there count as part of the start, so that the mark can be undone.
_FORMULA = r"'*[\t\r]|'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
MARKED = f"^'({_FORMULA})"
"""A cell that `as_cell` marked. Its first group stays. polars reads this pattern as `re` does."""


def as_cell(text: str) -> str:
    """With a `'` before a formula, which spreadsheets then show as text."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(MARKED, cell) else cell
