"""Where a candidate is worse: regressions, gates on tags, losses and the table of tasks."""

import csv
import json

import openpyxl
import pytest
import sqlalchemy as sa

import pairwise
from tests.arena import write_jsonl
from tests.judge_server import verdict
from tests.report.batches import applied, cli, fails_on, verdicts

TAGS = ["billing"] * 15 + ["search"] * 40 + ["rare"] * 3


def tagged(arena, old=lambda n: {}, new=lambda n: {}):
    """v2 wins all but billing, where it ties one task and loses 14."""
    arena.field({}, tasks=len(TAGS))
    arena.add("v1", 5, old)
    arena.add("v2", lambda n: 5 if n == 0 else 2 if n < 15 else 8, new)
    tasks = ({"id": f"t{n}", "prompt": f"real task {n}", "tags": t} for n, t in enumerate(TAGS))
    write_jsonl(arena.folder / "tasks.jsonl", tasks)
    arena.settings["incumbent"] = "v1"
    return arena


@pytest.fixture
def arena(memory_arena):
    return tagged(memory_arena)


def test_regression_stands_wherever_the_answer_does(arena):
    result = arena.run()
    [found] = json.loads(cli(arena, "show", "--json").stdout)["regressions"]
    assert found == result.regressions[0].model_dump()
    assert (found["candidate"], found["tag"], found["losses"]) == ("v2", "billing", 14)
    card = pairwise.scorecard(store=arena.store)
    shown = cli(arena, "show").stdout
    for text in shown, pairwise.render(card), pairwise.render(card, "markdown"):
        assert "But v2 is worse than v1 on billing: it won 0, tied 1 and lost 14 tasks" in text
        assert "Too few tasks to tell on 1 of 3 tags (rare)" in text
    assert "--candidate v2 --opponent v1 --tag billing" in shown
    assert "v2 is worse than v1 on billing" in " ".join(cli(arena, "batches").stdout.split())
    assert "billing" in cli(arena, "history").stdout


def test_result_that_was_stored_without_regressions_gets_them(arena):
    result = arena.run()
    older = result.model_dump_json(exclude={"regressions", "tag_comparison"})
    engine = sa.create_engine(f"sqlite:///{arena.store}")
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE batches SET result = :older"), {"older": older})
    engine.dispose()
    assert pairwise.show("latest", store=arena.store).regressions == result.regressions != ()


def test_without_an_incumbent_the_headline_says_where_the_leader_loses(arena):
    del arena.settings["incumbent"]
    assert arena.run().regressions == ()
    assert "But v2 is worse than v1 on billing: it won 0, tied 1" in cli(arena, "show").stdout


def test_no_regression_fails_on_a_worse_tag_and_never_passes_a_small_one(arena):
    arena.run()
    gate = {"no_regression": "any_tag"}
    assert verdicts(
        arena,
        gate,
        gate | {"skip_tags": "billing"},
        gate | {"skip_tags": ["billing", "rare"]},
        gate | {"tag": "search"},
        gate | {"tag": "rare"},
    ) == ["fail", "inconclusive", "pass", "pass", "inconclusive"]


def test_no_regression_does_not_pass_for_lack_of_the_hard_tasks(arena):
    lines = (file := arena.folder / "outputs-1.jsonl").read_text().splitlines(keepends=True)
    file.write_text("".join(lines[:15] + lines[48:]))
    arena.settings["candidates"][1]["missing"] = "skip"
    arena.run()
    [found] = applied(arena, {"no_regression": "any_tag", "tag": "search"}).conditions
    assert (found.verdict, "pairs without a result" in found.detail) == ("inconclusive", True)


def test_every_kind_of_gate_looks_only_at_its_tag(memory_arena):
    def new(n):
        return fails_on(3)(n) | {"seconds": 9 if n < 15 else 1}

    arena = tagged(memory_arena, old=lambda n: fails_on()(n) | {"seconds": 2}, new=new)
    arena.run()
    gates = [{"win_rate_above": "40%"}, {"pass_rate": "not_lower"}, {"no_new_failures": "tests"}]
    gates.append({"median_seconds": "not_higher"})
    for tag, expected in ("billing", "fail"), ("search", "pass"):
        assert verdicts(arena, *(gate | {"tag": tag} for gate in gates)) == [expected] * 4


