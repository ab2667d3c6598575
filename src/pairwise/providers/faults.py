"""Every way in which a call fails, sorted by what it says about the next call.

The first row of `FAULTS` that matches counts. docs/reference/failures.md prints the table.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from pydantic_core import from_json

from pairwise.records.judging.calls import Exchange, Remedy
from pairwise.records.judging.pairs import Failure, FailureKind
from pairwise.records.settings.models import Usage

MAX_WAIT = 120
"""Seconds. A server that asks for a longer pause stops the batch, which can be resumed."""


class Fault(NamedTuple):
    """One row of the table. It matches an error by its words or by its status."""

    what: str
    kind: FailureKind
    remedy: Remedy
    advice: str = ""
    words: str = ""
    """A pattern for the error's body, in lower case."""
    statuses: Collection[int] = ()
    below: int = 600
    """The words count only under this status."""
    finish: str = ""
    """A pattern for the reason with which a reply ends, in lower case."""
    may_be_general: bool = False
    """One call cannot tell whether the cause is its prompt or a setting."""

    def exchange(self, detail: str, **fields: Any) -> Exchange:
        detail = f"{detail} ({self.advice})" if self.advice else detail
        return Exchange(
            answer=Failure(kind=self.kind, detail=detail),
            remedy=self.remedy,
            may_be_general=self.may_be_general,
            **fields,
        )


