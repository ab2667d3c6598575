"""Numbers and users' text as every result writes them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pairwise.readers.problems import count as count
from pairwise.readers.problems import short as short

if TYPE_CHECKING:  # `--help` imports this file.
    from pairwise.records.results.batch import Spend
    from pairwise.records.settings.gates import Figure

FIGURE_NAMES: dict["Figure", str] = {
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
_PLAIN = bytes([*b"\t\n", *range(0x20, 0x7F)])


def visible(text: str) -> str:
    """The text, with the characters that a page would hide or a terminal obey spelled out."""
    # Searching a whole page takes ten times as long as dropping its plain bytes first.
    rest = text.encode(errors="surrogatepass").translate(None, _PLAIN)
    if not _HIDDEN.search(rest.decode(errors="surrogatepass")):
        return text
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, most: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= most + 100:
        return text
    head, tail = text[: most * 3 // 4], text[-(most // 4) :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def listed(names: Sequence[str], most: int = 6, *, total: int | None = None) -> str:
    """The first few. `total` is how many there are, if `names` is not all of them."""
    more = (total or len(names)) - len(names[:most])
    return ", ".join(names[:most]) + f" and {more:,} more" * (more > 0)


def percent(share: float | None, missing: str = "none") -> str:
    """With a decimal where there is one, so that 89.5% never reads as a floor of 90%."""
    return missing if share is None else f"{share:.1%}".replace(".0%", "%")


def decimal(value: float | None, places: int = 2) -> str:
    return "undefined" if value is None else f"{value:.{places}f}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".removesuffix(".0")


def span(low: float | None, high: float | None) -> str:
    return "none" if low is None or high is None else f"{100 * low:.0f}-{high:.0%}"


def interval(low: float | None, high: float | None) -> str:
    return "too few for an interval" if low is None else f"95% interval {span(low, high)}"


def amount(value: float) -> str:
    """Three digits or more, without an exponent."""
    digits = 0 if value >= 100 else 2 if value >= 1 else 3 if value >= 0.1 else 5
    text = f"{value:,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def money(value: float) -> str:
    return f"${value:,.2f}" if value >= 1 or value == round(value, 2) else f"${amount(value)}"


def dollars(total: float) -> str:
    """Rounder than `money`, which gates compare."""
    return f"${total:,.2f}" if total >= 0.1 or not total else f"${total:.4f}"


def estimated(cost: float | None) -> str:
    if cost is None:
        return "at an unknown price"
    return f"for about {dollars(cost)}" if cost else "at no charge"


def spent(spend: "Spend", noun: str = "judge call") -> str:
    tokens = spend.input_tokens + spend.output_tokens
    cost = f", {'over ' * bool(spend.unpriced_calls)}{dollars(spend.cost)}" if spend.cost else ""
    return f"{count(spend.calls, noun)}, {tokens:,} tokens{cost}"


def figure_text(figure: "Figure", value: float) -> str:
    if figure == "mean_cost":
        return money(value)
    return amount(value) + " s" * figure.endswith("seconds")