@pytest.mark.parametrize(
    ("settings", "nearest"),
    [
        ({"gates": [{"win_rate_above": 0.4, "tag": "biling"}]}, "billing"),
        ({"gates": [{"no_regression": "any_tag", "skip_tags": "Rare"}]}, "rare"),
        ({"reference": "V1"}, "v1"),
    ],
)
def test_unknown_tag_or_reference_is_refused_before_any_call(arena, settings, nearest):
    arena.settings |= settings
    with pytest.raises(pairwise.InputError, match=f'the nearest is "{nearest}"'):
        arena.run()
    assert not arena.server.requests


def test_every_ranking_of_a_batch_follows_its_reference(arena):
    arena.settings |= {"reference": "v1", "control": "length"}
    rankings = arena.run().rankings
    tables = [part.ranking for part in rankings.by_tag.values()]
    for table in rankings.overall.ranking, rankings.overall.raw, *tables:
        assert {each.candidate: each.rating for each in table}["v1"] == 1000


def test_losses_are_the_clearest_first_and_filtered(memory_arena):
    arena = tagged(memory_arena, old=fails_on(), new=fails_on(9, 20))
    arena.run()
    every = pairwise.losses(store=arena.store)
    assert (every.candidate, every.lost, every.pairs) == ("v2", 15, 58)
    assert [each.basis for each in every.losses[:3]] == ["verifier", "verifier", "judge"]
    found = pairwise.losses(tag="billing", opponent="v1", limit=2, offset=1, store=arena.store)
    assert (found.lost, found.pairs, len(found.losses)) == (14, 15, 2)
    loss = found.losses[0]
    printed = cli(arena, "losses", "--tag", "billing").stdout
    for text in loss.prompt, loss.own.text, loss.other.text, loss.opinions[0].reasons[0]:
        assert text in printed
    with pytest.raises(pairwise.InputError, match='the nearest is "billing"'):
        pairwise.losses(tag="Billing", store=arena.store)


def test_quarantined_batch_lists_no_losses_and_exports_no_tasks(arena):
    arena.server.reply = lambda seen: verdict("A")
    assert arena.run().status == "quarantined"
    with pytest.raises(pairwise.ConflictError, match="quarantined"):
        pairwise.losses(store=arena.store)
    exported = pairwise.export("latest", arena.folder / "out", tables="tasks", store=arena.store)
    assert (exported.files, exported.withheld) == ({}, ("tasks",))


def test_table_of_tasks_keeps_ids_and_text_as_they_are(memory_arena):
    arena, ids = memory_arena, ["007", "1e3", "=1+1", "#N/A"]
    texts = ["=cmd() quality 9", "\x1b[2J quality 1", "x" * 40_000 + " quality 9", "same"]
    write_jsonl(arena.folder / "tasks.jsonl", ({"id": i, "prompt": f"real task {i}"} for i in ids))
    arena.settings["candidates"] = []
    for name, own in ("v1", ["quality 5"] * 3 + ["same"]), ("=v2", texts):
        rows = ({"task_id": i, "output": text} for i, text in zip(ids, own, strict=True))
        write_jsonl(arena.folder / f"{name}.jsonl", rows)
        arena.settings["candidates"].append({"name": name, "outputs": f"{name}.jsonl"})
    arena.run()
    for format in "xlsx", "csv":
        pairwise.export("latest", arena.folder / "out", format=format, store=arena.store)

    header, *cells = openpyxl.load_workbook(arena.folder / "out/tasks.xlsx").active.rows
    rows = [{h.value: c.value for h, c in zip(header, row, strict=False)} for row in cells]
    assert [row["task_id"] for row in rows] == ids
    assert [row["outcome_=v2"] for row in rows] == ["win", "loss", "win", "tie"]
    assert {cell.data_type for row in cells for cell in row if isinstance(cell.value, str)} == {"s"}
    assert rows[0]["output_=v2"] == texts[0]
    assert "chose =v2" in rows[0]["reason_=v2"]
    assert rows[2]["output_=v2"].endswith("CSV has all of it]")
    with (arena.folder / "out/tasks.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["task_id"] for row in rows] == ["007", "1e3", "'=1+1", "#N/A"]
    assert (rows[2]["output_=v2"], rows[3]["reason_=v2"]) == (
        texts[2],
        "The outputs are identical.",
    )
