import json
import threading

import pytest

from pairwise import InputError, StoppedError
from pairwise.api.judge_decisions import approve
from tests.commands import document, invoke, shown
from tests.judge_server import better, by_quality, quality, verdict

APPROVE = "judge", "approve", "--reason", "Checked it.", "--by", "kim"


def fond_of_poor(seen):
    """Right on the anchors, but takes quality 2 for the best."""
    a, b = (10 if quality(text) == 2 else quality(text) for text in (seen.a, seen.b))
    return verdict(better(a, b))


def test_changed_version_is_measured_approved_and_marked_in_history(arena):
    first = arena.run()
    assert "draft" in shown(arena, "judge")
    assert "30 real pairs" in shown(arena, *APPROVE)

    arena.judge.update(rubric="Prefer the humble.", temperature=0)
    arena.server.reply = fond_of_poor
    assert "would be quarantined" in shown(arena, "judge")
    diff = shown(arena, "judge", "diff")
    assert "temperature: null -> 0.0" in diff
    assert "+Prefer the humble." in diff
    held = arena.run()
    assert held.status == "quarantined"
    assert all(row["after"] is None for row in document(arena, "compare", first.batch)["ratings"])
    with pytest.raises(InputError, match="no judged pair"):
        invoke(arena, "judge", "overlap", held.batch)

    asked = len(arena.server.requests)
    assert "100 calls" in shown(arena, "judge", "overlap", first.batch, "--dry-run")
    assert len(arena.server.requests) == asked
    assert "on 33.3% of 30 pairs" in shown(arena, "judge", "overlap", first.batch)
    assert len(arena.server.requests) == asked + 100

    assert f"in place of {first.judge.version}" in shown(arena, *APPROVE, held.batch)
    arena.add("newcomer", 6)
    last = arena.run()
    assert (last.status, last.judge.approved, last.pairs.reused) == ("trusted", True, 0)
    assert shown(arena, "compare", first.batch, last.batch).startswith("Confounded")
    states = [version["state"] for version in document(arena, "judge")[0]["versions"]]
    assert states == ["superseded", "approved"]

    assert "break in method" in shown(arena, "judge", "history")
    (change,) = document(arena, "judge", "history", "arena")[0]["breaks"]
    assert (change["batch"], change["changed"]) == (held.batch, ["temperature", "packet"])
    shifts = {each["candidate"]: each for each in change["overlap"]["shifts"]}
    assert (shifts["poor"]["rank_before"], shifts["poor"]["rank_after"]) == (3, 1)
    assert (shifts["poor"]["win_rate_shift"], shifts["good"]["win_rate_shift"]) == (1, -0.5)


def test_runner_with_only_the_baseline_file_is_held_to_it(arena):
    arena.settings["calibration"] = {"baseline": "ci/baseline.json"}
    arena.run()
    assert "holds real tasks and outputs" in shown(arena, *APPROVE)
    invoke(arena, "calibrate", "anchors.yaml")
    assert "31 March 2999" in shown(
        arena, "judge", "freeze", "--until", "31 Mar 2999", *APPROVE[2:]
    )

    arena.store = arena.folder / "runner.db"
    arena.server.reply = fond_of_poor
    drifted = arena.run()
    assert [alarm.check for alarm in drifted.judge.health.alarms] == ["sample"]
    assert (drifted.judge.approved, drifted.judge.calibration.verdict) == (True, "ship")

    arena.server.reply, arena.judge["rubric"] = by_quality, "Another."
    assert "frozen until 2999-03-31" in arena.run().reasons[0]
    with pytest.raises(InputError, match="frozen until"):
        invoke(arena, *APPROVE)
    invoke(arena, "judge", "unfreeze", *APPROVE[2:])
    arena.judge["name"] = "second"
    invoke(arena, *APPROVE, "second")
    file = json.loads((arena.folder / "ci/baseline.json").read_text())
    assert list(file["judges"]) == ["arena", "second"]
    assert file["credentials"]["arena"]["freeze"]["kind"] == "unfreeze"


