"""How to reach a model, whether it judges or competes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from pairwise.records.base import Name, Record
from pairwise.records.inputs.tasks import Turn
from pairwise.records.settings.sign_in import SignIn

Url = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^https?://[^\s@/]+(/\S*)?$")
]
"""Without `user:password@`, which would carry a secret into the store."""

EMBEDDED_JUDGE = "HuggingFaceTB/SmolLM3-3B"
"""The embedded model that judges where the user names none."""

_OWN_FIELDS = {"max_tokens", "max_completion_tokens", "n", "model", "messages", "stream"}
_FLEX_TIMEOUT = 900
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


class Price(Record):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    """Input that is read from the server's cache. Default: as other input."""
    cache_write: float | None = Field(default=None, ge=0)
    """Input that is written to the server's cache. Default: 1.25 times `input`."""
    tiers: dict[Name, Annotated[float, Field(ge=0)]] = {}
    """Each service tier's price as a multiple of these, such as `{priority: 1.75}`."""


class Model(SignIn):
    """A model behind an API, or an embedded one."""

    provider: Literal["openai", "anthropic", "local"]
    model: Name
    base_url: Url | None = None
    """The provider's own API when left out."""
    concurrency: int = Field(default=16, ge=1, le=4096)
    """Calls in flight, over all workers."""
    requests_per_minute: int | None = Field(default=None, ge=1)
    """Over all workers. Without it, the server's limit is found from its 429s."""
    tokens_per_minute: int | None = Field(default=None, ge=1)
    """Input and output together, over all workers."""
    timeout: float = Field(default=120, gt=0)
    """Seconds for one whole call. With `delivery: flex`, the default is 900."""
    delivery: Literal["live", "batch", "flex"] = Field(
        default="live", exclude_if=lambda delivery: delivery == "live"
    )
    """Half price for waiting: `batch` uses provider jobs, and `flex` OpenAI's flex tier."""
    max_queued_tokens: int | None = Field(default=None, ge=1, exclude_if=lambda n: n is None)
    """The most input to have in provider jobs at once. Without it, refusals show the limit."""
    retries: int = Field(default=4, ge=0, le=20)
    temperature: float | None = Field(default=None, ge=0)
    """Not sent unless set: several APIs refuse it."""
    max_output_tokens: int = Field(default=2048, ge=1)
    """The cap on a reply, reasoning included."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The cap's name in a request. Default: the second for OpenAI and Azure, else the first."""
    system_message: bool = Field(default=True, exclude_if=bool)
    """False for a server that takes none: its text then starts the first user message."""
    extra_body: dict[str, JsonValue] = {}
    """More request fields, such as `reasoning_effort` or `seed`."""
    cache_breakpoint: bool | None = None
    """Have an OpenAI model cache the system message alone. Default: for GPT-5.6 and later."""
    price: Price | None = None
    """Needed for models that the bundled price table does not list."""

    @model_validator(mode="before")
    @classmethod
    def _wait_longer_for_flex(cls, given: Any) -> Any:
        is_flex = isinstance(given, dict) and given.get("delivery") == "flex"
        return {"timeout": _FLEX_TIMEOUT} | given if is_flex else given

    @model_validator(mode="after")
    def _check_delivery(self) -> Self:
        if self.delivery != "live" and self.provider == "local":
            raise ValueError("`provider: local` runs the model itself; remove `delivery`")
        if self.delivery == "flex" and self.provider == "anthropic":
            raise ValueError("Anthropic has no flex tier; for half price use `delivery: batch`")
        if self.delivery != "live" and (tier := {"service_tier", "speed"} & set(self.extra_body)):
            raise ValueError(f"`delivery` chooses the tier; remove {min(tier)} from `extra_body`")
        return self

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        if self.provider == "anthropic" and self.temperature is not None:
            raise ValueError("Anthropic's API refuses `temperature`; remove it")
        if fixed := _OWN_FIELDS.intersection(self.extra_body):
            raise ValueError(
                f"`extra_body` may not set {min(fixed)}, on which budgets and replies depend; "
                "the cap on a reply is `max_output_tokens`"
            )
        signs_in = any(getattr(self, setting) for setting in SignIn.model_fields)
        if self.provider == "local" and (self.base_url or signs_in or not self.system_message):
            raise ValueError(
                "`provider: local` runs the model itself and takes no `base_url`, `api_key_env` "
                "or other setting of a server; for a server on this machine use `provider: openai`"
            )
        return self

    @property
    def key_variable(self) -> str | None:
        """Where the key is. A provider's usual key never goes to another server unasked."""
        if self.api_key_env or self.has_token or self.base_url:
            return self.api_key_env
        return _KEY_VARIABLES.get(self.provider)


class Prompt(Record):
    """One request to a model."""

    system: str = ""
    history: tuple[Turn, ...] = ()
    """Earlier user and assistant messages of a conversation."""
    user: str
    reply_schema: dict[str, JsonValue] | None = None
    """A JSON Schema for the reply, for servers that can enforce one."""
    options: tuple[str, ...] = ()
    """Asks an embedded model for the odds of these next tokens, in place of a reply."""
    other_order: str | None = None
    """`user` with its two options' meanings exchanged. The odds are then those of both."""
    seed: int = 0
    """Seeds an embedded model's sampling."""

    @property
    def messages(self) -> list[dict[str, str]]:
        """All but the system message."""
        earlier = [{"role": turn.role, "content": turn.content} for turn in self.history]
        return [*earlier, {"role": "user", "content": self.user}]

    def without_system_message(self) -> Self:
        """The same text, with the system message at the start of the first user message."""
        if not self.system:
            return self
        first, *later = self.history or (None,)
        if first and first.role == "user":
            first = first.model_copy(update={"content": f"{self.system}\n\n{first.content}"})
            return self.model_copy(update={"system": "", "history": (first, *later)})
        return self.model_copy(update={"system": "", "user": f"{self.system}\n\n{self.user}"})


class Usage(Record):
    """What one call consumed."""

    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    """Reasoning included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    """Those of the written tokens that are kept for an hour, at a higher price."""
    tier: str | None = None
    """The service tier that the reply names."""
