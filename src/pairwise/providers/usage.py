"""What a response says that the call consumed. None where it does not say."""

from typing import Any

from pairwise.records.settings.models import Usage

_MOST_TOKENS = 10**9
"""A larger count is a server's mistake, and would overflow the store's sums."""


def openai_usage(body: Any) -> Usage | None:
    usage = _field(body, "usage")
    if not (prompt := _count(usage, "prompt_tokens")):
        return None
    # OpenAI counts reasoning within `completion_tokens`. Gemini and xAI count it beside them.
    output = _count(usage, "completion_tokens")
    reasoning = _count(_field(usage, "completion_tokens_details"), "reasoning_tokens")
    if total := _count(usage, "total_tokens"):
        output = max(output, total - prompt, reasoning)
    elif reasoning > output:
        output += reasoning
    details = _field(usage, "prompt_tokens_details")
    return Usage(
        input_tokens=prompt,
        output_tokens=output,
        cache_read_tokens=_count(details, "cached_tokens")
        or _count(usage, "prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens"),
        cache_write_tokens=_count(details, "cache_write_tokens")
        or _count(usage, "cache_creation_input_tokens"),
        tier=tier_in(body),
    )


def anthropic_usage(body: Any) -> Usage | None:
    usage = _field(body, "usage")
    read = _count(usage, "cache_read_input_tokens")
    written = _count(usage, "cache_creation_input_tokens")
    if not (prompt := _count(usage, "input_tokens") + read + written):
        return None
    return Usage(
        input_tokens=prompt,
        output_tokens=_count(usage, "output_tokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=_count(_field(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
        tier=tier_in(usage),
    )


def tier_in(fields: Any) -> str | None:
    """The service tier that a request or a response names. Anthropic's fast one is a `speed`."""
    tier = "fast" if _field(fields, "speed") == "fast" else _field(fields, "service_tier")
    return tier.lower()[:40] if tier and isinstance(tier, str) else None


def _field(fields: Any, name: str) -> Any:
    return fields.get(name) if isinstance(fields, dict) else None


def _count(fields: Any, *names: str) -> int:
    """The first of `names` that holds a number of tokens, or 0."""
    for name in names:
        value = _field(fields, name)
        if isinstance(value, str) and value.isdecimal():
            value = float(value)
        if isinstance(value, int | float) and 0 < value < _MOST_TOKENS:
            return int(value)
    return 0
