import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from pairwise.errors import InputError
from pairwise.providers.local.loading import compute_in
from pairwise.providers.local.memory import SHORTEST_WINDOW, cgroup_limits, window_that_fits


@pytest.fixture(scope="module")
def three_billion():
    """SmolLM3-3B's shapes, without its weights, on a CPU without bfloat16."""
    config = AutoConfig.for_model("smollm3", max_position_embeddings=65_536, dtype="bfloat16")
    with torch.device("meta"):
        return compute_in(AutoModelForCausalLM.from_config(config), torch.float32)


def test_model_that_cannot_fit_is_refused_with_the_memory_that_it_needs(three_billion):
    with pytest.raises(InputError, match=r"needs 7\.\d GB of memory, .* has 4\.0 GB"):
        window_that_fits("m", three_billion, 4 * 10**9)


def test_window_is_what_the_memory_holds(three_billion):
    small, large = (window_that_fits("m", three_billion, gb * 10**9) for gb in (8, 80))
    assert SHORTEST_WINDOW < small < large == 65_536


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/a/b\n", {"a/b/memory.max": "max\n", "a/memory.max": "5\n"}, [5]),
        ("0::/\n", {"memory.max": "7\n"}, [7]),
        ("4:memory:/unmounted\n1:cpu:/\n", {"memory/memory.limit_in_bytes": "9\n"}, [9]),
        ("0::/\n", {}, []),
    ],
)
def test_limits_of_a_container_are_found(tmp_path, groups, files, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_limits(tmp_path)) == limits
