import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

import pairwise
from pairwise.api.compare import compare
from pairwise.api.judge_decisions import approve, freeze
from pairwise.api.quarantines import quarantine, reject, rejudge, release
from pairwise.errors import ConflictError, InputError, NotFoundError
from pairwise.review.quarantine import decisions
from pairwise.store.store import open_store
from tests.commands import document, invoke, shown
from tests.judge_server import by_quality, verdict
from tests.review.drifts import contrary, drifting_after, wrong_on


@pytest.fixture
def either(arena, store_location):
    """An arena on each kind of store."""
    arena.store = store_location
    return arena


def order(ranking):
    return [standing.candidate for standing in ranking]


def fired(arena):
    return [c.check for j in quarantine("latest", store=arena.store).judges for c in j.checks]


def baselines(arena):
    with open_store(arena.store) as store:
        version = store.judges.uses("arena")[0].version
        return store.judges.draft("arena", version), store.judges.approved("arena")


def test_view_has_the_baselines_reasons_beside_todays_and_no_ranking_unless_asked(origin):
    view = quarantine("latest", store=origin.store)
    ((check,),) = (judge.checks for judge in view.judges)
    assert (check.check, check.stage, len(check.flips)) == ("floor", "closing", 40)
    reasons = {(flip.earlier_reasons, flip.reasons) for flip in check.flips}
    assert reasons == {(("It is better.",), ("Less is more.",))}
    text = shown(origin, "review", "show")
    for part in "chose A: It is better.", "Now it chose B: Less is more.", "on the server's side":
        assert part in text
    for printed in text, invoke(origin, "review", "show", "--json").stdout:
        assert "poor" not in printed
    before, _, after = shown(origin, "review", "show", "--provisional").partition("PROVISIONAL")
    assert "poor" not in before
    assert "poor" in after.partition("End of the provisional ranking.")[0]
    assert document(origin, "show")["ranking"] is None
    with pytest.raises(NotFoundError, match="is trusted, and was never quarantined"):
        quarantine(pairwise.batches(store=origin.store)[-1].batch, store=origin.store)


def test_release_of_a_finished_batch_ranks_at_once_and_shows_in_every_report(held):
    provisional = quarantine("latest", provisional=True, store=held.store).provisional
    assert invoke(held, "gate").exit_code == 3
    why = "Only the end drifted\x1b[2J"
    done = invoke(held, "review", "release", "latest", "--reason", why, "--by", "grace")
    result = pairwise.show("latest", store=held.store)
    assert (done.exit_code, result.status) == (0, "released")
    assert result.ranking == provisional.ranking.ranking
    assert [waiver.check for waiver in result.decisions[-1].waived] == ["floor"]

    reports = [done.stdout, shown(held, "show"), shown(held, "gate", "--junit", "gate.xml")]
    for name in "report.html", "report.md":
        invoke(held, "report", "-o", name)
    reports += ((held.folder / n).read_text() for n in ("gate.xml", "report.html", "report.md"))
    reports.append(" ".join(compare("latest", "latest", store=held.store).warnings))
    for report in reports:
        for part in "released by grace", "Only the end drifted", "it needs 90%":
            assert part in report
    assert not any("\x1b" in report for report in reports[:-1])
    assert re.search("is unchanged +no", done.stdout)
    assert "released" in shown(held, "batches")


def test_rejection_is_final_and_a_decision_needs_a_name_and_a_reason(held):
    for bad in {"reason": " "}, {"reason": "x" * 10_001}, {"reason": "No.", "who": "x" * 201}:
        for decide in release, reject, rejudge:
            with pytest.raises(InputError, match=r"reason|name"):
                decide("latest", store=held.store, **bad)
    result = reject("latest", reason="Not needed.", who="ada", store=held.store)
    assert (result.status, result.ranking) == ("rejected", None)
    assert result.reasons[0] == "Rejected by ada: Not needed."
    assert held.resume() == result
    assert [invoke(held, command).exit_code for command in ("show", "gate")] == [3, 3]
    with pytest.raises(ConflictError, match=r"ada rejected it on .* \(Not needed\.\)"):
        release("latest", reason="After all.", store=held.store)