def test_judge_below_the_floor_or_interrupted_is_not_approved(arena):
    arena.server.reply = lambda seen: verdict("A")
    refused = invoke(arena, *APPROVE, "--baseline", "baseline.json")
    assert refused.exit_code == 3
    assert "it needs 90%" in refused.stdout
    assert not (arena.folder / "baseline.json").exists()

    arena.server.reply, stop = by_quality, threading.Event()
    stop.set()
    with pytest.raises(StoppedError, match="not approved"):
        approve(arena.file, reason="Fine.", store=arena.store, stop=stop)
    assert document(arena, "judge")[0]["approval"] is None


def test_approval_fits_the_budget_and_counts_neither_examples_nor_later_anchors(arena):
    arena.judge["examples"] = [arena.anchors[0]]
    arena.run()
    arena.settings["budget"] = {"max_calls": 80}
    approval = document(arena, *APPROVE)
    assert approval["judges"][0]["health"]["anchors"]["calls"] == 38
    assert (approval["judges"][0]["pairs"], approval["spend"]["calls"]) == (5, 58)

    arena.anchors.append(arena.anchors[1] | {"id": "again", "task": "Anchor task 1"})
    assert "duplicate (anchor-1, again)" in shown(arena, "anchors")
    uses = [anchor["use"] for anchor in document(arena, "anchors")["anchors"]]
    assert uses == ["example", *["counted"] * 19, "new"]


def test_overlap_of_a_quarantined_batch_gives_agreement_and_no_ratings(arena):
    arena.server.reply = lambda seen: (
        verdict("A") if len(arena.pair_calls) >= 58 else by_quality(seen)
    )
    assert arena.run().status == "quarantined"
    arena.server.reply = by_quality
    overlap = document(arena, "judge", "overlap", "latest", "--pairs", 7)
    assert (overlap["pairs"], overlap["shifts"]) == (7, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("judge", "freeze", "--until", "3/4/2999", "--reason", "x"), "2999-03-04 or 2999-04-03"),
        (("judge", "freeze", "--until", "2020-01-01", "--reason", "x"), "is past"),
        (("judge", "freeze", "--until", "2999-01-01", "--reason", "x"), "no approved version"),
        (("judge", "approve", "--reason", " "), "reason is empty"),
        (("judge", "approve", "nobody", "--reason", "x"), "no file, batch or judge"),
        (("judge", "approve", "--reason", "x"), "line .*UNSET_KEY is not set"),
        (("judge", "diff"), "only the version"),
        (("judge", "history", "nobody"), "Name one of: arena"),
        (("anchors", "startr"), "starter"),
    ],
)
def test_mistake_is_refused_before_anything_is_called_or_stored(files, arguments, message):
    files.judge["api_key_env"] = "UNSET_KEY"
    with pytest.raises(InputError, match=message):
        invoke(files, *arguments)
    assert not files.server.requests
    assert not files.store.exists()


def test_store_before_the_subcommand_is_refused_and_not_ignored(files):
    assert invoke(files, "judge", "--store", "other.db", "history").exit_code == 2


def test_bundled_anchors_are_listed_without_a_judge(files):
    listed = document(files, "anchors", "starter")
    assert listed["judge"] is None
    assert {anchor["use"] for anchor in listed["anchors"]} == {None}


def test_one_cause_is_not_confounded_and_only_a_changed_panel_member_is_approved(arena):
    first = arena.run()
    arena.field({"good": 8, "fair": 9, "poor": 2})
    arena.run()
    contrast = document(arena, "compare", first.batch, "latest")
    assert (contrast["confounded"], contrast["changes"]["outputs"]) == (False, ["fair"])

    arena.settings["panel"] = [arena.judge | {"name": "second"}]
    invoke(arena, *APPROVE, "--judge", "second")
    arena.settings["panel"][0]["temperature"] = 0
    assert [judge["name"] for judge in document(arena, *APPROVE)["judges"]] == ["second"]
