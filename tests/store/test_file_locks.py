"""A SQLite store that another process keeps locked."""

import os
import signal
import subprocess
import sys

import pytest

from pairwise.errors import StoreError
from pairwise.store.backends import sqlite
from pairwise.store.store import open_store

HOLDER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.executescript(sys.argv[2])
print(flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc/locks")
@pytest.mark.parametrize(
    ("locking", "stopped", "remedy"),
    [
        ("BEGIN IMMEDIATE", True, "kill -CONT"),
        ("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE", False, "kill"),
    ],
)
def test_lock_is_reported_with_its_holder(tmp_path, monkeypatch, locking, stopped, remedy):
    monkeypatch.setattr(sqlite, "_LOCK_SECONDS", 0.05)
    path = tmp_path / "store.db"
    with open_store(path, create=True):
        pass
    command = [sys.executable, "-c", HOLDER, path, locking]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            if stopped:
                holder.send_signal(signal.SIGSTOP)
                os.waitpid(holder.pid, os.WUNTRACED)
            with pytest.raises(StoreError) as refusal, open_store(path) as store:
                store.tokens.create("ci", "reader")
        finally:
            holder.kill()
    assert f"Process {holder.pid} (python" in str(refusal.value)
    assert f"`{remedy} {holder.pid}`" in str(refusal.value)