# fmt: off
FAULTS = (
    Fault(
        "The server could not hold the reply to its schema (`json_validate_failed`)",
        "unparseable", "retry",
        words="json_validate_failed|output_parse_failed|tool_use_failed"
        "|failed to (generate|validate) json",
        finish="schema_enforcement_failed|malformed",
    ),
    Fault(
        "402 because of the calls in flight (`in_flight_budget_exhausted`)",
        "unavailable", "slow_down",
        words="in_flight_budget|current in-flight requests",
    ),
    Fault(
        "Any other 402, no credit or a spending limit",
        "rejected", "stop", "the account is out of credit or at its spending limit",
        words="insufficient[_ ](quota|balance|credits|funds)|credit_balance_exhausted"
        "|credit balance is too low|billing_(error|hard_limit|not_active)|api usage limits"
        "|(usage|spend|key)[_ ]limit[_ ](exceeded|reached)|budget_exceeded|exceededbudget"
        "|budget has been exceeded|blocked_api_access|arrearage",
        statuses=(402,),
    ),
    Fault(
        "A content filter, guardrail or usage policy, before or during the reply",
        "refused", "none",
        words="content[_ ](filter|policy|management policy)|contentpolicyviolation"
        "|flagged_input|(input|prompt|content|request) (was|has been) flagged"
        "|invalid_prompt|(cyber|bio)_policy|policy_?violation|prohibited_content"
        "|request blocked|(blocked by|violated) .{0,30}guardrail|guardrail_(block|interven|violat)"
        "|data_inspection_failed|content exists risk",
        below=500,
        finish="content.?filter|refusal|safety|recitation|prohibited|blocklist|spii|sensitive"
        "|guardrail",
    ),
    Fault(
        "A closed account, or one that may not use this model or region",
        "rejected", "stop", "the provider refuses this account",
        words=r"(account|organi[sz]ation|project|workspace)[\w ]{0,20}"
        "(disabled|deactivated|suspended|restricted|must be verified)"
        "|location is not supported|unsupported_country|enable billing",
        below=500,
    ),
    PROXY_SIGN_IN := Fault(
        "407, from a proxy",
        "rejected", "stop", "check the user and password in `HTTPS_PROXY` or `HTTP_PROXY`",
        statuses=(407,),
    ),
    BAD_KEY := Fault(
        "401, any other 403, or a bad key; an expired token is first fetched again",
        "rejected", "stop",
        "check the key from `api_key_env`, `api_key_file` or `api_key_command`, and `auth`",
        words="invalid_api_key|authentication_error|api_key_invalid|api key (not valid|expired)"
        "|incorrect api key|expired_?token|token (is |has )?expired",
        statuses=(401, 403),
    ),
    Fault(
        "413, or a prompt over the context window",
        "too_long", "none", "lower `max_output_chars` and set `overflow: cut`",
        words="context_length_exceeded|exceed_context_size|request_too_large"
        "|(prompt|input) is too long|maximum (context|prompt) length|reduce the length of"
        "|context (size|window|length).{0,20}exceed|exceeds?.{0,30}context (size|window|length)"
        "|request too large for|input token count",
        statuses=(413,),
        finish="context_window_exceeded",
    ),
    Fault(
        'No capacity on the flex tier (429 "Resource Unavailable"), which is not billed',
        "unavailable", "wait",
        words="resource[_ ]unavailable",
        below=500,
    ),
    Fault(
        '429, 498, or an error that asks for fewer calls, such as 503 "Slow Down"',
        "unavailable", "slow_down",
        words="slow[_ ]?down|throttl|rate[_ ]limit|too many (concurrent )?requests"
        "|reduce your request rate",
        statuses=(429, 498),
    ),
    Fault(
        "The server takes no system message",
        "rejected", "stop", "set `system_message: false`",
        words=r"(system|developer)\W{0,3}(role|messages?|prompts?|instructions?)\b[\w ]{0,12}"
        r"(not (supported|allowed|enabled)|unsupported)|role\W{1,4}system\W[\w ]{0,5}not "
        r"|(not|n't) (support|allow|accept)[\w ]{0,5}\W{1,3}system\b"
        r"|(unsupported|invalid|unknown|unexpected)[\w ]{0,9}role\W{1,4}system"
        "|only user and assistant roles",
    ),
    Fault(
        "408, 409, 425, 499, any other 5xx, or a reply that the server ends (`abort`, `error`)",
        "unavailable", "retry",
        statuses=(408, 409, 425, 499, *range(500, 600)),
        finish="abort|error|cancel|timeout|insufficient_system_resource|pause_turn|^other$",
    ),
    Fault(
        "A redirect, 404, 405, 410, or an unknown model",
        "rejected", "stop",
        "check an endpoint's `url`, or `model` and `base_url`, which usually ends in /v1",
        words="model_(not_found|decommissioned|not_supported)|(invalid|unknown)[_ ]model"
        "|not a valid model|model identifier is invalid",
        statuses=(404, 405, 410, *range(300, 400)),
    ),
    *(
        Fault(f"An error about {what}", "rejected", "none", advice, words, may_be_general=True)
        for what, words, advice in (
            ("the order of roles", r"roles must alternate|messages\W{1,2}0\W{1,2}role",
             "set `system_message: false`"),
            ("the schema", "response_format|json_schema|output_config",
             "set `structured_output: false`"),
            ("the cap on a reply", "max_tokens|max_completion_tokens",
             "check `max_output_tokens` and `max_tokens_field`"),
            ("the temperature", "temperature", "remove `temperature`"),
            ("the service tier", "service_tier", "set `delivery: live`"),
        )
    ),
    OTHER := Fault("Any other 4xx", "rejected", "none", may_be_general=True),
    Fault(
        "A reply that reaches the cap",
        "cut_off", "retry", "raise `max_output_tokens`",
        finish="length|max_(output_)?tokens",
    ),
    ONLY_REASONING := Fault(
        "A reply whose only text is in a reasoning field",
        "empty", "retry", "set `structured_output: false`, or check the server's reasoning parser",
        may_be_general=True,
    ),
    EMPTY := Fault("A reply without text", "empty", "retry"),
    DECLINED := Fault("The model itself declines", "refused", "retry"),
    UNREADABLE := Fault("A judge's reply without one valid verdict", "unparseable", "retry"),
    NO_REPLY := Fault(
        "A timeout, a broken connection, or a 200 that is no chat completion",
        "unavailable", "retry",
    ),
    UNTRUSTED := Fault(
        "A certificate that cannot be verified",
        "rejected", "stop", "set `SSL_CERT_FILE` to the PEM file of the authority that signed it",
    ),
    LONG_WAIT := Fault(f"The server asks for a pause of over {MAX_WAIT} s", "unavailable", "stop"),
)
# fmt: on

_ECHOES = {"failed_generation", "flagged_input", "input", "patterns"}
"""Fields in which an error quotes the prompt or the reply, whose words say nothing of the cause."""


def json_in(raw: str) -> Any:
    """A response's body, or None where it is not JSON."""
    try:
        return from_json(raw)
    except ValueError:
        return None


