"""A pytest plugin: marks each test by what it needs, orders the files, and adds `--quick`."""

import os
from pathlib import Path

import pytest

from tests.postgres import Postgres

TESTS = Path(__file__).parent

_MARKS_OF_FIXTURES = {"shared_ray": "ray", "postgres": "postgres", "browser": "browser"}
_SLOW_MARKS = {*_MARKS_OF_FIXTURES.values(), "model", "slow", "walkthrough"}
_MODEL_TESTS = TESTS / "providers/local"
_LONGEST_FILES = [
    TESTS / "workers/cluster/test_cluster.py",
    TESTS / "batch/test_real_models.py",
    TESTS / "store/test_failures.py",
    TESTS / "cli/test_run_command.py",
    TESTS / "workers/cluster/test_walkthrough.py",  # Two clusters must not start at once.
]
_SLOW_FILES = {
    TESTS / name
    for name in (
        "batch/test_planted_pairs.py",
        "batch/test_stop_when_decided.py",
        "calls/jobs/test_bought_once.py",
        "calls/jobs/test_job_server.py",
        "calls/jobs/test_jobs.py",
        "cli/test_run_command.py",
        "readers/formats/test_properties.py",
        "readers/imports/test_tools.py",
        "releases/test_stores.py",
        "report/test_first_screen.py",
        "report/test_history.py",
        "report/test_where.py",
        "review/people/test_confirm.py",
        "server/pages/test_jobs.py",
        "server/pages/test_pages.py",
        "store/test_deletion.py",
        "store/test_stored_once.py",
        "traits/test_explain.py",
        "workers/cluster/test_addresses.py",
    )
}
"""With these, `make check` would take well over two minutes."""


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=f"leave out {sorted(_SLOW_MARKS)}")


def pytest_ignore_collect(collection_path, config):
    """Merely collecting the model's tests imports PyTorch."""
    return (config.option.quick and collection_path == _MODEL_TESTS) or None


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        for mark in _needs(item):
            item.add_marker(mark)
    yield  # `-m` selects here.
    slow = {item for item in items if any(mark.name in _SLOW_MARKS for mark in item.iter_markers())}
    if config.option.quick:
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]
    # Whole files are handed out in this order, so the short ones even out the end of the run.
    order = dict.fromkeys(
        [*_LONGEST_FILES, *(i.path for i in items if i in slow), *(i.path for i in items)]
    )
    places = {path: place for place, path in enumerate(order)}
    items.sort(key=lambda item: places[item.path])


def _needs(item):
    yield from (mark for name, mark in _MARKS_OF_FIXTURES.items() if name in item.fixturenames)
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(isinstance(value, str) and value == "postgres" for value in parameters):
        yield "postgres"
    if hasattr(item.module, "Manual"):
        yield "walkthrough"
    if item.path in _SLOW_FILES:
        yield "slow"


@pytest.fixture(scope="session", autouse=True)
def _refuse_slow_parts(request):
    """Under `--quick`, a test that lacks its mark fails, and does not just slow the run."""

    def refusal(mark):
        return lambda *_: pytest.fail(f"`make check` has no {mark}. Add `@pytest.mark.{mark}`.")

    with pytest.MonkeyPatch.context() as patch:
        if request.config.option.quick:
            patch.setattr("pairwise.workers.cluster.local_ray._connect", refusal("ray"))
            patch.setattr(Postgres, "__enter__", refusal("postgres"))
            patch.setenv("PYTHONPATH", str(TESTS / "without_ray"), prepend=os.pathsep)
        yield
