"""People confirm or refute a batch's result, and everything that shows it follows."""

import json

import pytest
from typer.testing import CliRunner

import pairwise
from pairwise.cli.app import app
from pairwise.records.judging.calls import PairId
from pairwise.review.labels.items import queue_pair
from tests.report.batches import applied, cli, fails_on, verdicts
from tests.review.people.conftest import confirm, label, settle
from tests.service import serving

CONFIRMED = {"people": "confirmed"}


def people(duel):
    return pairwise.show("latest", store=duel.opened).people


def audited(duel, sample):
    """The audit's random pairs, in the order of the queue."""
    batch = pairwise.audit("latest", sample=sample, store=duel.opened).batch
    return [each.item for each in duel.opened.queue.pairs(batch) if each.item.random]


def test_judge_with_13_percent_agreement_is_refuted_wherever_its_result_shows(duel):
    assert pairwise.gate(store=duel.opened).passed
    with serving(duel.store, at_once=0) as served:
        client = served.client("reader")
        batch = client.get("/api/v1/batches/latest").json()["batch"]
        assert "refute" not in client.get(f"/batches/{batch}").text
        for number, item in enumerate(audited(duel, 60)):
            judged = item.candidates[item.judge_winner == "B"]
            label(duel, item, judged if number < 8 else {"v1": "v2", "v2": "v1"}[judged])
        result, ranking, gate, listed = (
            client.get(f"/api/v1/batches{path}").json()
            for path in ("/latest", "/latest/ranking", "/latest/gate", "")
        )
        page = client.get(f"/batches/{batch}").text

    found = result["people"]
    assert (found["verdict"], found["labels"]) == ("refuted", 60)
    assert found["agreement"] == pytest.approx(8 / 60, abs=1e-6)
    assert [line["candidate"] for line in found["ranking"]] == ["v1", "v2"]
    assert ranking["overall"]["summary"] == listed["items"][0]["headline"] == found["summary"]
    assert "refute" in ranking["revised"]["summary"]
    assert gate["verdict"] == "fail"

    shown, card = cli(duel, "show", "--detail").output, pairwise.scorecard(store=duel.opened)
    assert shown.startswith("People refute the judge")
    for text in shown, page, pairwise.render(card), pairwise.render(card, "markdown"):
        assert "People refute the judge" in text
        assert "refuted by people" in text
        assert "v2 beats v1:" not in text
    assert pairwise.losses(store=duel.opened).notices == (found["summary"],)
    refused = cli(duel, "gate")
    assert (refused.exit_code, "People refute the judge" in refused.output) == (1, True)
    assert "People refute" in " ".join(pairwise.compare(batch, batch, store=duel.opened).warnings)


def test_refutation_fails_the_gates_that_rest_on_the_judge_and_no_others(memory_arena):
    arena = memory_arena
    arena.field({}, tasks=30)
    arena.add("v1", 5, fails_on())
    arena.add("v2", 8, fails_on())
    arena.settings["incumbent"] = "v1"
    arena.opened = arena.store
    arena.run()
    assert settle(arena, "v1").verdict == "refuted"
    gates = {"win_rate_above": "5%"}, {"human_labels": 1}, CONFIRMED, {"pass_rate": "not_lower"}
    assert verdicts(arena, *gates) == ["fail", "fail", "fail", "pass"]


def test_gate_on_people_waits_until_they_confirm(duel):
    assert people(duel) is None
    waiting = applied(duel, CONFIRMED)
    assert waiting.verdict == "inconclusive"
    assert "pairwise confirm" in waiting.conditions[0].detail
    found = settle(duel, "v2")
    assert (found.verdict, found.labels) == ("confirmed", 10)
    assert found == people(duel)
    assert applied(duel, CONFIRMED).passed
    assert verdicts(duel, CONFIRMED, {"win_rate_above": "75%"}) == ["inconclusive", "pass"]
    assert settle(duel, "v2", tournament=duel.file).claim == "v2 wins over 75% against v1"
    assert verdicts(duel, CONFIRMED, {"win_rate_above": "75%"}) == ["pass", "pass"]


def test_chosen_pairs_prove_nothing_until_their_turn_in_a_draw(duel):
    for task in range(20):
        item = queue_pair(duel.opened, "latest", PairId(f"t{task}", 0, "v1", "v2"))
        label(duel, duel.opened.queue.get(item).item, "v1")
    assert people(duel) is None
    revised = pairwise.revised_ranking("latest", store=duel.opened)
    assert "prove nothing about the rest" in " ".join(revised.notes)

    drawn = audited(duel, 80)
    assert len(drawn) == 80
    assert people(duel) is None or people(duel).labels < 8
    for item in drawn:
        if int(item.task_id[1:]) >= 20:
            label(duel, item, "v2")
    assert people(duel).labels == 80


