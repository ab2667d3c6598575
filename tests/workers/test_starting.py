"""Ray's start is tried again. The real timeout takes 30 s, so a stand-in for `ray.init` fails."""

import subprocess
from subprocess import PIPE

import pytest

from pairwise.errors import StoppedError
from pairwise.workers.cluster import local_ray


@pytest.fixture
def starts(monkeypatch, tmp_path):
    """Each start leaves a process, and fails while `starts.failures` lasts."""

    def init(**_):
        init.left.append(subprocess.Popen(["sh", "-c", "echo; read x"], stdin=PIPE, stdout=PIPE))
        init.left[-1].stdout.readline()
        if len(init.left) <= init.failures:
            raise Exception("The current node timed out during startup.")

    init.left = []
    for name, value in local_ray._SETTINGS.items():  # Ray reads these when it is imported.
        monkeypatch.setenv(name, value)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setattr(local_ray, "_private_home", lambda: str(home))
    monkeypatch.setattr("ray.init", init)
    monkeypatch.setattr("ray.shutdown", lambda: None)
    yield init
    for process in init.left:
        process.communicate()


def test_start_that_times_out_is_cleared_away_and_tried_again(starts):
    starts.failures = 2
    local_ray._start()
    assert [process.wait(10) for process in starts.left[:2]] == [-9, -9]
    assert starts.left[2].poll() is None


def test_start_is_given_up_after_three_tries(starts):
    starts.failures = 3
    with pytest.raises(StoppedError, match="in 3 tries: The current node timed out"):
        local_ray._start()
