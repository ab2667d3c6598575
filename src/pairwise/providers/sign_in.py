"""The headers that sign a call in, with a token that is fetched again once it is refused."""

import asyncio
import json
import shutil
import subprocess
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TypeVar

from pairwise.errors import InputError
from pairwise.records.judging.calls import Exchange
from pairwise.records.settings.sign_in import Auth, SignIn

T = TypeVar("T")

_COMMAND_SECONDS = 60
_MAX_TOKEN_BYTES = 32_000
_SENDS = 3
"""A new token can expire too, while its call waits for a connection."""
_AZURE = (".azure.com", ".azure.us", ".azure.cn")


def is_azure(host: str) -> bool:
    return host.endswith(_AZURE)


class Signer:
    """For one server. Raises InputError if this machine lacks what `settings` name.

    `key_header` is where the server wants a key that is no token.
    """

    def __init__(
        self, settings: SignIn, environ: Mapping[str, str], key_header: Auth = "bearer"
    ) -> None:
        self._settings, self._environ, self._key_header = settings, environ, key_header
        self._headers = {
            header.lower(): _variable(name, "headers_env", environ)
            for header, name in settings.headers_env.items()
        }
        self._key = ""
        if variable := settings.key_variable:
            self._key = _variable(variable, "api_key_env", environ)
        elif settings.api_key_file:
            self._key = self._fetch()
        elif settings.api_key_command and not self._program_exists():
            raise InputError(
                "the program in `api_key_command` is not on PATH.\n"
                "Install it or give its full path, and list each word on its own: [az, account]."
            )
        self.keys = {self._key} - {""}
        """Every key that has been sent."""
        self._fetches, self._lock = 0, asyncio.Lock()
        self._failure: Exchange | None = None

    async def send(self, post: Callable[[dict[str, str]], Awaitable[T]]) -> T | Exchange:
        """Call `post` with the headers, and again if a new token replaces one that was refused."""
        if self._settings.has_token and not self._key:
            await self._renew(0)
        for _ in range(_SENDS):
            if self._failure:
                return self._failure
            key, fetches = self._key, self._fetches
            result = await post(self._signed(key))
            if not (isinstance(result, Exchange) and result.bad_key and self._settings.has_token):
                break
            await self._renew(fetches)
            if self._key == key:
                return self._failure or result
        return result

    def headers(self) -> dict[str, str]:
        """For a caller without an event loop. Raises InputError if no token can be fetched."""
        if not self._key:
            self.replace_token()
        return self._signed(self._key)

    def replace_token(self) -> bool:
        """Whether there is a new one."""
        before = self._key
        if self._settings.has_token:
            self._key = self._fetch()
            self.keys.add(self._key)
        return self._key != before

    @property
    def header_values(self) -> set[str]:
        """Each also without a scheme such as "Bearer"."""
        return {part for value in self._headers.values() for part in (value, value.split()[-1])}

    def masked(self, text: str, *, is_answer: bool = False) -> str:
        """Servers quote the key that they refuse.

        A placeholder such as "anything" is just a word, as is a team's name in a model's answer.
        """
        values = {value for value in self.header_values if len(value) >= 16 or not is_answer}
        for secret in sorted(self.keys | values, key=len, reverse=True):
            if len(secret) >= (20 if secret.isalpha() else 8):
                for spelling in secret, json.dumps(secret)[1:-1], secret.replace("/", r"\/"):
                    text = text.replace(spelling, "[key]")
        return text

    def _signed(self, key: str) -> dict[str, str]:
        is_token = self._settings.has_token or key.startswith("eyJ")  # A JWT, as Entra's are.
        auth = self._settings.auth or ("bearer" if is_token else self._key_header)
        signature = {"authorization": f"Bearer {key}"} if auth == "bearer" else {auth: key}
        return (signature if key else {}) | self._headers

    async def _renew(self, fetches: int) -> None:
        """One fetch serves all the calls that were refused together."""
        async with self._lock:
            if fetches == self._fetches:
                try:
                    self._key = await asyncio.to_thread(self._fetch)
                    self.keys.add(self._key)
                except InputError as error:
                    self._failure = Exchange.stopped(str(error)).model_copy(update={"sent": False})
                self._fetches += 1

    def _program_exists(self) -> bool:
        return bool(shutil.which(self._settings.api_key_command[0], path=self._environ.get("PATH")))

    def _fetch(self) -> str:
        if path := self._settings.api_key_file:
            if path.startswith("~/"):  # A local worker's own HOME is a private folder.
                path = self._environ.get("HOME", "~") + path[1:]
            source, token = f"{path} (`api_key_file`)", _read(Path(path))
        else:
            source, token = "the output of `api_key_command`", self._run()
        text = token.decode("utf-8-sig", errors="replace").strip()
        if len(token) > _MAX_TOKEN_BYTES or len(text.split()) != 1 or not _fits_a_header(text):
            raise InputError(f"{source} is not one token.\nIt must be the token and nothing else.")
        return text

    def _run(self) -> bytes:
        """What the command prints is never shown, since any of it could be a secret."""
        try:
            return subprocess.run(
                self._settings.api_key_command,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=_COMMAND_SECONDS,
                check=True,
            ).stdout
        except subprocess.CalledProcessError as error:
            cause = f"ended with exit status {error.returncode}"
        except subprocess.TimeoutExpired:
            cause = f"did not end within {_COMMAND_SECONDS} s"
        except OSError as error:
            cause = f"cannot be started: {error.strerror}"
        raise InputError(
            f"`api_key_command` {cause}.\nRun it yourself to see why. You may have to sign in."
        )


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_TOKEN_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{path} (`api_key_file`) cannot be read: {error.strerror}.\n"
            "It must be there wherever pairwise's workers run."
        ) from None


def _variable(name: str, setting: str, environ: Mapping[str, str]) -> str:
    value = environ.get(name, "").strip()
    if not value:
        what = "the API key" if setting == "api_key_env" else "the header's value"
        raise InputError(
            f"the environment variable {name} is not set.\n"
            f"Export {what} under that name, or name another variable in `{setting}`."
        )
    if not _fits_a_header(value):
        raise InputError(
            f"the key in {name} has a line break or a character that no header can carry.\n"
            "Copy it again."
        )
    return value


def _fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()