def test_audit_from_before_the_batch_had_all_its_pairs_does_not_count(duel):
    for item in audited(duel, 20):
        label(duel, item, "v1")
    audit = pairwise.audit("latest", sample=0, store=duel.opened)
    assert people(duel).labels == 20
    duel.opened.queue.audits.add(audit.model_copy(update={"judged": 40}), [])
    assert people(duel) is None


def test_correction_made_with_the_judges_verdict_in_view_does_not_count(duel):
    label(duel, item := confirm(duel).items[0], "v1")
    before = people(duel)
    label(duel, item, "v2")
    assert people(duel) == before


def test_reviewers_get_their_own_pairs_and_keep_them_until_they_answer(duel):
    ada, bob = ([item.id for item in confirm(duel, who, pairs=3).items] for who in ("ada", "bob"))
    assert len({*ada, *bob}) == 6
    assert [item.id for item in confirm(duel, pairs=3).items] == ada
    assert "v2" not in confirm(duel).items[0].model_dump_json()
    assert pairwise.audit("latest", sample=0, store=duel.opened).routed == 0


def test_skipped_pair_is_reported_and_goes_to_the_next_reviewer(duel):
    hard = confirm(duel).items[0]
    label(duel, confirm(duel, skip=[hard.id]).items[0], "v2")
    assert people(duel).skipped == 1
    assert "Skipped: 1 random pair" in cli(duel, "show").output
    assert confirm(duel).items[0].id != hard.id
    assert confirm(duel, "bob").items[0].id == hard.id
    label(duel, hard, "v2", "bob")
    assert (people(duel).skipped, people(duel).labels) == (0, 2)


def test_every_tenth_pair_measures_agreement_among_people(duel):
    label(duel, confirm(duel, "bob").items[0], "v2", "bob")
    for number in range(10):
        label(duel, confirm(duel).items[0], "v2" if number % 2 else "v1")
    found = people(duel)
    assert (found.labels, found.labelled_twice, found.agreement_among_people) == (10, 1, 1)
    assert "people agree with each other on 100% of 1" in " ".join(cli(duel, "show").output.split())


def test_later_batch_with_the_same_outputs_asks_nobody_again(duel):
    first = settle(duel, "v2")
    duel.settings["candidates"].reverse()
    duel.run()
    again = confirm(duel)
    assert (again.items, again.people.verdict) == ((), "confirmed")
    assert again.people.labels == first.labels

    duel.field({"v1": 5, "v2": 7}, tasks=80)
    duel.run()
    assert confirm(duel).people.labels == 0


def test_audit_reuses_labels_too(duel):
    for item in audited(duel, 80)[:5]:
        label(duel, item, "v2")
    duel.run()
    assert pairwise.audit("latest", sample=80, store=duel.opened).waiting == 75


def test_batch_without_a_ranking_has_nothing_to_confirm(memory_arena):
    memory_arena.server.reply = lambda seen: "no idea"
    memory_arena.run()
    with pytest.raises(pairwise.ConflictError, match="no result to confirm"):
        pairwise.confirm(store=memory_arena.store)


def test_keyboard_shows_progress_and_no_name_and_can_be_left(duel):
    command = ["confirm", "--by", "ada", "--store", str(duel.store)]
    shown = CliRunner().invoke(app, command, input="a\ns\nt\nq\n").output
    pairs = shown[shown.index("Item ") : shown.index("You skipped 1 pair")]
    assert "2 labels so far. About" in pairs
    assert "v2" not in pairs
    assert "judge" not in pairs
    assert "Go on with" in shown
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).output)
    assert (found["people"]["labels"], found["people"]["skipped"]) == (2, 1)
    assert f"Item {found['items'][0]['id']}. 2 labels" in pairs


def test_http_draws_labels_and_takes_a_sheet(duel):
    with serving(duel.store, at_once=0) as served:
        client, address = served.client("reviewer"), "/api/v1/batches/latest/confirm"
        item = client.post(address).json()["items"][0]
        client.post(f"/api/v1/queue/{item['id']}/labels", json={"winner": "tie"})
        sheet = client.post(f"{address}/sheet", json={"pairs": 3})
        assert sheet.headers["content-type"].startswith("text/csv")
        filled = {"csv": sheet.text.replace('"","",', '"A","",')}
        answers = [client.post(f"{address}/answers", json=filled).json() for _ in range(2)]
        assert [(each["added"], each["people"]["labels"]) for each in answers] == [(3, 4), (0, 4)]
        wrong = client.post(f"{address}/answers", json={"csv": "pair,winner\nx,maybe\n"})
        assert wrong.status_code == 422
        assert "The sheet, line 2" in wrong.text
