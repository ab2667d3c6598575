"""pairwise as its users reach it. Nothing here names a module inside the package."""

import gc
import re
import runpy
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import cache
from unittest.mock import patch

import httpx
import typer
from typer.testing import CliRunner


@cache
def command_line():
    """The Typer app that `python -m pairwise` calls."""
    with (
        patch.object(typer.Typer, "__call__", autospec=True) as called,
        patch.object(sys, "argv", ["pairwise"]),
        suppress(SystemExit),
    ):
        runpy.run_module("pairwise", run_name="__main__")
    gc.unfreeze()  # The command took this process to be ending.
    return called.call_args.args[0]


def command(*arguments):
    """The exit code and stdout. To save time, only an error gets a process of its own."""
    arguments = list(map(str, arguments))
    result = CliRunner().invoke(command_line(), arguments)
    if result.exception is None or isinstance(result.exception, SystemExit):
        return result.exit_code, result.stdout
    line = [sys.executable, "-m", "pairwise", *arguments]
    ended = subprocess.run(line, stdout=subprocess.PIPE, text=True)
    return ended.returncode, ended.stdout


@contextmanager
def service(store):
    """An HTTP client of `pairwise serve`, which runs in a process of its own."""
    line = [sys.executable, "-u", "-m", "pairwise", "serve", "--port", "0", "--store", store]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            urls = (re.search(r"http://127\.0\.0\.1:\d+", text) for text in process.stdout)
            url = next(filter(None, urls))[0]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.kill()
