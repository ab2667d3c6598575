"""Numbers and users' text as gates and reports write them."""

import re

from pairwise.records.settings.gates import Figure

FIGURE_NAMES: dict[Figure, str] = {
    "mean_cost": "mean cost",
    "median_seconds": "median time",
    "p95_seconds": "95th percentile time",
    "tool_calls": "tool calls",
    "unnecessary_calls": "unnecessary calls",
    "retries": "retries",
    "variation": "variation",
}
ANSWERS = {"pass": "pass", "fail": "fail", "inconclusive": "too little evidence"}

# Control characters, those that reorder or hide text, and those that XML cannot hold.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """The text, with the characters that no page shows spelled out."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, most: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= most + 100:
        return text
    head, tail = text[: most * 3 // 4], text[-(most // 4) :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".removesuffix(".0")


def span(low: float | None, high: float | None) -> str:
    return "none" if low is None or high is None else f"{100 * low:.0f}-{high:.0%}"


def amount(value: float) -> str:
    """Three digits or more, without an exponent."""
    digits = 0 if value >= 100 else 2 if value >= 1 else 3 if value >= 0.1 else 5
    text = f"{value:,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def money(value: float) -> str:
    return f"${value:,.2f}" if value >= 1 or value == round(value, 2) else f"${amount(value)}"


def figure_text(figure: Figure, value: float) -> str:
    if figure == "mean_cost":
        return money(value)
    return amount(value) + " s" * figure.endswith("seconds")
