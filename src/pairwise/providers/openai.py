"""The chat completions protocol, as OpenAI and the servers compatible with it speak it."""

import re
from typing import Any

import httpx

from pairwise.providers.faults import read_reply
from pairwise.providers.sign_in import is_azure
from pairwise.providers.usage import openai_usage
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.models import Model, Prompt
from pairwise.records.settings.sign_in import Auth

_REASONING = "reasoning", "reasoning_content", "reasoning_text", "thinking"
_EXPLICIT = {"mode": "explicit"}


class OpenAI:
    """Builds requests and reads successful responses."""

    usage = staticmethod(openai_usage)

    def __init__(self, model: Model) -> None:
        base = httpx.URL(model.base_url or "https://api.openai.com/v1")
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self.url = base.copy_with(path=f"{path}/chat/completions")
        azure = is_azure(base.host)
        self.key_header: Auth = "api-key" if azure else "bearer"
        self.headers: dict[str, str] = {}

        # OpenAI's reasoning models refuse the old name; some other servers ignore the new one.
        own = azure or base.host.endswith("api.openai.com")
        cap = model.max_tokens_field or ("max_completion_tokens" if own else "max_tokens")
        self._fields: dict[str, Any] = {"model": model.model, cap: model.max_output_tokens}
        if model.temperature is not None:
            self._fields["temperature"] = model.temperature
        if model.delivery == "flex":
            self._fields["service_tier"] = "flex"
        if base.host == "openrouter.ai":
            # OpenRouter would otherwise cut the middle out of a long prompt, silently.
            self._fields["plugins"] = [{"id": "context-compression", "enabled": False}]
        self._breakpoint = _wants_breakpoint(model)
        if self._breakpoint:
            self._fields["prompt_cache_options"] = _EXPLICIT
        self._extra = model.extra_body

    def request(self, prompt: Prompt) -> dict[str, Any]:
        system: Any = prompt.system
        if system and self._breakpoint:
            system = [{"type": "text", "text": system, "prompt_cache_breakpoint": _EXPLICIT}]
        messages = [{"role": "system", "content": system}] if system else []
        body = {**self._fields, "messages": messages + prompt.messages}
        if prompt.reply_schema:
            schema = {"name": "reply", "schema": prompt.reply_schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | self._extra

    def read(self, body: Any) -> Exchange:
        choice = body["choices"][0]
        message = choice.get("message") or {}
        text = message.get("content") or ""
        reasoning = {f"message.{name}": message.get(name) for name in _REASONING}
        if isinstance(text, list):
            thoughts = [part.get("thinking") for part in text if part["type"] == "thinking"]
            reasoning["message.content[].thinking"] = thoughts
            text = "".join(part["text"] for part in text if part["type"] == "text")
        finishes = choice.get("finish_reason"), choice.get("native_finish_reason")
        exchange = read_reply(
            text if "message" in choice else None, finishes, reasoning, message.get("refusal") or ""
        )
        names = {"model": body.get("model"), "fingerprint": body.get("system_fingerprint")}
        return Exchange.model_validate(dict(exchange) | names)


def _wants_breakpoint(model: Model) -> bool:
    """From GPT-5.6, a request without one pays to cache its whole prompt, which no other shares."""
    if model.cache_breakpoint is not None:
        return model.cache_breakpoint
    found = re.search(r"\bgpt-(\d)(?:\.(\d+))?\b", model.model.lower())
    return found is not None and (int(found[1]), int(found[2] or 0)) >= (5, 6)
