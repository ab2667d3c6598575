"""`--json` prints one document, however a command ends."""

import json
import os
import subprocess
import sys

import pytest

ENDING = """
import atexit, os, signal, sys, types
from pairwise.cli.app import main
from pairwise.errors import *

def run(*_, progress, **__):
    progress(types.SimpleNamespace(batch="b1", stage="Judging", total=0, done=0))
    rank()

def rank(*_, **__):
    print("(raylet) A worker died")
    os.write(1, b"from C++")
    atexit.register(print, "at exit")
    exec(os.environ["ENDING"])
    return {"fine": True}

import pairwise.api
stand_in = types.SimpleNamespace(run=run, show=None, batches=rank)
sys.modules["pairwise.api.results"] = sys.modules["pairwise.api.tournaments"] = stand_in
pairwise.api.results = pairwise.api.tournaments = stand_in
main()
"""


def ended(ending, *arguments, **variables):
    command = [sys.executable, "-c", ENDING, *arguments]
    environment = os.environ | {"ENDING": ending} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_what_others_print_goes_to_stderr():
    done = ended("", "batches", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"fine": True})
    assert all(said in done.stderr for said in ("A worker died", "from C++", "at exit"))


@pytest.mark.parametrize(
    ("ending", "flag", "status", "code", "message"),
    [
        ("", "--jsno", 2, "usage", "No such option"),
        ("raise NotFoundError('No batch.')", "--json", 2, "not_found", "No batch."),
        ("open('/dev/full', 'wb', 0).write(b'x')", "--json", 2, "system", "No space left"),
        ("signal.raise_signal(signal.SIGINT)", "--json", 130, "stopped", "interrupted"),
        ("signal.raise_signal(signal.SIGTERM)", "--json", 143, "stopped", "interrupted"),
        ("1 / 0", "--json", 1, "crashed", "ZeroDivisionError"),
    ],
)
def test_command_without_a_result_prints_its_error(ending, flag, status, code, message):
    done = ended(ending, "batches", "--json", flag)
    error = json.loads(done.stdout)["error"]
    assert (done.returncode, error["code"]) == (status, code)
    assert message in error["message"]


def test_store_lost_under_a_batch_names_the_batch():
    done = ended("raise StoreLostError('The disk is full.')", "run", "--json")
    error = {"code": "stopped", "message": "The disk is full."}
    expected = {"batch": "b1", "status": "incomplete", "ranking": None, "error": error}
    assert (done.returncode, json.loads(done.stdout)) == (4, expected)


def test_name_that_the_terminal_cannot_show_is_spelled_out():
    done = ended("print('\\u54c1'); sys.exit()", "batches", PYTHONIOENCODING="latin-1")
    assert (done.returncode, "\\u54c1" in done.stdout) == (0, True)
