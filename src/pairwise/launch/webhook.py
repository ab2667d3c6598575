"""Announce how an attempt ended, signed as Standard Webhooks (standardwebhooks.com) has it.

Only the driver's environment sets this up: neither a tournament nor an API caller can name a URL.
"""

import base64
import hmac
import logging
import os
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pydantic_core import to_json

from pairwise.records.results.batch import Result
from pairwise.records.versions.history import PUBLISHED

if TYPE_CHECKING:  # Most runs have no webhook, and httpx is slow to import.
    import httpx

URL, SECRET = "PAIRWISE_WEBHOOK_URL", "PAIRWISE_WEBHOOK_SECRET"

_WAITS = 0, 1, 2, 4
"""Seconds before each try."""
_TIMEOUT = 5
_log = logging.getLogger("pairwise.webhook")


@dataclass(frozen=True)
class Webhook:
    """Nothing that goes wrong here touches the batch: it is logged as a warning."""

    url: "httpx.URL" = field(repr=False)  # Many receivers have a secret in the path.
    key: bytes = field(repr=False)

    @classmethod
    def from_environment(cls, batch: str) -> "Webhook | None":
        url, secret = (os.environ.get(name, "").strip() for name in (URL, SECRET))
        if not url:
            return None
        try:
            return cls(_url(url), _key(secret))
        except ValueError as error:
            _warn(batch, "webhook not usable", str(error))
            return None

    def announce(self, result: Result) -> None:
        message, body, problem = f"msg_{secrets.token_hex(16)}", _body(result), ""
        for wait in _WAITS:
            time.sleep(wait)
            try:
                status = self._post(message, body)
            except Exception as error:  # Also an unusable proxy setting or certificate file.
                problem = type(error).__name__
                continue
            if 200 <= status < 300:
                return
            problem = f"HTTP {status}"
            if status < 500 and status not in (408, 429):
                break
        _warn(result.batch, "webhook not delivered", f"{problem} from {self.url.host}")

    def _post(self, message: str, body: bytes) -> int:
        import httpx

        now = int(time.time())
        signature = hmac.digest(self.key, f"{message}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": message,
            "webhook-timestamp": str(now),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        with httpx.stream("POST", self.url, content=body, headers=headers, timeout=_TIMEOUT) as got:
            return got.status_code


def _warn(batch: str, event: str, cause: str) -> None:
    _log.warning(event, extra={"batch": batch, "details": {"cause": cause}})


def _url(text: str) -> "httpx.URL":
    import httpx

    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError(f"{URL} is not an http or https URL")
    return url


def _key(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < 24:
        raise ValueError(
            f"{SECRET} must hold 24 bytes or more in base64, as `openssl rand -base64 32` prints"
        )
    return key


def _body(result: Result) -> bytes:
    published = result.status in PUBLISHED
    data = {
        "batch": result.batch,
        "name": result.name,
        "status": result.status,
        "reasons": result.reasons,
        "judge": result.judge.model_dump(include={"name", "version", "model"}),
        "anchors": result.anchors,
        "pairs": result.pairs,
        "spend": result.spend,
        "ranking": result.ranking if published else None,
        "regressions": result.regressions if published else (),
    }
    kind = "finished" if published else result.status
    return to_json({"type": f"batch.{kind}", "timestamp": datetime.now(UTC), "data": data})
