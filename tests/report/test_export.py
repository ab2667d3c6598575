import csv
import json
import shutil
import sys

import evalica.__main__
import polars as pl
import pytest

import pairwise
from pairwise.api import review
from pairwise.api.exporting import export
from pairwise.errors import InputError
from pairwise.records.review.queue import Scope
from pairwise.store.batches import outcomes
from pairwise.store.store import open_store
from tests.arena import Arena, write_jsonl
from tests.commands import invoke
from tests.judge_server import JudgeServer, better, quality, verdict
from tests.report.batches import grading

FORMULA = '=HYPERLINK("http://example.test"),"x"'
TASKS = 30
READ = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}


def uneven(seen):
    """Gives every score that two judges can, and fails on one pair."""
    if not seen.a:
        return grading(lambda text: "quality 2" not in text)(seen)
    winner, second = better(quality(seen.a), quality(seen.b)), seen.body["model"] == "second"
    if seen.task == "real task 9" and {seen.a[:8], seen.b[:8]} == {"answer 0", "answer 1"}:
        return "@SUM(1)\nno verdict"
    if seen.task == "real task 0" or (seen.task == "real task 1" and second):
        winner = "A"
    if seen.task == "real task 2" and second and winner == "B":
        winner = "tie"
    return verdict(winner, reason="+1, it is better", dimensions={"tone": winner})


@pytest.fixture(scope="module")
def batch(tmp_path_factory, shared_ray):
    with JudgeServer(uneven) as server:
        arena = Arena(tmp_path_factory.mktemp("export"), server)
        arena.field({}, tasks=TASKS)
        arena.add(FORMULA, lambda n: 100 if n % 3 else 4, lambda n: {"checks": {"tests": n != 5}})
        arena.add("日本語", lambda n: 10 ** (n % 4) + 4)
        arena.add("tie", lambda n: 2 if n % 5 else 700)
        tasks = ({"id": f"t{n}", "prompt": f"real task {n}", "tags": ["-x"]} for n in range(TASKS))
        write_jsonl(arena.folder / "tasks.jsonl", tasks)
        arena.judge.update(retries=0, dimensions={"tone": "Is it kind?"})
        arena.settings |= {
            "panel": [arena.judge | {"name": "second", "model": "second"}],
            "criteria": [{"name": "sound", "rubric": "It is sound."}],
            "control": "length",
        }
        arena.result = arena.run()
    assert (arena.result.status, arena.result.pairs.failed) == ("trusted", 1)
    return arena


def exported(batch, folder, format, table):
    result = export("latest", folder, format=format, tables=[table], store=batch.store)
    [(path, rows)] = result.files.items()
    frame = READ[format](path, **{"infer_schema_length": None} if format != "parquet" else {})
    assert frame.height == rows
    return frame


def figures(standings):
    return [(s.candidate, s.rating, s.low, s.high, s.wins) for s in standings]


@pytest.mark.parametrize("format", READ)
def test_outcomes_and_battles_rank_as_the_batch_did(batch, tmp_path, format):
    export("latest", tmp_path, format=format, store=batch.store)
    overall = batch.result.rankings.overall
    for table in "outcomes", "battles", "evalica":
        again = pairwise.rank(tmp_path / f"{table}.{format}", control="length")
        assert figures(again.ranking) == figures(overall.ranking)
        assert figures(again.raw) == figures(overall.raw) != figures(overall.ranking)


def test_evalica_finds_the_same_strengths(batch, tmp_path, monkeypatch):
    export("latest", tmp_path, store=batch.store)
    files = ["-i", str(tmp_path / "evalica.csv"), "-o", str(tmp_path / "scores.csv")]
    monkeypatch.setattr(sys, "argv", ["evalica", *files, "pairwise", "bradley-terry"])
    evalica.__main__.main()
    strength = pl.col("score").log10() * 400
    scores = pl.read_csv(tmp_path / "scores.csv").select(1000 + strength - strength.mean())
    ratings = [standing.rating for standing in batch.result.rankings.overall.raw]
    assert scores.to_series().to_list() == pytest.approx(ratings, abs=1)


def test_each_outcome_is_as_many_battles_with_its_score_as_their_mean(batch, tmp_path):
    scores = exported(batch, tmp_path, "parquet", "outcomes")["score"].drop_nulls()
    assert {0, 0.5, 1} < set(scores)
    assert any(score * 8 % 2 for score in scores)
    points = pl.col("winner").replace_strict({"model_a": 1.0, "model_b": 0.0, "tie": 0.5})
    battles = exported(batch, tmp_path, "parquet", "battles")
    merged = battles.group_by("outcome_id", maintain_order=True).agg(points.mean(), pl.len())
    assert (merged["winner"].to_list(), set(merged["len"])) == (scores.to_list(), {4})


