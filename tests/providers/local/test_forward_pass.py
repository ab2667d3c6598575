"""Every shortcut is compared with a plain pass, on tiny models with random weights."""

import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModelForCausalLM

from pairwise.providers.local import forward_pass, loading
from pairwise.providers.local.forward_pass import Network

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


def network_of(model):
    return Network(model, torch.float32, window=64)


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
        ("smollm3", {"no_rope_layer_interval": 2}, True),
        ("mistral", {"sliding_window": None}, True),
        ("mistral", {"sliding_window": 3}, False),
        ("gpt2", {}, False),
    ],
)
def test_odds_do_not_depend_on_other_prompts(family, options, shares, monkeypatch):
    monkeypatch.setattr(forward_pass, "CPU_PASS_TOKENS", 12)
    model = tiny(family, **options)
    network = network_of(model)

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
    network = network_of(model)
    network.read([(1, 2, 3, 4)], GROUPS)
    with pytest.raises(IndexError):
        network.read([(1, 99)], GROUPS)
    assert network.read([(1, 2, 3, 5)], GROUPS)[0].chances == plain(model, (1, 2, 3, 5))


@pytest.mark.parametrize(
    ("family", "tied"), [("qwen2", False), ("smollm3", True), ("phi3", False), ("gpt2", True)]
)
@pytest.mark.parametrize("tokens", [(1,), (1, 2, 3)])
def test_weights_kept_in_16_bits_give_the_odds_of_float32(family, tied, tokens, monkeypatch):
    monkeypatch.setattr(loading, "_SMALL_MODEL", 0)
    monkeypatch.setattr(loading, "_BLOCK_FOR_PROMPTS", 48)  # The last block is short.
    stored = tiny(family, tie_word_embeddings=tied)
    for parameter in stored.parameters():
        parameter.data = (parameter.data + torch.randn_like(parameter) / 10).bfloat16()
    expected = plain(copy.deepcopy(stored).float(), tokens)
    model = loading.compute_in(stored, torch.float32)
    assert model.get_output_embeddings().weight.dtype == torch.bfloat16
    assert network_of(model).read([tokens], GROUPS)[0].chances == expected


def test_sampling_settings_of_the_checkpoint_are_ignored():
    model = tiny("llama")
    expected = network_of(copy.deepcopy(model)).write([1, 2], 6, None, seed=0)
    model.generation_config.suppress_tokens = expected[0][:1]
    assert network_of(model).write([1, 2], 6, None, seed=0) == expected
