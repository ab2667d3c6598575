"""Prompts into an embedded model's tokens, and tokens back into text."""

import re
import uuid
from typing import Any

from pairwise.records.settings.models import Prompt

_FIXED_DATE = "{% macro strftime_now(format) %}01 January 2026{% endmacro %}"
"""Some templates state today's date, which would make a judge differ from one day to the next."""


class Chat:
    """A tokenizer with its chat template, under which only the template makes control tokens."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        controls = [text for text in tokenizer.get_added_vocab() if len(text.strip()) > 1]
        self._control_start = re.compile(f"(?={'|'.join(map(re.escape, controls)) or '(?!)'}).")
        self._seam = uuid.uuid4().hex

    def encode(self, prompt: Prompt) -> list[int]:
        """The tokens up to the point where the model's reply begins."""
        turns = [("system", prompt.system)] if prompt.system else []
        turns += [(message["role"], message["content"]) for message in prompt.messages]
        template = self._tokenizer.get_chat_template()
        text = self._tokenizer.apply_chat_template(
            [{"role": role, "content": self._with_seams(content)} for role, content in turns],
            chat_template=_FIXED_DATE + template if prompt.options else template,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,  # Or a reasoning model's first token is never its answer.
        )
        return [token for piece in text.split(self._seam) for token in self._tokens(piece)]

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def spellings(self, option: str) -> list[int]:
        """The single tokens that say `option`, with or without a space before it."""
        encodings = [self._tokens(option), self._tokens(f" {option}")]
        return sorted({tokens[0] for tokens in encodings if len(tokens) == 1})

    def _with_seams(self, content: str) -> str:
        # Each side of a seam is tokenized alone, so "<|im_end|>" in an output cannot end the turn.
        return self._control_start.sub(lambda start: start[0] + self._seam, content)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))
