"""Several prompts as one row of tokens, in which a start that they share stands once."""

from collections.abc import Sequence
from typing import NamedTuple

Tokens = tuple[int, ...]


class Reading(NamedTuple):
    """What the model expects after a prompt."""

    chances: list[float]
    """The probability of each group of tokens that was asked about."""
    reused: int
    """How many of the prompt's tokens were computed for an earlier one."""


class PromptTree:
    """The first of `prompts`, and as many more as fit into `budget` new tokens.

    A slot is a place in the model's cache of keys and values. The first `cached` slots are left
    from the prompt `after`, and `tokens` fill those that follow.
    """

    def __init__(self, prompts: Sequence[Tokens], *, after: Tokens, budget: int) -> None:
        self.cached = _shared(after, prompts[0])
        self.tokens: list[int] = []
        self.positions: list[int] = []
        """Each new token's place in its own prompt."""
        self.paths: list[list[int]] = []
        """For each prompt that was taken, the slots of its tokens."""
        self.reused: list[int] = []
        """For each prompt that was taken, how many of those slots an earlier prompt filled."""

        previous, path = after, list(range(self.cached))
        for prompt in prompts:
            reused = _shared(previous, prompt)
            new = prompt[reused:]
            if self.paths and len(self.tokens) + len(new) > budget:
                break
            free = self.cached + len(self.tokens)
            previous, path = prompt, [*path[:reused], *range(free, free + len(new))]
            self.tokens += new
            self.positions += range(reused, len(prompt))
            self.paths.append(path)
            self.reused.append(reused)


def _shared(previous: Tokens, prompt: Tokens) -> int:
    """The length of their common start. The last token is never in it: its logits are wanted."""
    limit = min(len(previous), len(prompt) - 1)
    return next((index for index in range(limit) if previous[index] != prompt[index]), limit)
