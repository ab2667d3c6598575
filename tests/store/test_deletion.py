"""`delete` and `prune` take away what nothing needs, and change nothing that stays."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

import pairwise
from pairwise.cli.app import app
from pairwise.records.judging.jobs import Owner, ProviderJob
from pairwise.records.results.explanations import Explanation
from pairwise.store import schema
from pairwise.store.batches import deletion, leftovers
from pairwise.store.store import open_store
from tests.releases import readings
from tests.releases.fixtures import RELEASES, expected_of
from tests.releases.stores import kind_of, restore
from tests.review.drifts import contrary
from tests.service import serving
from tests.store.samples import call, freeze, random_outcomes, sql
from tests.store.test_reads import finish
from tests.store.test_stored_once import paid_for, rows_of

ONLY_A_RECORD = {"short_names", "judge_uses", "decisions", "submissions"}
"""Tables in which a deleted batch keeps a few bytes."""


def age(location, *batches):
    for batch in batches:
        sql(location, f"UPDATE batches SET created = created - 100 * 86400 WHERE id = '{batch}'")


def reading(batch, store):
    card = pairwise.scorecard(batch, store=store)
    reports = [pairwise.render(card, format) for format in ("markdown", "html")]
    return card, reports, readings.read_export(batch, store)


def holding(location):
    """The tables that have rows about batches."""
    tables = {t.name for t in schema.metadata.tables.values() if "batch" in t.c} - ONLY_A_RECORD
    tables.add("reused_calls")
    return {name for name in tables if sql(location, f"SELECT 1 FROM {name} LIMIT 1")}


def stopped(files, store):
    finish(store, batch := freeze(files, store))
    return batch


def test_every_table_with_a_batch_is_cleared_or_meant_to_stay():
    cleared = {t.name for t in (*deletion.SMALL_TABLES, *leftovers.LARGE_TABLES)} | {"queue_items"}
    assert {t.name for t in schema.metadata.tables.values() if "batch" in t.c} == (
        cleared | ONLY_A_RECORD
    )


def test_pruning_changes_no_kept_report_and_buys_no_verdict_again(memory_arena, store_location):
    arena, store = memory_arena, store_location
    arena.store = store
    arena.settings |= {"incumbent": "fair", "gates": [{"win_rate_above": 0.2}]}
    arena.add("secret", 1, lambda n: {"output": f"confidential {n}, quality 1 {'filler ' * 3000}"})
    first = arena.run().batch
    pairwise.audit(first, sample=3, store=store)
    del arena.settings["candidates"][-1]
    second, third = arena.run().batch, arena.run().batch
    age(store, first, second)
    before = reading(third, store)
    assert [each.batch for each in before[0].history.batches] == [first, second, third]

    plan = pairwise.prune("90d", dry_run=True, store=store)
    assert pairwise.prune("90d", confirm=lambda shown: False, store=store).dry_run
    assert len(pairwise.batches(store=store)) == 3
    done = pairwise.prune(timedelta(days=90), who="ada", store=store)
    for each in plan, done:
        assert [batch.batch for batch in each.deleted] == [first, second]
        assert (each.kept, each.newer, each.verdicts_kept) == ((), 1, 60)
    assert done.bytes_after < done.bytes_before
    assert reading(third, store) == before
    assert [each.batch for each in pairwise.batches(store=store)] == [third]
    assert pairwise.history(store=store).deleted == (first, second)
    assert not sql(store, "SELECT 1 FROM blobs WHERE body LIKE '%%confidential%%'")
    with pytest.raises(pairwise.NotFoundError, match="arena#1 was deleted by ada"):
        pairwise.show("arena#1", store=store)

    fourth = arena.run()
    assert (fourth.short_name, fourth.pairs.reused) == ("arena#4", 30)
    assert fourth.ranking == before[0].result.ranking
    pairwise.delete([third, "latest", "arena#1"], forget=True, store=store)
    assert [each.batch for each in pairwise.history(store=store).batches] == [second]
    assert (holding(store), sql(store, "SELECT body FROM blobs")) == (set(), [("",)])


def test_deleting_a_failed_check_does_not_earn_the_judge_a_light_one(memory_arena):
    arena = memory_arena
    arena.field({"good": 8, "poor": 2})
    arena.anchors = [arena.anchor(number) for number in range(60)]
    first = arena.run()
    assert arena.dry_run().calls < first.spend.calls / 3  # The next check would be light.
    arena.server.reply = contrary
    assert arena.run().status == "quarantined"
    full = arena.dry_run().calls
    pairwise.delete("latest", forget=True, store=arena.store)
    assert arena.dry_run().calls == full > first.spend.calls / 3
    assert pairwise.show("latest", store=arena.store).batch == first.batch

    pairwise.delete("latest", store=arena.store)  # It set the baseline, which outlasts it.
    with open_store(arena.store) as store:
        assert store.judges.draft(first.judge.name, first.judge.version)
    assert arena.run().status == "quarantined"
    pairwise.delete("latest", store=arena.store)
    with serving(arena.store) as served:
        reader = served.client()
        token = {"token": served.tokens["reader"]}
        reader.post("/sign-in", data=token, headers={"sec-fetch-site": "same-origin"})
        for path in "/judges", "/judge?name=arena", "/tournament?name=arena":
            page = reader.get(path)
            assert (page.status_code, f"/batches/{first.batch}" in page.text) == (200, False), path
        assert "failed its last check" in reader.get("/judges").text
        assert reader.get(f"/batches/{first.batch}").status_code == 404


def test_what_people_did_in_an_old_release_keeps_its_batches(store_location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    restore(RELEASES[0], store := store_location)
    roles = {v: k for k, v in expected_of(RELEASES[0], kind_of(store))["batches"].items()}
    plan = pairwise.prune("0d", dry_run=True, store=store)
    why = {roles[each.batch]: {reason.kind for reason in each.reasons} for each in plan.kept}
    assert why == {"trusted": {"labels", "anchors"}, "released": {"decision"}}
    before = [reading(each.batch, store) for each in plan.kept]
    judge = readings.read_command("judge", store)
    with pytest.raises(pairwise.ConflictError, match=r"Nothing was deleted.*\n.*people labelled"):
        pairwise.delete(list(roles), store=store)
    assert len(pairwise.batches(store=store)) == len(roles)

    assert pairwise.prune("0d", store=store).deleted == plan.deleted
    assert [reading(each.batch, store) for each in plan.kept] == before
    assert readings.read_command("judge", store) == judge


def test_work_under_way_is_kept_even_if_it_begins_during_the_question(files, store):
    queued, waiting, explained, resumed, cancelled = (freeze(files, store) for _ in range(5))
    now, owner = datetime.now(UTC), Owner("judge", "j")
    job = ProviderJob(id="j", owner=owner, state="running", requests=1, tokens=1, created=now)
    with store.lease(waiting) as lease:
        store.jobs.add(lease, job, [])
    for batch in explained, resumed:
        finish(store, batch)
    pairwise.cancel(cancelled, store=store)
    two = {"batch": explained, "candidate": "good", "opponent": "poor", "status": "running"}
    empty = {"traits": (), "tasks": 0, "counted": 0, "median_characters": None, "model": None}
    begun = Explanation(**two, **empty, created=now)
    with store.explanations.claim(begun):
        done = pairwise.prune(
            "0s", confirm=lambda _: not store.batches.enqueue(resumed), store=store
        )
    assert [each.batch for each in done.deleted] == [cancelled]
    assert {each.batch: each.reasons[0].kind for each in done.kept} == {
        queued: "running",
        waiting: "provider_jobs",
        explained: "explanation",
        resumed: "running",
    }
    assert "under way" in done.not_compacted
    assert sum(store.batches.counts().values()) == 4
    with pytest.raises(pairwise.NotFoundError), store.lease(cancelled):
        pass


def test_running_batch_keeps_the_verdicts_that_it_counts_on(files, store):
    judge = store.batches.result(stopped(files, store)).judge.name
    made = [call(str(n), judge=judge, packet=str(n)) for n in range(3)]
    source, wanted = paid_for(files, store, [*made, call(None, purpose="anchor")])
    finish(store, source, status="trusted")
    with store.lease(freeze(files, store)) as lease:
        assert pairwise.delete(source, forget=True, store=store).verdicts_kept == 3
        copies = store.calls.reuse(lease, wanted[:2])
    pairwise.prune("9d", store=store)
    assert sql(store.location, "SELECT count(*) FROM calls") == [(2,)]
    assert list(store.calls.of(lease.batch)) == copies != []


def test_driver_that_was_silent_learns_that_its_batch_is_gone(files, store, monkeypatch):
    monkeypatch.setattr("pairwise.store.batches.lease.LEASE_SECONDS", -1)
    with store.lease(freeze(files, store)) as lease:
        pairwise.delete(lease.batch, store=store)
        with pytest.raises(pairwise.StoppedError, match="was deleted"):
            store.calls.add(lease, [call()])
    assert holding(store.location) == set()


def test_next_prune_finishes_one_that_was_stopped(files, store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    finish(store, batch := freeze(files, store), random_outcomes(9, "abc"))
    monkeypatch.setattr(leftovers, "_CHUNK", 7)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(leftovers, "time", type("Clock", (), {"sleep": interrupt}))
        pairwise.delete(batch, store=store)
    assert (pairwise.batches(store=store), rows_of(store.location, batch)) == ([], [3, 30, 27])
    assert list(store.outputs.of(stopped(files, store)))
    pairwise.prune("0s", store=store)
    assert holding(store.location) == set()


def test_export_comes_back_beside_the_batch_that_reuses_it(memory_arena, store_location):
    arena, store = memory_arena, store_location
    arena.store, file = store, arena.folder / "first.jsonl"
    arena.field({"good": 8, "poor": 2})
    first, second = arena.run().batch, arena.run().batch
    before = [readings.read_export(batch, store)[1:] for batch in (first, second)]
    pairwise.export_batch(first, file, store=store)
    pairwise.delete(first, store=store)
    pairwise.import_batch(file, store=store)
    pairwise.prune("9d", store=store)
    assert [readings.read_export(batch, store)[1:] for batch in (first, second)] == before
    shown = pairwise.history(store=store)
    assert ([each.short_name for each in shown.batches], shown.deleted) == (
        ["arena#1", "arena#2"],
        (),
    )
    pairwise.prune("0s", store=store)
    assert holding(store) == set()


@pytest.mark.parametrize("text", ["90", "3m", "-1d", "d", "", "1e3d", "٣d", timedelta(days=-1), 90])
def test_age_without_a_clear_unit_is_refused(text, tmp_path):
    with pytest.raises(pairwise.InputError, match="is not an age"):
        pairwise.prune(text, store=tmp_path / "store.db")


def test_pruning_makes_no_store(tmp_path):
    assert pairwise.prune("9" * 30 + " Weeks", store=tmp_path / "store.db").deleted == ()
    assert list(tmp_path.iterdir()) == []


def test_command_asks_first_and_says_what_it_kept(files):
    def command(*arguments, typed=""):
        return CliRunner().invoke(app, [*arguments, "--store", str(files.store)], input=typed)

    with open_store(files.store, create=True) as store:
        old, _ = stopped(files, store), freeze(files, store)
    (log := files.folder / "logs" / f"{old}.log").parent.mkdir()
    log.touch()
    declined = command("prune", "--older-than", "0d", typed="n\n")
    assert (declined.exit_code, "Would delete 1 batch." in declined.stdout) == (1, True)
    assert "arena#2 it is queued" in " ".join(declined.stdout.split())
    assert "Add --yes" in str(command("delete", "arena#1").exception)
    assert json.loads(command("delete", "arena#1", "--dry-run", "--json").stdout)["dry_run"]
    assert (len(pairwise.batches(store=files.store)), log.exists()) == (2, True)
    assert "Deleted 1 batch." in command("delete", "arena#1", typed="y\n").stdout
    assert (len(pairwise.batches(store=files.store)), log.exists()) == (1, False)
    assert "deleted" in command("history").stdout
