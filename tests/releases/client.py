"""pairwise as its users reach it. Nothing here names a module inside the package."""

import gc
import io
import re
import runpy
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import httpx


def command(*arguments):
    """Run `python -m pairwise` in this process. Returns the exit code and stdout."""
    out, code = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), 0
    argv = ["pairwise", *map(str, arguments)]
    with patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(io.StringIO()):
        try:
            runpy.run_module("pairwise", run_name="__main__")
        except SystemExit as ended:
            code = ended.code or 0
        finally:
            gc.unfreeze()  # The command takes this process to be ending.
    out.seek(0)
    return code, out.read()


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
