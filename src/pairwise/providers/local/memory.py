"""How much memory an embedded model needs, and how much it may have."""

import os
from collections.abc import Iterator
from math import sqrt
from pathlib import Path
from typing import Any

import torch

from pairwise.errors import InputError

RESERVE = 1_300_000_000
"""Bytes beside the weights: torch, the driver and Ray's processes."""
SHORTEST_WINDOW = 1024
"""A model fits if there is room for a prompt of this many tokens."""
_MASK_BYTES = 8  # for each two tokens of a prompt, with the copies made while it is built


def window_that_fits(name: str, model: Any, memory: int) -> int:
    """The longest prompt that `memory` bytes hold beside the model, which needs no weights yet."""
    config = model.config.get_text_config()
    window: int = getattr(config, "max_position_embeddings", 2048)
    fixed, per_token = RESERVE + sum(p.nbytes for p in model.parameters()), _per_token(config)
    least = min(window, SHORTEST_WINDOW)
    needed = fixed + least * (per_token + least * _MASK_BYTES)
    if needed > memory:
        raise InputError(
            f'Model "{name}" needs {needed / 1e9:.1f} GB of memory, and this machine or container '
            f"has {memory / 1e9:.1f} GB.\nChoose a smaller `model`, or serve this one elsewhere "
            "and use `provider: openai`."
        )
    root = sqrt(per_token**2 + 4 * _MASK_BYTES * (memory - fixed))
    return min(window, int((root - per_token) / (2 * _MASK_BYTES)))


def memory_of(device: str) -> int:
    """All that there is, in use or not: mapped weights give way to other programs."""
    if device == "cuda":
        return torch.cuda.mem_get_info()[1]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *cgroup_limits(Path("/"))])


def cgroup_limits(root: Path) -> Iterator[int]:
    """The limits on this process's control group and on those above it, in versions 1 and 2."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in own, *own.parents:
            file = root / "sys/fs/cgroup" / controllers / folder / name
            if os.access(file, os.R_OK) and (limit := file.read_text().strip()) != "max":
                yield int(limit)


def _per_token(config: Any) -> int:
    """Bytes of keys and values in all layers, and of one layer's activations, in float32."""
    hidden, heads = config.hidden_size, getattr(config, "num_attention_heads", 1)
    cached = hidden * (getattr(config, "num_key_value_heads", None) or heads) // heads
    return int(4 * (2 * cached * config.num_hidden_layers + 20 * hidden))
