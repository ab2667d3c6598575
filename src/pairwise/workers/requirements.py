"""What a machine must have before a worker runs there: keys, programs and libraries.

Each check runs on every node of a cluster, so this module imports little.
"""

import importlib.util
import re
import ssl
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from pairwise.errors import InputError, MissingExtraError
from pairwise.processes.environment import check_command, variables
from pairwise.providers.sign_in import Signer
from pairwise.records.settings.sign_in import SignIn

_PROXY = re.compile(
    r"((https?|socks5h?)://)?(?!\w+://)([^/?#\s]*@)?([\w.-]+|\[[\w:.]+\])(:\d*)?(/\S*)?", re.I
)

Need = Callable[[Mapping[str, str]], None]
"""Given a machine's environment, raises an InputError if something is missing."""


def server(settings: SignIn, environ: Mapping[str, str]) -> None:
    """What a call over HTTP takes. A token's command is looked for, and not run."""
    Signer(settings, environ)
    network(environ)


@cache
def _load_certificates(path: str) -> None:
    """Once, and not for each of a thousand candidates: a bundle is slow to load."""
    ssl.create_default_context(cafile=path)


def network(environ: Mapping[str, str]) -> None:
    """The HTTP client reads these variables as it is made, even for an http:// address."""
    if path := environ.get("SSL_CERT_FILE"):
        try:
            _load_certificates(path)
        except OSError as error:
            cause = (
                "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            )
            raise InputError(
                f"the environment variable SSL_CERT_FILE names {path}, which cannot be used: "
                f"{cause}.\nPoint it at a PEM file of certificate authorities, or unset it."
            ) from None
    for name, value in environ.items():
        is_proxy = name.upper() in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
        if is_proxy and value and not _PROXY.fullmatch(value):
            raise InputError(
                f"the environment variable {name} is not the address of a proxy.\n"
                "Write it like http://proxy.example:3128, with any password percent-encoded."
            )


def embedded_model(_: Mapping[str, str]) -> None:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise MissingExtraError("local", "`provider: local`")


def program(command: Sequence[str], env: Sequence[str], environ: Mapping[str, str]) -> None:
    if travels(command):
        variables(env, environ)
    else:
        check_command(command, (), {}, environ, env)


def travels(command: Sequence[str]) -> bool:
    """Whether the program is among a batch's frozen files, and so needs no installing."""
    return "/" in command[0] and not command[0].startswith("/")
