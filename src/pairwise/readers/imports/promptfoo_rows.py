"""One row of promptfoo's results: a provider's reply to one prompt on one test."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import Field

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_text
from pairwise.readers.imports.collected import Shape, shaped
from pairwise.records.base import digest

REDACTED = "[REDACTED]"

_ERROR = 2
"""As a `failureReason`. A failed assertion is 1, and sets `error` too."""
_STRIPPED = {
    "[output stripped]": "PROMPTFOO_STRIP_RESPONSE_OUTPUT",
    "[prompt stripped]": "PROMPTFOO_STRIP_PROMPT_TEXT",
}
_MODEL_GRADED = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-|similar|moderation|classifier|best"
)
_OUTAGE = re.compile(r"API (call )?error|Could not extract JSON|llm-rubric produced malformed")
_SIGNED_THINKING = re.compile(
    r"(?:Thinking: .*?\nSignature: \S*|Redacted Thinking: \S*)(?:\n\n|\Z)", re.DOTALL
)


class _Provider(Shape):
    id: str | None = None
    label: str | None = None


class _Prompt(Shape):
    raw: str = ""
    label: str | None = None
    display: str | None = None


class _Response(Shape):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    ending: Any = Field(default=None, alias="finishReason")
    raw: Any = None


class _TestCase(Shape):
    vars: dict[str, Any] | None = None
    threshold: Any = None


class _Grading(Shape):
    passed: bool | None = Field(default=None, alias="pass")
    reason: Any = None
    assertion: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    parts: list["_Grading | None"] | None = Field(default=None, alias="componentResults")

    def all(self) -> Iterator["_Grading"]:
        yield self
        for part in filter(None, self.parts or ()):
            yield from part.all()

    @property
    def is_outage(self) -> bool:
        """Earlier releases do not mark a grader's error, and show it only in the reason."""
        graded = _MODEL_GRADED.search(str((self.assertion or {}).get("type")))
        unmarked = graded and not self.passed and _OUTAGE.match(str(self.reason))
        return bool((self.metadata or {}).get("graderError") or unmarked)


class Row(Shape):
    provider: _Provider = Field(default_factory=_Provider)
    prompt: _Prompt
    vars: dict[str, Any] | None = None
    test: _TestCase = Field(default_factory=_TestCase, alias="testCase")
    test_number: int | None = Field(default=None, alias="testIdx")
    column_number: int | None = Field(default=None, alias="promptIdx")
    response: _Response | None = None
    error: Any = None
    failure: int | None = Field(default=None, alias="failureReason")
    success: bool
    grading: _Grading | None = Field(default=None, alias="gradingResult")
    milliseconds: float | None = Field(default=None, alias="latencyMs", ge=0)
    cost: float | None = Field(default=None, ge=0)

    @property
    def variables(self) -> str:
        """A digest of those that the test sets."""
        given = self.test.vars or self.vars or {}
        return digest({name: value for name, value in given.items() if name[:1] != "_"})[:12]

    @property
    def column(self) -> tuple[str, str, int | None]:
        provider = self.provider.label or self.provider.id or ""
        return provider, self.prompt.label or self.prompt.display or "", self.column_number

    @property
    def reply(self) -> _Response:
        return self.response or _Response()

    @property
    def fault(self) -> str | None:
        """Why this says nothing about the model."""
        if self.failure == _ERROR or self.reply.error or self.reply.output is None:
            return as_text(self.reply.error or self.error) or "no output"
        filtered = self.reply.ending == "content_filter"
        return "the provider's content filter stopped it" if filtered else None

    @property
    def passed(self) -> bool | None:
        """None where a grader failed, unless another assertion failed the row anyway."""
        results = list(self.grading.all()) if self.grading else []
        if not any(result.is_outage for result in results):
            return self.success
        # Under a threshold, or within a set of assertions, one that fails need not fail the row.
        decisive = self.test.threshold is None and not any(each.parts for each in results[1:])
        failed = any(each.passed is False and not each.is_outage for each in results[1:])
        return False if decisive and failed and not self.success else None

    @property
    def answer(self) -> str | None:
        """Without the `Thinking:` that promptfoo puts first. None where its end is not marked."""
        text = as_text(self.reply.output) or ""
        if signed := _SIGNED_THINKING.match(text):
            while more := _SIGNED_THINKING.match(text, signed.end()):
                signed = more
            return text[signed.end() :]
        if not text.startswith("Thinking: ") or "Thinking:" in self.prompt.raw:
            return text
        with suppress(LookupError, TypeError):
            said = self.reply.raw["choices"][0]["message"]["content"]
            if isinstance(said, str) and text.endswith(said):
                return said
        # A blank line follows the reasoning, but so it does each paragraph of either part.
        paragraphs = re.split(r"\n{2,}", text.rstrip(), maxsplit=2)
        return {1: "", 2: paragraphs[-1]}.get(len(paragraphs))


def read_row(value: Any, place: str) -> Row:
    row = shaped(Row, value, place)
    for marker, variable in _STRIPPED.items():
        if marker in (row.reply.output, row.prompt.raw):
            raise InputError(
                f"{place}: promptfoo wrote `{marker}` in place of the text.\n"
                f"Export the results again without {variable}."
            )
    return row
