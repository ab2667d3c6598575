import gc
import os
from contextlib import nullcontext

import hypothesis
import pytest

from pairwise.workers.cluster.local_ray import local_ray
from tests.arena import Arena
from tests.judge_server import JudgeServer
from tests.memory_transport import MemoryTransports
from tests.postgres import postgres, postgres_url, store_location  # noqa: F401

# Workers inherit the environment when Ray starts, so tests' variables are set before that.
os.environ["TEST_JUDGE_KEY"] = "sk-test-0123456789abcdef"
os.environ["OMP_WAIT_POLICY"] = "passive"  # Spinning threads starve the tests beside them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads spin too, in each process that starts.
os.environ.pop("PAIRWISE_STORE", None)

# No test may fail by chance, or because the machine is busy.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")

gc.disable()  # Imports make millions of objects and no garbage.


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session")
def shared_ray():
    """One private Ray, which `pairwise.run` joins in place of starting its own each time."""
    with local_ray():
        yield


@pytest.fixture
def server():
    with JudgeServer() as running:
        yield running


@pytest.fixture
def files(tmp_path, server):
    """A tournament, for tests that start no workers in this process."""
    return Arena(tmp_path, server)


@pytest.fixture
def arena(files, shared_ray):
    return files


@pytest.fixture
def memory_arena(files, monkeypatch):
    """As `arena`, but calls are made from this process, which saves starting Ray."""
    transports = nullcontext(MemoryTransports())
    monkeypatch.setattr("pairwise.calls.transport.start_workers", lambda: transports)
    return files
