"""What a judge may favour in an output apart from its merit: length and Markdown formatting."""

import re

_MARKDOWN = {
    "headers": re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE),
    "list_items": re.compile(r"^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]", re.MULTILINE),
    "bold": re.compile(r"\*\*[^*\n]+\*\*"),
}
FEATURES = ("length", *_MARKDOWN)


def text_features(text: str) -> dict[str, int]:
    """An output's length in characters, and its counts of headers, list items and bold spans."""
    # Inside a code fence, `#` starts a comment and `-` a deleted line.
    prose = "\n".join(text.split("```")[::2])
    counts = {name: len(pattern.findall(prose)) for name, pattern in _MARKDOWN.items()}
    return {"length": len(text)} | counts
