"""Run an embedded model on tokens."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer, GenerationConfig

from pairwise.providers.local.prompt_tree import PromptTree, Reading, Tokens

CPU_PASS_TOKENS = 512
GPU_PASS_TOKENS = 4096
"""A pass takes more prompts until it has this many tokens to compute."""

# In these families a token sees others only through the mask and the positions that it is
# given. Recurrent layers, sliding windows and ALiBi would let one branch of a tree see another.
_TREE_FAMILIES = {"llama", "qwen2", "qwen3", "mistral", "smollm3"}


class Network:
    """A causal language model, with the keys and values of the prompt that it read last."""

    def __init__(self, model: Any, dtype: torch.dtype, window: int) -> None:
        self._model, self._dtype, self.window = model, dtype, window
        self._last: tuple[Tokens, Any] | None = None
        self._pass_tokens = CPU_PASS_TOKENS if model.device.type == "cpu" else GPU_PASS_TOKENS
        self._reads_trees = model.config.model_type in _TREE_FAMILIES and all(
            type(layer) is DynamicLayer for layer in DynamicCache(config=model.config).layers
        )
        self.precision = str(dtype).removeprefix("torch.")

        # A checkpoint's own sampling settings would change outputs without showing in any file.
        stops = model.generation_config.eos_token_id
        self._stops: list[int] = [stops] if isinstance(stops, int) else list(stops or [])
        model.generation_config = GenerationConfig(
            eos_token_id=self._stops or None, pad_token_id=next(iter(self._stops), 0)
        )

    @torch.inference_mode()
    def read(self, prompts: Sequence[Tokens], groups: list[list[int]]) -> list[Reading]:
        """For each prompt, the probability that the next token is in each group.

        A prompt costs only the tokens after those that it shares with the one before it.
        """
        if not self._reads_trees:
            return [self._read_alone(tokens, groups) for tokens in prompts]
        readings: list[Reading] = []
        while len(readings) < len(prompts):
            readings += self._read_some(prompts[len(readings) :], groups)
        return readings

    @torch.inference_mode()
    def write(
        self, tokens: list[int], room: int, temperature: float | None, seed: int
    ) -> tuple[list[int], bool]:
        """Up to `room` new tokens, and whether the model ended them itself."""
        sampling = {"temperature": float(temperature), "top_k": 0} if temperature else {}
        ids = self._tensor([tokens])
        torch.manual_seed(seed % 2**64)
        whole = self._model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=room,
            use_cache=True,  # Some checkpoints switch it off, for training.
            do_sample=bool(temperature),
            **sampling,
        )
        written = whole[0, len(tokens) :].tolist()
        return written, written[-1] in self._stops

    def _read_some(self, prompts: Sequence[Tokens], groups: list[list[int]]) -> list[Reading]:
        """As many of the first prompts as make one pass."""
        # Taken out first: a pass that is interrupted leaves the cache half written.
        last, cache = self._last or ((), None)
        self._last = None
        tree = PromptTree(prompts, after=last, budget=self._pass_tokens)
        if cache is not None:
            cache.crop(tree.cached - len(last))
        result = self._model(
            self._tensor([tree.tokens]),
            position_ids=self._tensor([tree.positions]),
            attention_mask=self._mask(tree),
            cache=cache,
            use_cache=True,
            logits_to_keep=self._tensor([path[-1] - tree.cached for path in tree.paths]),
        )
        kept = self._tensor(tree.paths[-1])
        for layer in result.cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
        self._last = prompts[len(tree.paths) - 1], result.cache
        return [
            Reading(_chances(logits, groups), reused)
            for logits, reused in zip(result.logits[0], tree.reused, strict=True)
        ]

    def _mask(self, tree: PromptTree) -> torch.Tensor:
        """Zero where a token may look, which is back along its own prompt."""
        shape = len(tree.tokens), tree.cached + len(tree.tokens)
        visible = torch.zeros(shape, dtype=torch.bool)
        for path, reused in zip(tree.paths, tree.reused, strict=True):
            visible[path[reused] - tree.cached : path[-1] - tree.cached + 1, path] = True
        mask = torch.zeros(shape, dtype=self._dtype)
        mask.masked_fill_(~visible.tril(tree.cached), torch.finfo(mask.dtype).min)
        return mask[None, None].to(self._model.device)

    def _read_alone(self, tokens: Tokens, groups: list[list[int]]) -> Reading:
        result = self._model(self._tensor([tokens]), use_cache=False, logits_to_keep=1)
        return Reading(_chances(result.logits[0, -1], groups), reused=0)

    def _tensor(self, values: Sequence[object]) -> torch.Tensor:
        return torch.tensor(values, device=self._model.device)


def _chances(logits: torch.Tensor, groups: list[list[int]]) -> list[float]:
    probabilities = logits.float().softmax(dim=0).cpu()
    return [probabilities[group].sum().item() for group in groups]
