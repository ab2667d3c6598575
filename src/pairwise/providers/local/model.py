"""A Hugging Face model that runs inside this process, as a judge or as a candidate."""

import os
from collections.abc import Sequence

from pairwise.errors import InputError, MissingExtraError
from pairwise.records.base import Record
from pairwise.records.judging.pairs import Failure
from pairwise.records.settings.models import Prompt, Usage

MIN_OPTION_MASS = 0.05
"""With less probability than this on all options, the model was about to say something else."""


class Odds(Record):
    """How likely each option is as the first token of the reply."""

    shares: dict[str, float]
    """By option. They sum to one."""
    mass: float
    """The probability that the options held together before they were scaled to one."""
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

    def odds(self, prompts: Sequence[Prompt], options: Sequence[str]) -> list[Odds | Failure]:
        """For each prompt, the odds that the reply starts with each option.

        Prompts are computed together, and a start that they share is computed once, so give
        several at a time and keep those about one task together.
        """
        spellings = self._spellings(options)
        encoded = [tuple(self._chat.encode(prompt)) for prompt in prompts]
        # Sorted, the prompts that start alike are neighbours.
        fitting = sorted({tokens for tokens in encoded if len(tokens) < self.window})
        readings = dict(zip(fitting, self._network.read(fitting, spellings), strict=True))

        replies: list[Odds | Failure] = []
        for tokens in encoded:
            if reading := readings.get(tokens):
                usage = Usage(
                    input_tokens=len(tokens), output_tokens=1, cache_read_tokens=reading.reused
                )
                replies.append(_odds(dict(zip(options, reading.chances, strict=True)), usage))
            else:
                replies.append(self._too_long(len(tokens)))
        return replies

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
            detail=f"The prompt has {length:,} tokens, and {self.name} holds {self.window:,}, "
            "its reply included.",
        )


def _odds(chances: dict[str, float], usage: Usage) -> Odds | Failure:
    mass = sum(chances.values())
    if mass >= MIN_OPTION_MASS:  # Also false for NaN, which an overflow in float16 gives.
        shares = {option: chance / mass for option, chance in chances.items()}
        return Odds(shares=shares, mass=mass, usage=usage)
    return Failure(
        kind="unparseable",
        detail=f"The model put only {mass:.1%} of its probability on {' or '.join(chances)}.",
    )
