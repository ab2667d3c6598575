"""A model's private reasoning, where a server or a tool wrote it in front of the answer."""

import re

_TAGS = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_BLOCK = re.compile(
    rf"\s*(?:<({_TAGS})>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z)|◁think▷.*?(?:◁/think▷|\Z))\s*",
    re.DOTALL | re.IGNORECASE,
)
_BARE_END = re.compile(r"^</think>\r?\n\s*", re.MULTILINE)


def without_reasoning(text: str) -> str:
    """What follows the leading blocks. One that is never closed leaves no answer."""
    start = 0
    while block := _BLOCK.match(text, start):
        start = block.end()
    # Where the chat template opens the block, the model writes only its end.
    if "</think>" in text and "<think>" not in text and (end := _BARE_END.search(text, start)):
        start = end.end()
    return text[start:]