def test_reviewers_who_decide_at_once_get_one_decision_and_clear_conflicts(held, monkeypatch):
    from pairwise.store.batches.quarantines import Quarantines

    rivals = [release, reject, rejudge, release]
    together, undecided, met = (
        threading.Barrier(len(rivals)),
        Quarantines.undecided,
        threading.local(),
    )

    def all_see_it_open(*arguments):
        view = undecided(*arguments)
        if not getattr(met, "the_others", False):
            met.the_others = True
            together.wait(30)
        return view

    monkeypatch.setattr(Quarantines, "undecided", all_see_it_open)
    with ThreadPoolExecutor(len(rivals)) as pool:
        tries = [
            pool.submit(decide, held.batch, reason="Mine.", who=f"rival {n}", store=held.store)
            for n, decide in enumerate(rivals)
        ]
    (winner,) = (n for n, each in enumerate(tries) if not each.exception())
    for error in filter(None, (each.exception() for each in tries)):
        assert isinstance(error, ConflictError)
        assert f"already decided: rival {winner} " in str(error)
    made = pairwise.show(held.batch, store=held.store).decisions
    assert [each.who for each in made if each.reason == "Mine."] == [f"rival {winner}"]
    assert len(pairwise.batches(store=held.store)) == 1 + (rivals[winner] is rejudge)


def test_release_waives_only_what_fired_and_a_stopped_batch_is_released_once_resumed(either):
    either.anchors[19]["critical"] = True
    either.server.reply = wrong_on(*range(6))
    assert (either.run().status, fired(either)) == ("quarantined", ["floor"])
    result = release("latest", reason="Those six are arguable.", store=either.store)
    assert (result.status, result.ranking) == ("incomplete", None)
    assert invoke(either, "gate").exit_code == 4

    either.server.reply = wrong_on(*range(6), 19)
    assert (either.resume().status, fired(either)) == ("quarantined", ["critical"])
    assert either.pair_calls == []
    with open_store(either.store) as store, pytest.raises(ConflictError, match="again since"):
        decisions.release(store, "latest", who="late", reason="Seen before.", number=1)

    result = document(either, "review", "release", "latest", "--reason", "That too.", "--resume")
    assert (result["status"], result["pairs"]["judged"]) == ("released", 30)
    assert [line["candidate"] for line in result["ranking"]] == ["good", "fair", "poor"]
    waived = [[waiver["check"] for waiver in each["waived"]] for each in result["decisions"]]
    assert waived == [["floor"], ["critical"]]
    assert "passed the checks that were not waived" in shown(either, "show", "--detail")
    assert baselines(either) == (None, None)


def test_waived_floor_does_not_cover_a_judge_that_gets_far_worse(arena):
    arena.server.reply = wrong_on(*range(3))
    arena.run()
    release("latest", reason="Nearly there.", store=arena.store)
    arena.server.reply = contrary
    assert (arena.resume().status, fired(arena)) == ("quarantined", ["floor"])


def test_release_moves_the_baseline_only_with_an_approval_and_feeds_no_cache(either):
    either.anchors = [either.anchor(number) for number in range(60)]
    either.run()
    before = baselines(either)
    either.field({"good": 9, "fair": 6, "poor": 3})
    either.server.reply = wrong_on(*range(5))
    either.run()
    release("latest", reason="Once.", store=either.store)
    assert (either.resume().status, baselines(either)) == ("released", before)
    assert either.dry_run().reused_calls == 0

    assert (either.run().status, fired(either)) == ("quarantined", ["fall"])
    done = invoke(either, "review", "release", "latest", "--reason", "For good.", "--approve")
    assert (done.exit_code, baselines(either)[1].approval.reason) == (0, "For good.")
    assert either.run().status == "trusted"