def error_in(body: Any) -> Any:
    """The error that a response carries, if any. Some servers send one with status 200."""
    if isinstance(body, list) and body:  # Gemini wraps it in an array.
        body = body[0]
    match body:
        case {"choices": [{"error": error}, *_]} if error:  # OpenRouter, during a reply.
            return error
    return body.get("error") if isinstance(body, dict) else None


def read_fault(status: int, headers: Mapping[str, str], body: Any, raw: str) -> Exchange:
    """A response that is an error by its status or by its body."""
    error, message = error_in(body), raw
    if isinstance(error, dict):
        message = str(error.get("message") or raw)
    words = _words(error or body or raw)
    if status < 300:
        code = str(error.get("code")) if isinstance(error, dict) else ""
        unclear = 502 if _fault_of(400, words).may_be_general else 400
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else unclear
    fault = _fault_of(status, words)
    if fault.kind in ("unavailable", "rejected") and fault.remedy != "stop":
        match headers.get("x-should-retry"):
            case "true" if fault.remedy == "none":
                fault = NO_REPLY
            case "false":
                fault = fault._replace(remedy="none")
    detail = f"HTTP {status}: {' '.join(message.split())[:300]}".removesuffix(": ")
    wait = asked_wait(headers) if fault.remedy not in ("none", "stop") else None
    if wait and wait > MAX_WAIT:
        fault, detail = LONG_WAIT, f"{detail} (the server asks for a pause of {wait:.0f} s)"
    return fault.exchange(
        detail,
        raw=raw[:10_000],
        turned_away=True,
        bad_key=fault is BAD_KEY,
        wait=wait,
        usage=Usage(),
    )


def is_turned_away(failure: Failure) -> bool:
    """Whether a stored failure is one of `read_fault`, so that the model wrote nothing."""
    return failure.detail.startswith("HTTP ")


def _fault_of(status: int, text: str) -> Fault:
    text = text[:4000].lower()
    for fault in FAULTS:
        by_words = fault.words and status < fault.below and re.search(fault.words, text)
        if by_words or status in fault.statuses:
            return fault
    return OTHER


def _words(error: Any) -> str:
    if isinstance(error, dict):
        return " ".join(f"{k}: {'' if k in _ECHOES else _words(v)}" for k, v in error.items())
    return " ".join(map(_words, error)) if isinstance(error, list) else str(error)


def read_reply(
    text: str | None, finishes: Collection[object], fields: Mapping[str, Any], refusal: str = ""
) -> Exchange:
    """A response with status 200. `fields` hold reasoning, and `text` is None without a message."""
    reasoning = {name: words for name, held in fields.items() if (words := _text_in(held)).strip()}
    kept = {"raw": refusal or text or "", "reasoning": "\n".join(dict.fromkeys(reasoning.values()))}
    for finish in (str(finish)[:100] for finish in finishes):
        for fault in FAULTS:
            if fault.finish and re.search(fault.finish, finish.lower()):
                return fault.exchange(f'the server ended the reply with "{finish}"', **kept)
    if text is None:
        raise LookupError("the response has no message")
    if refusal:
        return DECLINED.exchange("the model refused", **kept)
    if text.strip():
        return Exchange(answer=text, reasoning=kept["reasoning"])
    if reasoning:
        return ONLY_REASONING.exchange(f"the reply has text only in `{min(reasoning)}`", **kept)
    return EMPTY.exchange("the reply has no text", **kept)


def _text_in(held: Any) -> str:
    if isinstance(held, list):
        return "\n".join(map(_text_in, held))
    return _text_in(held.get("text")) if isinstance(held, dict) else str(held or "")


def read_silence(error: BaseException, detail: str) -> Exchange:
    """A call that got no response. The transport's own error is the cause of httpx's."""
    cause = error.__cause__ or error
    status = getattr(cause, "status", None)
    # httpx's own transport, which job clients use, has a proxy's status only in the message.
    if status in PROXY_SIGN_IN.statuses or str(cause).startswith("407 "):
        return PROXY_SIGN_IN.exchange(detail)
    return (UNTRUSTED if "CERTIFICATE_VERIFY_FAILED" in detail else NO_REPLY).exchange(detail)


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """Seconds from `retry-after-ms`, or from `retry-after` as a number or a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        until = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, (until - datetime.now(UTC)).total_seconds())
    return None
