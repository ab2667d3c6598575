"""What tokens cost, by model and by service tier."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pairwise.records.settings.models import Model, Price, Prompt, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

BYTES_PER_TOKEN = 4
_CACHE_WRITE, _CACHE_WRITE_1H = 1.25, 2
"""Times the price of input, at OpenAI and Anthropic alike."""
_USUAL_FACTORS = {"flex": 0.5, "batch": 0.5, "priority": 2.0, "fast": 2.0}
"""For a model whose tiers the table does not list."""
_AT_DEFAULT_PRICE = {("anthropic", "priority"), ("groq", "flex")}
_DEFAULT_TIERS = ("default", "standard", "auto")


def size_of(prompt: Prompt) -> int:
    """The prompt's size in bytes."""
    texts = prompt.system, prompt.user, *(turn.content for turn in prompt.history)
    return sum(len(text.encode()) for text in texts)


class Tariff:
    """A model's prices: the tournament file's, or else those of the genai-prices table."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._factors = dict(model.price.tiers) if model.price else {}
        on_this_machine = urlsplit(model.base_url or "").hostname in (
            "127.0.0.1",
            "localhost",
            "::1",
        )
        is_listed = not (model.price or model.provider == "local" or on_this_machine)
        self._listed = _look_up(model.model, model.provider, model.base_url) if is_listed else None

    def cost(self, usage: Usage) -> float | None:
        """US dollars, or None where the price is not known."""
        read = min(usage.cache_read_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        written_1h = min(usage.cache_write_1h_tokens, written)
        if price := self._model.price:
            dollars = _own_cost(price, usage, read, written, written_1h)
        elif listed := self._listed:
            import genai_prices

            counted = genai_prices.Usage(
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cache_read_tokens=read,
                cache_write_tokens=written,
                cache_write_1h_tokens=written_1h,
            )
            dollars = float(listed.model.calc_price(counted, listed.provider).total_price)
        else:
            return 0.0 if self._model.provider == "local" else None
        return dollars * self.factor(usage.tier)

    def factor(self, tier: str | None) -> float:
        """A tier's price, as a multiple of the default tier's."""
        if tier is None or tier in _DEFAULT_TIERS:
            return 1
        if tier not in self._factors:
            self._factors[tier] = self._listed_factor(tier)
        return self._factors[tier]

    def _listed_factor(self, tier: str) -> float:
        """Azure and gateways have no tiers in the table, so the model's maker's stand in."""
        model = self._model
        vendor = self._listed.provider.id if self._listed else model.provider
        if (vendor, tier) in _AT_DEFAULT_PRICE:
            return 1
        for found in filter(None, (self._listed, _look_up(model.model, model.provider))):
            import genai_prices

            usage = genai_prices.Usage(input_tokens=1000, output_tokens=200)
            default, tiered = (
                found.model.calc_price(usage, found.provider, price_context=context).total_price
                for context in (None, {"service_tier": tier, "speed": tier})
            )
            if default and tiered != default:
                return float(tiered / default)
        return _USUAL_FACTORS.get(tier, 1)


def _own_cost(price: Price, usage: Usage, read: int, written: int, written_1h: int) -> float:
    per_read = price.input if price.cached_input is None else price.cached_input
    per_write = price.input * _CACHE_WRITE if price.cache_write is None else price.cache_write
    millionths = (
        (usage.input_tokens - read - written) * price.input
        + read * per_read
        + (written - written_1h) * per_write
        + written_1h * price.input * _CACHE_WRITE_1H
        + usage.output_tokens * price.output
    )
    return millionths / 1e6


def _look_up(name: str, provider: str, url: str | None = None) -> "PriceCalculation | None":
    import genai_prices  # Takes a third of a second, which a model on this machine is spared.

    usage = genai_prices.Usage(input_tokens=1)
    try:
        if url:
            return genai_prices.calc_price(usage, name, provider_api_url=url)
        return genai_prices.calc_price(usage, name, provider_id=provider)
    except LookupError:
        return None
