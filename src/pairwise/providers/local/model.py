"""A Hugging Face model that runs inside this process, as a judge or as a candidate."""

import os
from collections.abc import Sequence
from statistics import geometric_mean

from pairwise.errors import InputError, MissingExtraError
from pairwise.providers.local.prompt_tree import Reading, Tokens
from pairwise.records.base import Record, digest
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Prompt, Usage

MIN_OPTION_MASS = 0.05
"""With less probability than this on all options, the model was about to say something else."""
_LEAST_CHANCE = 1e-30
_EVEN = Reading([0.5, 0.5], reused=0)
_KEPT_READINGS = 4096


class Odds(Record):
    """How likely each option is as the first token of the reply."""

    shares: dict[str, float]
    """By option. They sum to one."""
    usage: Usage


class Generation(Record):
    """A reply that the model wrote."""

    text: str
    usage: Usage
    hit_cap: bool
    """True when `max_tokens` or the context window ended it, not the model."""


class LocalModel:
    """A chat model, by its Hugging Face name or its folder. For one thread at a time."""

    def __init__(self, name: str) -> None:
        # Both are read by the Hugging Face libraries. The second stops them from asking a
        # hosted service to convert an old checkpoint.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        # Torch then asks Linux for huge pages, which spares millions of page faults in loading.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        try:
            from pairwise.providers.local.loading import load
        except ModuleNotFoundError as error:
            raise MissingExtraError("local", "`provider: local`") from error

        self.name = name
        self._chat, self._network = load(name)
        self.precision: str = self._network.precision
        """The data type of the arithmetic, such as "float32". It can move a close verdict."""
        self.window: int = self._network.window
        """The most tokens that a prompt and its reply may have together."""
        self._latest: dict[str, list[float]] = {}
        """A pair's two calls both need its two orders, and the weights cannot change between."""

    def odds(self, prompts: Sequence[Prompt], options: Sequence[str]) -> list[Odds | Failure]:
        """For each prompt, the odds that the reply starts with each option.

        Prompts are computed together, and a start that they share is computed once, so give
        several at a time and keep those about one task together.
        """
        encoded = [[tuple(self._chat.encode(order)) for order in _orders(p)] for p in prompts]
        fitting = [orders for orders in encoded if max(map(len, orders)) < self.window]
        # Equal outputs make the two orders one prompt, whose odds cancel whatever they are.
        wanted = {tokens for orders in fitting for tokens in orders if orders.count(tokens) == 1}
        readings = self._read(wanted, tuple(options))
        return [
            _odds(options, len(orders[0]), [readings.get(tokens, _EVEN) for tokens in orders])
            if (length := max(map(len, orders))) < self.window
            else self._too_long(length)
            for orders in encoded
        ]

    def generate(
        self, prompt: Prompt, *, max_tokens: int, temperature: float | None, seed: int
    ) -> Generation | Failure:
        """The model's reply: greedy without a temperature, and otherwise sampled under `seed`."""
        tokens = self._chat.encode(prompt)
        if len(tokens) >= self.window:
            return self._too_long(len(tokens))
        room = min(max_tokens, self.window - len(tokens))
        written, finished = self._network.write(tokens, room, temperature, seed)
        return Generation(
            text=self._chat.decode(written),
            usage=Usage(input_tokens=len(tokens), output_tokens=len(written)),
            hit_cap=not finished,
        )

    def _read(self, prompts: set[Tokens], options: tuple[str, ...]) -> dict[Tokens, Reading]:
        keys = {tokens: digest(tokens, options) for tokens in prompts}
        readings = {
            tokens: Reading(self._latest[key], reused=len(tokens))
            for tokens, key in keys.items()
            if key in self._latest
        }
        new = sorted(prompts - readings.keys())  # Sorted, those that start alike are neighbours.
        readings.update(zip(new, self._network.read(new, self._spellings(options)), strict=True))
        self._latest.update((keys[tokens], readings[tokens].chances) for tokens in new)
        while len(self._latest) > _KEPT_READINGS:
            del self._latest[next(iter(self._latest))]
        return readings

    def _spellings(self, options: Sequence[str]) -> list[list[int]]:
        spellings = [self._chat.spellings(option) for option in options]
        for option, tokens in zip(options, spellings, strict=True):
            if not tokens:
                raise InputError(
                    f'Model "{self.name}" has no single token for the answer "{option}", so its '
                    "odds cannot be read.\nChoose another `model`."
                )
        return spellings

    def _too_long(self, length: int) -> Failure:
        return Failure(
            kind="too_long",
            detail=f"The prompt has {length:,} tokens, and {self.name} holds {self.window:,} "
            "on this machine, its reply included.",
        )


def _orders(prompt: Prompt) -> list[Prompt]:
    other = prompt.other_order
    return [prompt] if other is None else [prompt, prompt.model_copy(update={"user": other})]


def _odds(options: Sequence[str], length: int, orders: list[Reading]) -> Odds | Failure:
    for reading in orders:
        mass = sum(reading.chances)
        if not mass >= MIN_OPTION_MASS:  # Also true for NaN, which an overflow in float16 gives.
            return Failure(
                kind="unparseable",
                detail=f"The model put only {mass:.1%} of its probability on "
                f"{' or '.join(options)}.",
            )
    chances = orders[0].chances
    if len(orders) == 2:  # The mean of the log-odds, which the floor keeps finite.
        both = zip(chances, reversed(orders[1].chances), strict=True)
        chances = [geometric_mean(max(c, _LEAST_CHANCE) for c in pair) for pair in both]
    return Odds(
        shares={option: c / sum(chances) for option, c in zip(options, chances, strict=True)},
        usage=Usage(input_tokens=length, output_tokens=1, cache_read_tokens=orders[0].reused),
    )