def test_outcomes_are_whole_across_the_stores_pages(batch, tmp_path, monkeypatch):
    monkeypatch.setattr(outcomes, "_CHUNK", 7)
    frame = exported(batch, tmp_path, "jsonl", "outcomes")
    assert frame.n_unique(["task_id", "left", "right"]) == frame.height == 3 * TASKS


def test_rankings_have_every_part(batch, tmp_path):
    frame = exported(batch, tmp_path, "parquet", "rankings")
    parts = {("overall", None), ("raw", None), ("tag", "-x"), ("dimension", "tone")}
    assert set(frame["part", "name"].rows()) == parts | {("judge", "arena"), ("judge", "second")}
    table = batch.result.rankings.overall.table
    assert frame.filter(part="overall").select(table.columns).equals(table)


def test_verdicts_name_the_preferred_candidate_in_either_order_and_keep_failures(batch, tmp_path):
    frame = exported(batch, tmp_path, "jsonl", "verdicts")
    assert frame.height == batch.result.spend.calls
    pair = frame.filter(purpose="pair", task_id="t7", judge="arena", left=FORMULA, right="tie")
    assert set(pair["swapped", "verdict", "preferred"].rows()) == {
        (False, "A", FORMULA),
        (True, "B", FORMULA),
    }
    assert set(pair["judge_version"]) == {batch.result.judge.version}
    failed = frame.filter(pl.col("failure").is_not_null())
    assert set(failed["verdict", "raw"].rows()) == {(None, "@SUM(1)\nno verdict")}
    assert set(frame.filter(purpose="criterion")["verdict"]) == {"pass", "fail"}


def test_no_cell_of_a_csv_file_is_a_formula(batch, tmp_path):
    cells = set()
    for path in export("latest", tmp_path, store=batch.store).files:
        with path.open(newline="", encoding="utf-8") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {f"'{FORMULA}", "'-x", "'@SUM(1)\nno verdict", '["+1, it is better"]'} <= cells
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


@pytest.mark.parametrize("format", READ)
def test_labels_keep_corrections_and_say_which_was_blind(batch, tmp_path, format):
    store = shutil.copy(batch.store, tmp_path)
    review.audit("latest", sample=1, outputs=1, store=store)
    with open_store(store) as opened:
        items = {e.item.kind: e.item for e in opened.queue.page(Scope(), "", "all", None, 99)}
    pair, output = items["pair"], items["output"]
    first = review.label(pair.id, winner="A", who="ada", store=store).candidates[0]
    review.label(pair.id, winner="tie", who="ada", note="On reflection", store=store)
    review.label(output.id, grades={"sound": "fail"}, who="bo", store=store)

    export("latest", tmp_path, format=format, store=store)
    frame = READ[format](tmp_path / f"labels.{format}")
    side = "AB"[pair.candidates.index(first)]
    assert set(frame["reviewer", "criterion", "label", "blind", "current"].rows()) == {
        ("ada", None, side, True, False),
        ("ada", None, "tie", False, True),
        ("bo", "sound", "fail", True, True),
    }
    assert "revised" in READ[format](tmp_path / f"rankings.{format}")["part"]


def test_a_quarantined_batch_gives_its_evidence_and_no_ranking(arena):
    def drifts(seen):
        sides = (seen.b, seen.a) if len(arena.pair_calls) >= 60 else (seen.a, seen.b)
        return verdict(better(*map(quality, sides)))

    arena.server.reply = drifts
    result = arena.run()
    assert (result.status, result.pairs.judged > 0) == ("quarantined", True)
    done = invoke(arena, "export", "--json")
    assert (done.exit_code, json.loads(done.stdout)["withheld"]) == (
        3,
        ["rankings", "battles", "evalica", "tasks"],
    )
    folder = arena.folder / result.batch
    assert {path.stem for path in folder.iterdir()} == {"outcomes", "verdicts", "labels"}
    assert "is quarantined" in pairwise.rank(folder / "outcomes.csv").warnings[0].text
    assert invoke(arena, "export", "--to", "some", "--table", "verdicts").exit_code == 0


def test_nothing_is_overwritten_or_half_written(batch, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(InputError, match=r"labels\.csv exists already"):
        export("latest", tmp_path, store=batch.store)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with pytest.raises(InputError, match='no table "ranks"'):
        export("latest", tmp_path, tables=["ranks"], store=batch.store)
