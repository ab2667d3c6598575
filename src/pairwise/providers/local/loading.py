"""Load an embedded model in the form that is fastest on the hardware at hand."""

import os
from typing import Any

import torch
import transformers

from pairwise.errors import InputError
from pairwise.providers.local.chat import Chat
from pairwise.providers.local.network import Network
from pairwise.records.settings.models import Prompt

# Layers under these names are only ever called; other layers' weights may be read directly.
_PROJECTIONS = {"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}
_TYPICAL_NEW_TOKENS = 64


def load(name: str) -> tuple[Chat, Network]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(_cores())
    device, dtype = _hardware()
    try:
        chat = Chat(_pretrained(transformers.AutoTokenizer, name))
        chat.encode(Prompt(user="A model without a chat template is refused here."))
        model = _pretrained(transformers.AutoModelForCausalLM, name, dtype="auto")
    except Exception as error:  # A bad checkpoint raises whatever the library that reads it does.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f'Model "{name}" cannot be loaded: {cause}\n'
            "Set `model` to the Hugging Face name or the folder of a chat model, such as "
            "HuggingFaceTB/SmolLM2-1.7B-Instruct. Its first use needs the network."
        ) from error
    if device == "cpu" and dtype == torch.float32 and torch.cpu.get_capabilities().get("avx2"):
        pack_weights(model)
    # Not `model.to(dtype)`, which would also round the float32 tables of position frequencies.
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype)
    return chat, Network(model.to(device))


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


def pack_weights(model: torch.nn.Module) -> None:
    """Lay the weights out for oneDNN once, in float32, instead of in every pass."""
    for parent in [module for module in model.modules() if next(module.children(), None)]:
        for name in _PROJECTIONS:
            if type(layer := getattr(parent, name, None)) is torch.nn.Linear:
                setattr(parent, name, _PackedLinear(layer))


class _PackedLinear(torch.nn.Module):
    """`torch.nn.Linear` through the operators that `torch.compile` would use, without its need
    for a C++ compiler and minutes of start-up."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach().float()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_NEW_TOKENS)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
