"""Every shortcut is compared with a plain pass, on tiny models with random weights."""

import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModelForCausalLM

from pairwise.providers.local import network as local_network
from pairwise.providers.local.loading import pack_weights
from pairwise.providers.local.network import Network

GROUPS = [[0], [1, 2]]
# With three tokens, prompts often share a start, repeat, or are the start of one another.
PROMPTS = st.lists(st.integers(0, 2), min_size=1, max_size=9).map(tuple)


def tiny(family, **options):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    config = AutoConfig.for_model(
        family,
        vocab_size=8,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.3,
        pad_token_id=None,
        bos_token_id=None,
        eos_token_id=7,
        **options,
    )
    return AutoModelForCausalLM.from_config(config).eval()


@torch.inference_mode()
def plain(model, tokens):
    probabilities = model(torch.tensor([tokens])).logits[0, -1].softmax(dim=0)
    return pytest.approx([probabilities[group].sum().item() for group in GROUPS], abs=1e-4)


@pytest.mark.parametrize(
    ("family", "options", "shares"),
    [
        ("llama", {}, True),
        ("qwen2", {}, True),
        ("qwen3", {}, True),
        ("mistral", {"sliding_window": None}, True),
        ("mistral", {"sliding_window": 3}, False),
        ("gpt2", {}, False),
    ],
)
def test_odds_do_not_depend_on_other_prompts(family, options, shares, monkeypatch):
    monkeypatch.setattr(local_network, "CPU_PASS_TOKENS", 12)
    model = tiny(family, **options)
    network = Network(model)

    @settings(derandomize=True, deadline=None, max_examples=15)
    @given(st.lists(st.lists(PROMPTS, max_size=5), max_size=3))
    def check(calls):
        for prompts in calls:
            readings = network.read(prompts, GROUPS)
            assert [reading.chances for reading in readings] == [plain(model, p) for p in prompts]

    check()
    assert network.read([(4, 5, 6), (4, 5, 3)], GROUPS)[1].reused == (2 if shares else 0)


def test_pass_that_breaks_off_does_not_spoil_the_next():
    model = tiny("llama")
    network = Network(model)
    network.read([(1, 2, 3, 4)], GROUPS)
    with pytest.raises(IndexError):
        network.read([(1, 99)], GROUPS)
    assert network.read([(1, 2, 3, 5)], GROUPS)[0].chances == plain(model, (1, 2, 3, 5))


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="packing needs AVX2")
def test_packed_weights_give_the_same_odds():
    model = tiny("qwen2")
    packed = copy.deepcopy(model)
    pack_weights(packed)
    assert packed.model.layers[0].mlp.up_proj.weight.is_mkldnn
    assert Network(packed).read([(1, 2, 3)], GROUPS)[0].chances == plain(model, (1, 2, 3))


def test_sampling_settings_of_the_checkpoint_are_ignored():
    model = tiny("llama")
    expected = Network(copy.deepcopy(model)).write([1, 2], 6, None, seed=0)
    model.generation_config.suppress_tokens = expected[0][:1]
    assert Network(model).write([1, 2], 6, None, seed=0) == expected
