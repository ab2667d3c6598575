"""Load an embedded model in the form that suits the hardware at hand."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import transformers

from pairwise.errors import InputError
from pairwise.providers.local.chat import Chat
from pairwise.providers.local.forward_pass import Network
from pairwise.providers.local.memory import memory_of, window_that_fits
from pairwise.records.settings.models import EMBEDDED_JUDGE, Prompt

# Layers under these names are only ever called; other layers' weights may be read directly.
_PROJECTIONS = tuple(
    f".{name}_proj" for name in ("q", "k", "v", "qkv", "o", "gate", "up", "gate_up", "down")
)
_SMALL_MODEL = 500_000_000
"""Up to this many parameters are widened to float32 once, which writes replies twice as fast."""
_BLOCK_FOR_PROMPTS, _BLOCK_FOR_ONE_TOKEN = 1 << 22, 1 << 17
"""Weights widened at a time. One token uses each once, so a thread's part stays in its cache."""


def load(name: str) -> tuple[Chat, Network]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(_cores())
    device, dtype = _hardware()
    with _refusing(name):
        chat = Chat(_pretrained(transformers.AutoTokenizer, name))
        chat.encode(Prompt(user="A model without a chat template is refused here."))
        config = _pretrained(transformers.AutoConfig, name)
        with torch.device("meta"):
            shapes = transformers.AutoModelForCausalLM.from_config(config)
    window = window_that_fits(name, compute_in(shapes, dtype), memory_of(device))
    with _refusing(name):
        model = _pretrained(transformers.AutoModelForCausalLM, name, dtype="auto")
    return chat, Network(compute_in(model, dtype).to(device), dtype, window)


def compute_in(model: Any, dtype: torch.dtype) -> Any:
    """Set the type of the arithmetic. In float32, a large model's weights stay in 16 bits."""
    kept = set()
    if dtype == torch.float32 and model.num_parameters() > _SMALL_MODEL:
        embeddings, head = model.get_input_embeddings(), model.get_output_embeddings()
        embeddings.register_forward_hook(lambda _, __, output: output.float())
        kept.add(embeddings.weight)
        for name, layer in model.named_modules():
            large = layer is head or name.endswith(_PROJECTIONS)
            if large and type(layer) is torch.nn.Linear and layer.weight.dtype != dtype:
                layer.forward = partial(_linear_in_float32, layer)  # type: ignore[method-assign]
                kept.add(layer.weight)
    # Not `model.to(dtype)`, which would also round the float32 tables of position frequencies.
    for parameter in set(model.parameters()) - kept:
        parameter.data = parameter.data.to(dtype)
    return model


def _linear_in_float32(layer: torch.nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    """Widens a block of weights at a time, which is exact and needs half the memory."""
    rows = inputs.reshape(-1, layer.in_features).float()
    size = _BLOCK_FOR_ONE_TOKEN * torch.get_num_threads() if len(rows) == 1 else _BLOCK_FOR_PROMPTS
    blocks = torch.split(layer.weight, max(size // layer.in_features, 1))
    widened = rows.new_empty(blocks[0].shape)
    outputs = rows.new_empty(len(rows), layer.out_features)
    for block, columns in zip(blocks, torch.split(outputs, len(widened), dim=1), strict=True):
        torch.mm(rows, widened[: len(block)].copy_(block).T, out=columns)
    if layer.bias is not None:
        outputs += layer.bias
    return outputs.view(*inputs.shape[:-1], -1)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A bad checkpoint raises whatever the library that reads it does.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f'Model "{name}" cannot be loaded: {cause}\n'
            "Set `model` to the Hugging Face name or the folder of a chat model, such as "
            f"{EMBEDDED_JUDGE}. Its first use needs the network."
        ) from error


def _pretrained(kind: Any, name: str, **options: object) -> Any:
    """From the disk if it is there, so that a model once downloaded causes no connection."""
    try:
        return kind.from_pretrained(name, trust_remote_code=False, local_files_only=True, **options)
    except (OSError, ValueError):
        return kind.from_pretrained(name, trust_remote_code=False, **options)


def _cores() -> int:
    """Physical cores that this process may use. Ray's OMP_NUM_THREADS=1 would leave one."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    physical: int = torch.cpu.get_capabilities().get("num_physical_cores") or 1
    return min(physical, allowed or 1)


def _hardware() -> tuple[str, torch.dtype]:
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    # Without these instructions torch emulates bfloat16, which is slower than float32.
    cpu = torch.cpu.get_capabilities()
    return "cpu", torch.bfloat16 if cpu.get("avx512_bf16") or cpu.get("amx_bf16") else torch.float32
