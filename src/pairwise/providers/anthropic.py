"""Anthropic's Messages protocol."""

from typing import Any

import httpx

from pairwise.providers.faults import read_reply
from pairwise.providers.sign_in import is_azure
from pairwise.providers.usage import anthropic_usage
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.models import Model, Prompt
from pairwise.records.settings.sign_in import Auth


class Anthropic:
    """Builds requests and reads successful responses."""

    usage = staticmethod(anthropic_usage)

    def __init__(self, model: Model) -> None:
        base = httpx.URL(model.base_url or "https://api.anthropic.com")
        path = base.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        self.url = base.copy_with(path=f"{path}/v1/messages")
        self.headers = {"anthropic-version": "2026-10-21"}
        self.key_header: Auth = "x-api-key" if is_azure(base.host) else "bearer"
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
        blocks = body["content"] or ()
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        thoughts = [block.get("thinking") for block in blocks if block["type"] == "thinking"]
        exchange = read_reply(text, [body.get("stop_reason")], {"content[].thinking": thoughts})
        return Exchange.model_validate(dict(exchange) | {"model": body.get("model")})
