"""Finding a store, making it, and saying why that failed."""

import socket
import subprocess
import sys

import pytest

import pairwise
from pairwise.store import schema
from pairwise.store.location import label_of, resume_command
from pairwise.store.store import open_store
from tests.store.samples import freeze, sql

OPENER = """
import sys, alembic.command, psycopg, sqlalchemy.dialects.postgresql
from pairwise.store.store import open_store
print(flush=True)
for line in sys.stdin:
    with open_store(line.strip(), create=True) as store:
        print(store.batches.summaries(), flush=True)
"""


def test_processes_that_make_a_store_at_once_all_get_it(tmp_path, postgres_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    openers = [subprocess.Popen([sys.executable, "-c", OPENER], **pipes) for _ in range(3)]
    try:
        assert [opener.stdout.readline() for opener in openers] == ["\n"] * 3
        for location in tmp_path / "store.db", postgres_url:
            for opener in openers:
                print(location, file=opener.stdin)
            assert [opener.stdout.readline() for opener in openers] == ["[]\n"] * 3
            assert sql(location, "SELECT * FROM alembic_version") == [(schema.REVISION,)]
    finally:
        for opener in openers:
            opener.communicate()


def test_looking_makes_no_tables(postgres_url):
    assert pairwise.batches(store=postgres_url) == []
    assert sql(postgres_url, "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []


def test_every_spelling_finds_the_same_database(files, postgres, postgres_url, monkeypatch):
    with open_store(postgres_url, create=True) as store:
        batch = freeze(files, store)
    bare = label_of(postgres_url)
    spellings = [
        postgres_url.replace("postgresql:", "postgres:"),
        postgres_url.replace("postgresql:", "postgresql+psycopg2:"),
        f"{bare}?password={postgres.password}&sslmode=disable",
        f"{postgres_url}\n",
    ]
    assert [pairwise.batches(store=url)[0].batch for url in spellings] == [batch] * 4
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    monkeypatch.setenv("PAIRWISE_STORE", bare)
    assert pairwise.batches()[0].batch == batch
    for table in schema.metadata.tables:
        assert postgres.password not in str(sql(postgres_url, f'SELECT * FROM "{table}"'))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://pairwise:hunter2@{server}/postgres", "password authentication failed"),
        ("postgresql://pairwise@{server}/postgres?password=hunter2", "authentication failed"),
        ("postgresql://pairwise:hunter2@{server}/postgres?sslmod=on", "invalid .*sslmod"),
        ("postgresql://pairwise:x@hunter2@{server}/postgres", "Write it there as %40"),
        ("postgresql://pairwise:hunter2/postgres", "neither a path nor a database URL"),
        ("postgres:/pairwise:hunter2@{server}/postgres", "neither a path nor a database URL"),
        ("host=127.0.0.1 password=hunter2", "neither a path nor a database URL"),
        ("mysql://pairwise:hunter2@{server}/postgres", "cannot be at this mysql:// URL"),
    ],
)
def test_wrong_url_is_named_without_its_password(postgres, url, message):
    postgres.start()
    with pytest.raises(pairwise.PairwiseError, match=message) as refusal:
        pairwise.batches(store=url.format(server=f"127.0.0.1:{postgres.port}"))
    assert "hunter2" not in str(refusal.value)


def test_database_that_is_missing_or_not_utf8_is_named(postgres, postgres_url):
    with pytest.raises(pairwise.StoreError, match=r'"nowhere" does not exist.\nCreate it'):
        pairwise.batches(store=postgres.url("nowhere"))
    with pytest.raises(pairwise.StoreError, match="encoding is LATIN1"):
        pairwise.batches(store=postgres.create_database("ENCODING LATIN1 TEMPLATE template0"))


def test_server_that_never_answers_is_given_up(postgres, monkeypatch):
    monkeypatch.setattr("pairwise.store.backends.postgres.CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://me@127.0.0.1:{mute.getsockname()[1]}/db"
        with pytest.raises(pairwise.StoreError, match=f"{url} failed: no connection within"):
            pairwise.batches(store=url)


def test_missing_extra_is_named():
    script = "import sys; sys.modules['psycopg'] = None; from pairwise.cli.app import main; main()"
    command = [sys.executable, "-c", script, "batches", "--store", "postgres://127.0.0.1:1/db"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "needs the `postgres` extra" in done.stderr) == (2, True)


def test_resume_command_can_be_pasted_and_has_no_password(monkeypatch):
    url = "postgres://me@db/runs"
    assert resume_command("b", None) == "pairwise resume b"
    assert resume_command("b", "my runs.db") == "pairwise resume b --store 'my runs.db'"
    assert resume_command("b", url) == f"pairwise resume b --store {url}"
    assert resume_command("b", f"{url}?password=x") == "pairwise resume b --store URL"
    monkeypatch.setenv("PAIRWISE_STORE", url)
    assert resume_command("b", url) == "pairwise resume b"
