"""Warnings that follow from models' names."""

import re
from collections.abc import Iterable, Mapping

_FAMILIES = {
    "GPT": r"(chat)?gpt|o[134](?![a-z0-9])|codex|davinci",
    "Claude": r"claude|opus|sonnet|haiku",
    "Gemini": r"gemini|gemma|palm",
    "Llama": r"(code|tiny)?llama",
    "Mistral": r"mistral|mixtral|ministral|codestral|devstral|magistral",
    "Qwen": r"qwen|qwq",
    "DeepSeek": r"deepseek",
    "Grok": r"grok",
    "Phi": r"phi(?![a-z])",
    "Command": r"command-[ar](?![a-z])",
    "Kimi": r"kimi",
    "GLM": r"(chat)?glm",
    "Falcon": r"falcon",
    "SmolLM": r"smollm",
}


def model_families(name: str) -> set[str]:
    """The families that a name mentions. A distilled model has two."""
    return {
        family
        for family, pattern in _FAMILIES.items()
        if re.search(rf"(?<![a-z0-9])({pattern})", name.lower())
    }


def family_warning(judge_model: str, candidates: Mapping[str, str]) -> str | None:
    """`candidates` maps each name to its model or, where that is unknown, to the name again."""
    families = model_families(judge_model)
    kin = [
        name
        for name, model in candidates.items()
        if model.lower() == judge_model.lower() or families & model_families(model)
    ]
    if not kin:
        return None
    return (
        f"The judge ({judge_model}) is of the same model family as {', '.join(kin)}. Judges tend "
        "to favour their own family; confirm a close result with a judge from another."
    )


def model_name_warning(reported: Iterable[str], baseline: Iterable[str]) -> str | None:
    """Compare the names that the server reported in a batch, in order, with the baseline's."""
    today = list(dict.fromkeys(filter(None, reported)))
    before = list(dict.fromkeys(filter(None, baseline)))
    if before and not set(today) <= set(before):
        return (
            f"The server reports the model as {', '.join(today)}; "
            f"before, it was {', '.join(before)}."
        )
    if not before and len(today) > 1:
        return f"The model name that the server reports changed in this batch: {', '.join(today)}."
    return None
