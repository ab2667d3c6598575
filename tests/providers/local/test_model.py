import subprocess
import sys
from math import log

import pytest
import torch
from transformers import AutoConfig, AutoTokenizer

from pairwise.errors import InputError, MissingExtraError
from pairwise.judges.embedded_prompt import PAIR_OPTIONS, pair_prompt, summed_prompt
from pairwise.providers.local import loading
from pairwise.providers.local.model import LocalModel
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.models import Prompt

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
YES_NO = "Yes", "No"


def ask(question):
    return Prompt(system="Reply Yes or No.", user=f"{question} Yes or No?")


@pytest.fixture(scope="module")
def model():
    loaded = LocalModel(NAME)
    torch.set_num_threads(1)  # On a busy machine, threads mostly wait for each other.
    return loaded


def test_importing_the_provider_does_not_import_torch():
    code = "import sys, pairwise.providers.local.model; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_missing_torch_gives_the_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "pairwise.providers.local.loading", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[local\]"):
        LocalModel(NAME)


@pytest.mark.model
def test_folder_without_a_model_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded") as refusal:
        LocalModel(str(tmp_path))
    assert str(tmp_path) in str(refusal.value)


@pytest.mark.model
def test_odds_sum_to_one_and_count_their_tokens(model):
    (odds,) = model.odds([ask("Is water wet?")], YES_NO)
    assert sum(odds.shares.values()) == pytest.approx(1)
    assert odds.shares["Yes"] > odds.shares["No"]
    assert odds.usage.input_tokens > 10
    assert odds.usage.output_tokens == 1


@pytest.mark.model
def test_both_calls_of_a_pair_follow_the_summed_log_odds_of_its_orders(model):
    orders = [
        Pair(task="Is ice cold?", a=Side(text=a), b=Side(text=b))
        for a, b in (("Yes.", "No."), ("No.", "Yes."), ("Yes.", "Yes."))
    ]

    def log_odds(build):
        replies = model.odds([build(pair, None, ()) for pair in orders], PAIR_OPTIONS)
        return [log(odds.shares["A"] / odds.shares["B"]) for odds in replies]

    straight, swapped, equal = log_odds(pair_prompt)
    mean = (straight - swapped) / 2
    assert 0 not in (mean, equal)
    assert log_odds(summed_prompt) == [pytest.approx(mean), pytest.approx(-mean), 0]


@pytest.mark.model
def test_model_too_large_for_the_memory_is_refused_before_its_weights_are_read(
    tmp_path, monkeypatch
):
    for kind in AutoConfig, AutoTokenizer:
        kind.from_pretrained(NAME).save_pretrained(tmp_path)
    monkeypatch.setattr(loading, "memory_of", lambda device: 10**9)
    with pytest.raises(InputError, match=r"needs \d\.\d GB"):
        LocalModel(str(tmp_path))


@pytest.mark.model
def test_shared_start_is_computed_once_even_across_calls(model):
    model.odds([ask("Is the sky blue?")], YES_NO)
    (odds,) = model.odds([ask("Is the sky green?")], YES_NO)
    assert odds.usage.cache_read_tokens > odds.usage.input_tokens / 2


@pytest.mark.model
def test_prompt_past_the_window_fails_alone_and_is_not_cut(model):
    long = Prompt(user="word " * model.window)
    failure, odds = model.odds([long, ask("Is ice cold?")], YES_NO)
    assert failure.kind == "too_long"
    assert f"{model.window:,}" in failure.detail
    assert set(odds.shares) == set(YES_NO)
    assert model.generate(long, max_tokens=1, temperature=0, seed=0).kind == "too_long"


@pytest.mark.model
def test_options_that_the_model_would_not_say_are_a_failure(model):
    (reply,) = model.odds([Prompt(user="What is the capital of France?")], ("Q", "Z"))
    assert reply.kind == "unparseable"


@pytest.mark.model
def test_option_of_several_tokens_is_refused(model):
    with pytest.raises(InputError, match="no single token"):
        model.odds([ask("Is ice cold?")], ("Yes", "Certainly not"))


@pytest.mark.model
def test_reply_says_whether_the_cap_ended_it(model):
    prompt = Prompt(user="What is the capital of France? Answer in one short sentence.")
    whole = model.generate(prompt, max_tokens=30, temperature=None, seed=0)
    cut = model.generate(prompt, max_tokens=2, temperature=None, seed=1)
    assert "Paris" in whole.text
    assert "<|" not in whole.text
    assert not whole.hit_cap
    assert cut.hit_cap
    assert cut.usage.output_tokens == 2
    assert whole.text.startswith(cut.text)


@pytest.mark.model
def test_sampling_repeats_under_its_seed(model):
    def sample(seed):
        prompt = Prompt(user="Tell a story.")
        return model.generate(prompt, max_tokens=4, temperature=2, seed=seed).text

    assert sample(1) == sample(1) != sample(2)
