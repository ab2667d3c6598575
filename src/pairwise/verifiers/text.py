"""Shorten text for a line of evidence or a step of a trajectory."""

EVIDENCE_CHARS = 300
"""The most that a finding quotes."""


def one_line(text: str, limit: int) -> str:
    """`text` on one line. Past `limit` characters its middle goes, since errors come last."""
    if len(text) > 8 * limit:
        text = f"{text[: 4 * limit]} … {text[-4 * limit :]}"
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} … {text[-(limit // 3) :]}"
