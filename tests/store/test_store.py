import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import pairwise
from pairwise.readers.inputs.tournament import load_inputs
from pairwise.store import schema
from pairwise.store.location import url_of
from tests.store.samples import call, freeze, sql


def test_migrations_build_the_schema(store, store_location):
    with sa.create_engine(url_of(store_location), poolclass=sa.NullPool).connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_looking_creates_no_store(tmp_path):
    assert pairwise.batches(store=tmp_path / "new" / "store.db") == []
    with pytest.raises(pairwise.InputError, match="has no batches"):
        pairwise.show("latest", store=tmp_path / "new" / "store.db")
    assert list(tmp_path.iterdir()) == []


def test_newer_store_and_other_files_are_refused_unharmed(files, store, store_location):
    sql(store_location, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(pairwise.StoreError, match=r"format 9999.*\nUpgrade pairwise"):
        pairwise.batches(store=store_location)
    before = files.write().read_bytes()
    with pytest.raises(pairwise.StoreError, match="not a database"):
        pairwise.batches(store=files.file)
    assert files.file.read_bytes() == before


def test_frozen_inputs_come_back_whole_and_are_stored_once(files, store, store_location):
    inputs, batch = load_inputs(files.write()), freeze(files, store)
    assert store.batches.inputs(batch) == inputs.model_copy(update={"outputs": {}})
    stored = {(item.candidate, item.output.text) for item in store.outputs.of(batch)}
    assert stored == {(name, o.text) for name, each in inputs.outputs.items() for o in each}
    blobs = sql(store_location, "SELECT count(*) FROM blobs")
    freeze(files, store)
    assert sql(store_location, "SELECT count(*) FROM blobs") == blobs


def test_question_cannot_count_twice(files, store):
    with store.lease(freeze(files, store)) as lease:
        store.calls.add(lease, [call()])
        with pytest.raises(pairwise.StoreError):
            store.calls.add(lease, [call("other"), call()])
        assert list(store.calls.of(lease.batch)) == [call()]
        assert store.calls.spend(lease.batch).calls == 1


def test_batch_runs_and_its_verdicts_are_reused(arena, store_location):
    arena.store = store_location
    first, second = arena.run(), arena.run()
    assert [standing.candidate for standing in first.ranking] == ["good", "fair", "poor"]
    assert (second.ranking, second.pairs.reused) == (first.ranking, 30)
    assert pairwise.show(first.batch, store=store_location) == first
