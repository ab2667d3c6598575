import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from pairwise import InputError, StoppedError
from pairwise.api.calibrate import calibrate
from pairwise.records.base import digest
from pairwise.store.store import open_store
from pairwise.versions import standalone_run
from tests.arena import write_jsonl
from tests.commands import document, invoke, shown
from tests.judge_server import Response, by_quality, quality, verdict
from tests.shared_data import shared_data


def golden_pairs(arena, rows=30):
    pairs = [arena.anchor(100 + number) for number in range(rows)]
    write_jsonl(arena.folder / "golden.jsonl", pairs)
    arena.settings["calibration"] = {"golden": "golden.jsonl"}
    return pairs


def golden_outputs(arena):
    labels = [(9, "pass")] * 8 + [(6, "fail")] + [(1, "fail")] * 3
    rows = "".join(f"task {n},quality {q},{label}\n" for n, (q, label) in enumerate(labels))
    (arena.folder / "graded.csv").write_text("task,output,human\n" + rows)


def grading(seen):
    if seen.a:
        return by_quality(seen)
    grade = "pass" if quality(seen.user) > 5 else "fail"
    return json.dumps({"reasons": ["By its number."], "grade": grade, "confidence": 0.8})


def test_examples_and_unusable_replies_are_no_labels_and_versions_are_compared(arena):
    arena.judge["examples"] = golden_pairs(arena)[:2]
    arena.server.reply = lambda seen: "Hm." if seen.task.endswith("105") else by_quality(seen)
    first = document(arena, "calibrate", "tournament.yaml")
    assert (first["rows"], first["unjudged"], first["kappa"], first["verdict"]) == (
        27,
        1,
        1,
        "ship",
    )
    assert first["results"][0]["examples_left_out"] == 2

    arena.judge["rubric"] = "Be quick."
    hasty = verdict("A", reason="It came first.")
    arena.server.reply = lambda seen: hasty if seen.task.endswith("107") else by_quality(seen)
    text = shown(arena, "calibrate", "golden.jsonl")
    assert "anchor-107: human B, judge tie\n    It came first." in text
    assert "0 disagreements are gone since, 1 are new" in text


def test_each_criterion_has_its_own_verdict(arena):
    golden_pairs(arena, rows=4)
    golden_outputs(arena)
    arena.settings["criteria"] = [{"name": "needed", "per": "step", "golden": "graded.csv"}]
    arena.server.reply = grading
    assert shown(arena, "calibrate").startswith("Overall: recalibrate; 1 of 2 ship.")
    (arena.folder / "graded.csv").rename(arena.folder / "other.csv")
    alone = document(arena, "calibrate", "other.csv")
    assert (alone["lenient"], alone["strict"], alone["verdict"]) == (1, 0, "recalibrate")


class NextYear(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(365)


def test_interrupted_run_goes_on_without_paying_twice_on_any_later_day(arena, monkeypatch):
    golden_pairs(arena)
    arena.judge["concurrency"], stop = 1, threading.Event()

    def progress(now):
        if now.done >= 5:
            stop.set()

    with pytest.raises(StoppedError, match="same command again"):
        calibrate(arena.write(), store=arena.store, progress=progress, stop=stop)
    assert 0 < len(arena.server.requests) < 60
    monkeypatch.setattr(standalone_run, "datetime", NextYear)
    assert calibrate(arena.file, store=arena.store).verdict == "ship"
    assert len(arena.server.requests) == 60
    assert calibrate(arena.file, store=arena.store).spend.calls == 60  # That run has ended.


def test_stop_in_a_later_set_keeps_the_calls_of_the_earlier_ones(arena):
    golden_pairs(arena, rows=4)
    golden_outputs(arena)
    arena.settings["criteria"] = [{"name": "needed", "per": "step", "golden": "graded.csv"}]
    arena.server.reply = lambda seen: grading(seen) if seen.a else Response({}, 401)
    with pytest.raises(StoppedError):
        calibrate(arena.write(), store=arena.store)
    assert sum(bool(seen.a) for seen in arena.server.requests) == 8
    arena.server.reply = grading
    report = calibrate(arena.file, store=arena.store)
    assert (len(report.results), report.spend.calls) == (2, 12)


def test_calls_that_the_first_release_kept_under_the_day_are_not_bought_again(arena):
    golden_pairs(arena, rows=2)
    (run,) = calibrate(arena.write(), store=arena.store).results
    yesterday = str(datetime.now(UTC).date() - timedelta(1))
    key = digest("arena", run.version, yesterday, "golden", None, run.version, run.golden, 1)
    with open_store(arena.store) as store:
        store.judges.add_calls(key, list(store.judges.calls(run.sitting))[:3])
    assert calibrate(arena.file, store=arena.store).spend.calls == 1


def test_server_that_refuses_every_call_earns_no_verdict(arena):
    golden_pairs(arena, rows=2)
    arena.server.reply = lambda seen: Response({"error": {"message": "Bad field."}}, 400)
    with pytest.raises(StoppedError, match="Bad field"):
        invoke(arena, "calibrate")
    assert document(arena, "judge")[0]["versions"][0]["calibration"] is None


def test_mistakes_are_refused_before_any_call(files):
    with pytest.raises(InputError, match="names no golden set"):
        invoke(files, "calibrate")
    golden_outputs(files)
    with pytest.raises(InputError, match="Add one under `criteria`"):
        invoke(files, "calibrate", "graded.csv")
    golden_pairs(files)
    files.settings["budget"] = {"max_calls": 59}
    with pytest.raises(InputError, match="takes 60 calls"):
        invoke(files, "calibrate")
    assert not files.server.requests


def test_replayed_gpt4_agrees_with_llmbar_labels(arena):
    natural = shared_data("llmbar/Natural")
    recorded = {}
    for row in json.loads((natural / "evaluators/GPT-4/Vanilla/result.json").read_text()):
        task, one, two = (row[key].strip() for key in ("input", "output_1", "output_2"))
        orders = row["results"][0]
        recorded[task, one, two] = "AB"[orders["swap = False"]["winner"] == "2"]
        recorded[task, two, one] = "AB"[orders["swap = True"]["winner"] == "1"]
    arena.server.reply = lambda s: verdict(recorded[s.task.strip(), s.a.strip(), s.b.strip()])
    found = document(arena, "calibrate", natural / "dataset.json")
    assert (found["rows"], found["agreement"], found["verdict"]) == (100, 0.93, "ship")
    assert 0.85 < found["kappa"] < 0.9
