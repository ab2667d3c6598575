"""How calls to a server sign in. Settings say where a secret is, and never hold one."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from pairwise.records.base import Record

_VARIABLE = r"^[A-Za-z_][A-Za-z0-9_]*$"
EnvName = Annotated[str, StringConstraints(pattern=_VARIABLE)]
Auth = Literal["bearer", "api-key", "x-api-key"]

_OWN_HEADERS = {"content-length", "content-type", "transfer-encoding", "accept-encoding"}


def _unset(value: object) -> bool:
    """A setting that is not used is not dumped, so that it changes no key of a reused output."""
    return not value


class SignIn(Record):
    """What a model behind an API and an endpoint share."""

    api_key_env: EnvName | None = None
    """The environment variable that holds the key."""
    api_key_file: str | None = Field(default=None, exclude_if=_unset)
    """A file that holds a token, which is read again when the server refuses it."""
    api_key_command: tuple[str, ...] = Field(default=(), exclude_if=_unset)
    """A program that prints a token, which is run again when the server refuses it."""
    auth: Auth | None = Field(default=None, exclude_if=_unset)
    """The header that carries the key. Default: `bearer`, or Azure's own for an Azure key."""
    headers_env: dict[str, str] = Field(default={}, exclude_if=_unset)
    """More headers, each with the environment variable that holds its value."""

    @model_validator(mode="after")
    def _check_sign_in(self) -> Self:
        if sum(map(bool, (self.api_key_env, self.api_key_file, self.api_key_command))) > 1:
            raise ValueError("give only one of `api_key_env`, `api_key_file` and `api_key_command`")
        if self.auth and not (self.key_variable or self.has_token):
            raise ValueError("`auth` has no key to send; name its variable in `api_key_env`")
        if self.api_key_file and not self.api_key_file.startswith(("/", "~/")):
            raise ValueError(
                "`api_key_file` is read wherever a worker runs; start its path with / or ~/"
            )
        for header, variable in self.headers_env.items():
            if not re.fullmatch(r"[\w.-]+", header, re.ASCII) or header.lower() in _OWN_HEADERS:
                raise ValueError(
                    "`headers_env` has a key that is no header's name, or one that pairwise "
                    "sets itself; write it like {X-Team: TEAM_ID}"
                )
            if not re.fullmatch(_VARIABLE, variable):
                raise ValueError(
                    f"`headers_env` must give the name of an environment variable for {header}, "
                    "not its value; write it like TEAM_ID, without `$`, and set that variable"
                )
        return self

    @property
    def key_variable(self) -> str | None:
        """The variable that holds the key, if one does."""
        return self.api_key_env

    @property
    def has_token(self) -> bool:
        """Whether the key can be fetched again."""
        return bool(self.api_key_file or self.api_key_command)
