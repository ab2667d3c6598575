import pytest

from pairwise.checks.model_names import family_warning, model_name_warning


@pytest.mark.parametrize(
    ("judge", "candidate", "kin"),
    [
        ("gpt-4o-2024-08-06", "openai/o3-mini", True),
        ("us.anthropic.claude-sonnet-4", "claude-2.1", True),
        ("meta-llama/Llama-3.1-70B", "DeepSeek-R1-Distill-Llama-8B", True),
        ("in-house-7", "In-House-7", True),
        ("gpt-4o", "claude-2.1", False),
        ("llama3", "ollama/qwen3", False),
        ("phi-4", "dolphin-philosopher", False),
        ("in-house-7", "v2", False),
    ],
)
def test_judge_of_a_candidates_family_is_warned_of(judge, candidate, kin):
    warning = family_warning(judge, {"contender": candidate})
    assert ("contender" in warning) if kin else warning is None


def test_change_in_the_reported_model_name_is_recorded():
    assert model_name_warning(["m-1", "m-1", ""], ["m-1"]) is None
    assert model_name_warning(["m-1"], []) is None
    assert "m-2; before, it was m-1" in model_name_warning(["m-2"], ["m-1"])
    assert "in this batch: m-1, m-2" in model_name_warning(["m-1", "m-2", "m-1"], [])
