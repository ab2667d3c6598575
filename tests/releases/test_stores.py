"""A release's store gives all that it gave then. No test here starts Ray."""

import signal
import subprocess
import sys

import pytest

import pairwise
from tests.releases import readings
from tests.releases.client import service
from tests.releases.fixtures import assert_nothing_lost, each_release, expected_of
from tests.releases.stores import kind_of, restore
from tests.store.samples import sql

pytestmark = each_release

KILLED_HALFWAY = """
import os, signal, sys, sqlalchemy as sa
from pairwise.store.store import open_store

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("DELETE FROM calls"):
        os.kill(os.getpid(), signal.SIGKILL)

with open_store(sys.argv[1]):
    pass
"""


@pytest.fixture
def store(release, store_location):
    restore(release, store_location)
    return store_location


@pytest.fixture
def expected(release, store):
    return expected_of(release, kind_of(store))


def test_commands_give_the_same_results_and_exit_codes(store, expected):
    then = expected["commands"]
    assert {each["exit code"] for each in then.values()} >= {0, 1, 2, 3, 4, 5}
    assert_nothing_lost(then, {line: readings.read_command(line, store) for line in then})


def test_functions_give_the_same_results(store, expected, monkeypatch):
    monkeypatch.setenv("PAIRWISE_STORE", store)
    for batch in expected["batches"].values():
        for name, function in {"show": pairwise.show, "gate": pairwise.gate}.items():
            then = expected["commands"][f"{name} {batch}"]["stdout"]
            assert_nothing_lost(then, function(batch).model_dump(mode="json"))


def test_every_record_is_still_there_even_after_a_killed_migration(store, expected):
    tables = "SELECT * FROM calls ORDER BY id", "SELECT * FROM alembic_version"
    copies = "SELECT count(*) FROM calls WHERE settles IS NOT NULL AND packet IS NULL"
    before, [(copied,)] = [sql(store, query) for query in tables], sql(store, copies)
    killed = subprocess.run([sys.executable, "-c", KILLED_HALFWAY, store])
    assert killed.returncode == -signal.SIGKILL
    assert [sql(store, query) for query in tables] == before

    then = expected["exports"]
    assert_nothing_lost(then, {batch: readings.read_export(batch, store) for batch in then})
    [(references,)] = sql(store, "SELECT count(*) FROM reused_calls")
    assert (references, sql(store, copies)) == (copied, [(0,)])


def test_reports_keep_their_figures(store, expected):
    for batch, reports in expected["reports"].items():
        result = expected["commands"][f"show {batch}"]["stdout"]
        names = [batch, result["judge"]["version"], *(d["reason"] for d in result["decisions"])]
        for format, now in readings.read_reports(batch, store).items():
            then = reports[format]
            assert readings.rows(then) or not result["ranking"]
            assert not readings.lost_rows(then, now), f"{format} report of {batch}"
            assert not [name for name in names if name in then and name not in now]


def test_token_signs_in_and_routes_give_the_same_results(store, expected):
    then, token = expected["routes"], expected["token"]
    with service(store) as client:
        assert readings.read_path("batches", client, token[:-1])["status"] == 401
        assert_nothing_lost(then, {path: readings.read_path(path, client, token) for path in then})
        client.post("/sign-in", data={"token": token}, headers={"sec-fetch-site": "same-origin"})
        for batch in expected["batches"].values():
            page = client.get(f"/batches/{batch}")
            assert (page.status_code, batch in page.text) == (200, True)