def test_judge_under_the_floor_can_be_released_but_not_approved(origin, held):
    done = invoke(held, "review", "release", "latest", "--reason", "Try.", "--approve")
    assert (done.exit_code, "is not approved" in done.stderr) == (3, True)
    assert pairwise.show("latest", store=held.store).status == "released"
    assert baselines(held) == (None, None)


def drifted_midway(arena):
    arena.field({"good": 8, "poor": 2}, tasks=200)
    arena.judge["concurrency"] = 4
    arena.server.reply = drifting_after(240)
    first = arena.run()
    arena.server.requests.clear()
    return first, quarantine("latest", store=arena.store).judges[0].onset


def test_rejudging_after_a_drift_midway_keeps_only_the_verdicts_before_it(either):
    first, onset = drifted_midway(either)
    assert 60 <= onset.sound_pairs <= 120 < onset.noticed_after < 200
    (either.folder / "outputs-0.jsonl").unlink()
    either.server.reply = by_quality
    result = document(either, "review", "rejudge", "latest", "--reason", "Rolled back.")
    assert (result["status"], result["parent"]["batch"]) == ("trusted", first.batch)
    assert [(line["wins"], line["ties"]) for line in result["ranking"]] == [(200, 0), (0, 0)]
    paid = [call for call in either.calls(result["batch"], "pair") if call.sent]
    assert len(paid) == 400 - onset.reusable_verdicts
    old = pairwise.show(first.batch, store=either.store)
    assert (old.status, old.decisions[-1].subject) == ("rejected", result["batch"])
    assert f"judges the outputs of {first.batch} again" in shown(either, "show")


def test_kept_verdicts_are_not_mixed_with_those_of_a_judge_that_is_now_another(arena):
    drifted_midway(arena)
    arena.server.reply = lambda seen: contrary(seen) if "real" in seen.task else by_quality(seen)
    rejudge("latest", reason="Mended, we think.", store=arena.store)
    assert (arena.resume().status, fired(arena)) == ("quarantined", ["sample"])
    rejudge("latest", reason="Then from the start.", fresh=True, store=arena.store)
    result = arena.resume()
    assert (order(result.ranking), result.pairs.reused) == (["poor", "good"], 0)


def test_changed_judge_shows_its_diff_and_a_freeze_allows_only_the_approved_version(arena):
    approve(arena.write(), reason="First.", store=arena.store)
    freeze(until=date(2999, 1, 1), reason="Launch.", tournament=arena.file, store=arena.store)
    arena.judge["rubric"] = "Prefer the shorter."
    assert arena.run().status == "quarantined"
    text = shown(arena, "review", "show")
    assert "+Prefer the shorter." in text
    assert "review release" not in text
    with pytest.raises(InputError, match="is frozen until 2999-01-01"):
        release("latest", reason="Please.", store=arena.store)
    with pytest.raises(InputError, match="would be quarantined too"):
        rejudge("latest", reason="Again.", store=arena.store)
    del arena.judge["rubric"]
    rejudge("latest", reason="Restored.", tournament=arena.write(), store=arena.store)
    assert order(arena.resume().ranking) == ["good", "fair", "poor"]


def test_result_warns_of_many_position_flips_and_of_a_judge_that_people_never_checked(arena):
    def text_with_flips_on(tasks):
        firsts = {f"real task {number}" for number in range(tasks)}
        arena.settings["name"] = f"flips-{tasks}"
        arena.server.reply = lambda s: verdict("A") if s.task in firsts else by_quality(s)
        return shown(arena, "run")

    assert "changed places" not in text_with_flips_on(2)
    for text in text_with_flips_on(3), shown(arena, "show", "--detail"):
        assert "Warning: In 30% of comparisons, the judge named the other winner" in text
        assert len(re.findall("agrees with people +not tested", text)) == 1
    assert text.count("First shown wins") == 1
