"""The variables that a program may see, and which of their values must not come back."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from pairwise.errors import InputError
from pairwise.processes.masking import Masker, marker
from pairwise.records.inputs.tasks import Files

_BASE = ("PATH", "HOME", "LANG", "TMPDIR")
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|PWD|CREDENTIALS?|AUTH|_PAT|DSN|COOKIE)(_|\d*$)", re.I
)
_URL_PASSWORD = re.compile(r"://[^:/@\s]*:([^/@\s]{6,})@")
_SERVER_URL = re.compile(r"https?://[\w.:-]+(/\w{0,12})*")
_SHORTEST_SECRET = 6
_SHORTEST_KEY = 12
"""A shorter value may turn up in an output by chance, like the password "postgres"."""


def variables(names: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """The values of `names`. An agent that lacks its key would crash on every task and lose."""
    if unset := [name for name in names if name not in environ]:
        raise InputError(
            f"the environment variable {unset[0]} is not set.\n"
            "Set it wherever pairwise and its workers run, or remove it from the tournament file."
        )
    return {name: environ[name] for name in names}


def environment_for(names: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """A minimal environment, and the variables asked for."""
    return {name: environ[name] for name in _BASE if name in environ} | variables(names, environ)


def check_command(
    command: Sequence[str],
    files: Sequence[str],
    folders: Mapping[str, Files],
    environ: Mapping[str, str],
    env: Sequence[str] = (),
) -> None:
    """Refuse, before any spending, a command that could not start."""
    program, path = command[0], environment_for(env, environ).get("PATH", os.defpath)
    if "/" not in program or program.startswith("/"):
        if not shutil.which(program, path=path):
            hint = "Install it, or give its full path."
            if " " in program:
                hint = f"List each word on its own: [{', '.join(program.split())}]."
            raise InputError(f"`command`: there is no executable `{program}` on PATH.\n{hint}")
        return

    relative = str(PurePosixPath(program))
    found = [folders[key][relative] for key in (*files, *folders) if relative in folders[key]]
    if not found:
        raise InputError(
            f"`command`: `{program}` will not be in the command's working directory.\n"
            "Add it to `files`, or give its full path."
        )
    if not found[0].executable:
        raise InputError(f"`command`: `{program}` is not executable.\nRun: chmod +x {program}")


def secret_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Those that are named like a secret, for code that sees the whole environment."""
    return {name: value for name, value in environ.items() if _SECRET_NAME.search(name)}


def value_masker(passed: Mapping[str, str]) -> Masker:
    """Masks the values that could be secrets, and reports those that surely are."""
    names: dict[str, str] = {}
    for name, value in passed.items():
        for part in _secret_parts(name, value):
            names[part] = names[json.dumps(part)[1:-1]] = name
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)")

    def mask(text: str, found: list[str]) -> str:
        def replace(match: re.Match[str]) -> str:
            name = names[match[0]]
            if _SECRET_NAME.search(name) and len(match[0]) >= _SHORTEST_KEY:
                found.append(f"value of {name}")
            return marker(name)

        return pattern.sub(replace, text) if names else text

    return mask


def _secret_parts(name: str, value: str) -> list[str]:
    if _SERVER_URL.fullmatch(value) or (value.startswith("/") and _names_paths(value)):
        return []
    shortest = _SHORTEST_SECRET if _SECRET_NAME.search(name) else _SHORTEST_KEY
    # Line by line, since a diff puts a sign before each line of a value.
    lines = [line.strip() for line in value.splitlines()]
    return [line for line in lines if len(line) >= shortest] + _URL_PASSWORD.findall(value)


def _names_paths(value: str) -> bool:
    # Path.exists raises on a name that is too long, which a key can be.
    return os.path.exists(value.split(os.pathsep)[0])  # noqa: PTH110
