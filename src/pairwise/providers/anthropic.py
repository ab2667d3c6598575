"""Anthropic's Messages protocol."""

from typing import Any

import httpx

from pairwise.providers.usage import anthropic_usage
from pairwise.records.calls import Exchange
from pairwise.records.models import Model, Prompt
from pairwise.records.pairs import Failure

_STOPS = {
    "refusal": Failure(kind="refused", detail="the model refused"),
    "max_tokens": Failure(kind="cut_off", detail="the reply reached `max_output_tokens`"),
    "model_context_window_exceeded": Failure(
        kind="too_long", detail="the prompt and reply overflow the model's context window"
    ),
    "schema_enforcement_failed": Failure(
        kind="unparseable", detail="the server could not hold the reply to its schema"
    ),
}


class Anthropic:
    """Builds requests and reads successful responses."""

    usage = staticmethod(anthropic_usage)

    def __init__(self, model: Model, key: str | None) -> None:
        base = httpx.URL(model.base_url or "https://api.anthropic.com")
        path = base.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        self.url = base.copy_with(path=f"{path}/v1/messages")
        self.headers = {"anthropic-version": "2026-10-21"}
        if key:
            self.headers["authorization"] = f"Bearer {key}"
        self._model = model

    def request(self, prompt: Prompt) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model.model,
            "max_tokens": self._model.max_output_tokens,
            "messages": prompt.messages,
        }
        if prompt.system:
            # The rubric is the same in every call, so it is the part worth caching.
            cached = {"cache_control": {"type": "ephemeral"}}
            body["system"] = [{"type": "text", "text": prompt.system, **cached}]
        body |= self._model.extra_body
        if prompt.reply_schema:
            form = {"type": "json_schema", "schema": prompt.reply_schema}
            body["output_config"] = {"format": form, **body.get("output_config", {})}
        return body

    def read(self, body: Any) -> Exchange:
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        failure = _STOPS.get(body.get("stop_reason"))
        if not failure and not text.strip():
            failure = Failure(kind="empty", detail="the reply has no text")
        return Exchange(
            answer=failure or text,
            raw=text if failure else "",
            remedy="retry" if failure and failure.kind != "too_long" else "none",
            model=body.get("model"),
        )
