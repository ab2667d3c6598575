"""PostgreSQL behind the real PgBouncer, where each transaction may get another session."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from pairwise.errors import ConflictError
from pairwise.store import schema
from pairwise.store.database import Database
from pairwise.store.store import open_store
from tests.store.samples import call, freeze, random_outcomes, sql

LEFT_BEHIND = """
SELECT name FROM pg_settings
WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')
UNION ALL SELECT statement FROM pg_prepared_statements
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


@pytest.fixture
def pooled(postgres, postgres_url):
    with postgres.pooled(postgres_url) as url:
        yield url


def test_store_works_behind_a_pooler_and_leaves_nothing_in_its_sessions(files, pooled):
    def migrate(_):
        Database(pooled, create=True).close()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(migrate, range(3)))
    assert sql(pooled, "SELECT version_num FROM alembic_version") == [(schema.REVISION,)]

    made, outcomes = [call(f"k{n}") for n in range(12)], random_outcomes(5, "abc")
    with open_store(pooled) as first, open_store(pooled) as second:
        batch = freeze(files, first)
        with first.lease(batch) as lease:
            with pytest.raises(ConflictError, match="is running"), second.lease(batch):
                pass
            for each in made:  # Past the five uses after which psycopg prepares a statement.
                first.calls.add(lease, [each])
                assert first.batches.status(batch) == second.batches.status(batch) == "running"
            first.batches.finish(lease, first.batches.result(batch), outcomes, {})
        with second.lease(batch):
            assert list(second.calls.of(batch)) == made
            assert second.outcomes.of(batch) == sorted(outcomes)
    assert [sql(pooled, LEFT_BEHIND) for _ in range(4)] == [[]] * 4


def test_lock_keeps_others_out_behind_a_pooler_until_its_transaction_ends(pooled):
    is_free = "SELECT pg_try_advisory_xact_lock(hashtextextended('pairwise blobs', 0))"
    with closing(Database(pooled, create=True)) as database:
        with database.write() as connection:
            database.lock(connection, "blobs")
            assert sql(pooled, is_free) == [(False,)]
        assert sql(pooled, is_free) == [(True,)]


def test_reads_avoid_bitmap_scans_with_a_pooler_and_without(pooled, postgres_url):
    for url in pooled, postgres_url:
        with closing(Database(url, create=True)) as database:
            assert database.values(sa.text("SHOW enable_bitmapscan")) == ["off"]
