"""What becomes of notes, anchors and golden rows, through every interface."""

import re
from html import unescape
from itertools import count

import pytest
import yaml

import pairwise
from pairwise.checks.anchors import anchor_cases, anchor_key
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.records.judging.checks import AnchorAnswers, Answer, Baseline
from pairwise.records.review.queue import Sample, Scope
from pairwise.report.export_tables import Tables
from pairwise.review.labels import labelling
from pairwise.review.labels.items import queue_samples
from pairwise.review.labels.sides import is_swapped
from pairwise.review.promotion.history import in_order
from pairwise.review.promotion.promote import as_anchor, promoted_anchors
from tests.commands import document, shown
from tests.review.promotions import promote_item
from tests.review.queues import prefer, queued
from tests.review.test_labels import typed
from tests.review.test_promoting import pair, promotion
from tests.service import serving, submission

NOTE, MARK = "B covers every point", "(Sides swapped: their A is your B.)"


@pytest.fixture
def item(store):
    return pair(store, "t9")


def reviewer(item, *, swapped, stem="r"):
    return next(name for n in count() if is_swapped(item, name := f"{stem}{n}") == swapped)


def seen_by(store, item, who):
    return tuple(side.text for side in labelling.blind_item(store, item.id, who).outputs)


def sides(anchor):
    return anchor.candidate_a, anchor.candidate_b


def flat(text):
    return " ".join(text.split())


def words(reply):
    return flat(unescape(re.sub("<[^>]+>", " ", reply.text)))


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("source", ["note", "reason", "another's note", "edit"])
def test_anchor_has_the_sides_that_the_author_of_its_reason_saw(
    judged, store, item, source, swapped
):
    author, other = reviewer(item, swapped=swapped), reviewer(item, swapped=not swapped)
    labelling.label_item(store, item.id, author, winner="B", note=NOTE * ("note" in source))
    labelling.label_item(store, item.id, other, winner="A")
    who = author if source in ("note", "reason") else other
    promote_item(store, item.id, "anchor", who, reason=NOTE * (source == "reason"))
    if source == "edit":
        pairwise.edit_promotion(
            item.id, reason=NOTE, why="Clearer.", who=author, store=judged.store
        )
    [anchor] = promoted_anchors(store, "arena")
    assert (anchor.expected_winner, anchor.reason) == ("B", NOTE)
    assert sides(anchor) == seen_by(store, item, author)
    for name in "a.yaml", "a.csv", "a.jsonl":
        pairwise.promoted(to=judged.folder / name, store=judged.store)
        [read] = read_anchors(name, judged.folder)
        assert (sides(read), read.expected_winner, read.reason) == (sides(anchor), "B", NOTE)


def test_note_from_the_other_order_is_marked_wherever_it_is_shown(judged, store, item):
    author, other = reviewer(item, swapped=True), reviewer(item, swapped=False)
    labelling.label_item(store, item.id, author, winner="B", note=NOTE)
    reveal = labelling.label_item(store, item.id, other, winner="A", note="A is whole")
    assert [(g.winner, g.mirrored) for g in reveal.labels] == [("A", True), ("A", False)]
    [made] = promote_item(store, item.id, "anchor", other)
    assert made.reason == f"A is whole; {author}, who saw A and B the other way round: {NOTE}"
    assert f"A. {MARK} {NOTE}" in flat(shown(judged, "review", "item", item.id, "--by", other))
    text = flat(shown(judged, "review", "item", item.id, "--by", author))
    assert (f"Your note: {NOTE}" in text, f"Reason: {MARK} A is whole" in text) == (True, True)
    rows = Tables(store, store.batches.result(item.batch))._labels()
    assert [(row["label"], row["swapped"]) for row in rows] == [("A", True), ("A", False)]


@pytest.mark.parametrize(
    ("note", "reason", "by_author", "turned"),
    [
        (NOTE, NOTE, False, True),
        ("", NOTE, True, True),
        ("", NOTE, False, False),
        ("", None, True, False),
    ],
)
def test_promotion_stored_in_the_batchs_order_is_read_in_its_authors(
    judged, store, item, note, reason, by_author, turned
):
    author, plain = reviewer(item, swapped=True), store.queue.case(item.id).plain
    labelling.label_item(store, item.id, author, winner="B", note=note)
    old = promotion(
        plain,
        item=item.id,
        reviewers=[author],
        reason=reason or f"Labelled by {author}.",
        who=author if by_author else "lead",
    )
    store.queue.add_promotions([old])
    labelling.label_item(store, item.id, author, winner="B", note="A later note.")
    [anchor] = promoted_anchors(store, "arena")
    expected = (plain[::-1], "B") if turned else (plain, "A")
    assert (sides(anchor), anchor.expected_winner, anchor.reason) == (*expected, old.reason)
    pairwise.withdraw_promotion(item.id, why="Stale.", store=judged.store)
    assert (promoted_anchors(store, "arena"), store.queue.promotions(Scope())[0]) == ((), old)


def test_baseline_knows_an_anchor_whose_sides_were_exchanged():
    anchor, mirror = (as_anchor(in_order(promotion(), swapped)) for swapped in (False, True))
    answers = AnchorAnswers(id="1", straight=Answer(winner="A"), swapped=Answer(winner="tie"))
    baseline = Baseline(anchors={anchor_key(anchor): answers})
    assert [trial.earlier.winner for trial in anchor_cases([mirror], baseline)] == ["tie", "A"]


def test_edits_and_withdrawals_are_appended_and_travel_with_the_batch(judged, store, item):
    prefer(store, item, "champion")
    shown(judged, "review", "promote", item.id, "--by", "ada", "--to", "ours.yaml")
    name, listed = f"review-{item.id}", ("review", "promoted", "--to", "ours.yaml")
    shown(judged, "review", "edit", name, "--critical", "--why", "It matters.", "--by", "bo")
    assert [anchor.critical for anchor in promoted_anchors(store, "arena")] == [True]
    assert f'ours.yaml has it as "{name}" without `critical`' in flat(shown(judged, *listed))
    text = shown(judged, "review", "withdraw", name, "--why", "Wrong key.", "--by", "cy")
    assert "withdrawn by cy" in text
    assert "is withdrawn, but ours.yaml has it" in flat(shown(judged, *listed))
    [refusal] = pairwise.promote(batch="latest", store=judged.store).refused
    assert ("withdrawn by cy" in refusal, promoted_anchors(store, "arena")) == (True, ())

    history = document(judged, "review", "promoted", "--history")["promotions"]
    changes = [p["change"] and (p["change"]["who"], p["change"]["why"]) for p in history]
    assert changes == [None, ("bo", "It matters."), ("cy", "Wrong key.")]
    file, elsewhere = judged.folder / "batch.jsonl", judged.folder / "other.db"
    pairwise.export_batch("latest", file, store=judged.store)
    pairwise.import_batch(file, store=elsewhere)
    moved = pairwise.promoted(history=True, store=elsewhere)
    assert moved.model_dump(mode="json")["promotions"] == history
    promote_item(store, item.id, "anchor", "ada")
    assert len(promoted_anchors(store, "arena")) == 1


def test_change_that_is_unclear_or_too_late_is_refused_and_stores_nothing(judged, store, item):
    def refused(change, message, **more):
        before = store.queue.promotions(Scope())
        with pytest.raises(pairwise.InputError, match=message):
            change(item.id, **{"why": "So.", "store": judged.store} | more)
        assert store.queue.promotions(Scope()) == before

    prefer(store, item, "champion")
    refused(pairwise.withdraw_promotion, "is no anchor or golden row")
    [first], _ = (promote_item(store, item.id, target, "ada") for target in ("anchor", "golden"))
    refused(pairwise.withdraw_promotion, "both an anchor and a golden row")
    refused(pairwise.withdraw_promotion, "Say why", why=" ", target="anchor")
    refused(pairwise.edit_promotion, "changes nothing", critical=False, target="anchor")
    pairwise.withdraw_promotion(item.id, why="So.", target="anchor", store=judged.store)
    refused(pairwise.edit_promotion, "was withdrawn", critical=True, target="anchor")
    late = [first.model_copy(update={"revision": number}) for number in (3, 2)]
    assert (store.queue.add_promotions(late), len(store.queue.promotions(Scope()))) == (False, 3)


def test_one_golden_row_of_an_output_is_withdrawn_alone(judged, store):
    queue_samples(store, "live", [Sample(id="1", task="Hi", output="Hello")], {"x": "", "y": ""})
    [item] = queued(store)
    labelling.label_item(store, item.id, "ada", grades={"x": "pass", "y": "fail"})
    promote_item(store, item.id, "golden", "ada")
    pairwise.withdraw_promotion(item.id, criterion="x", why="Vague.", store=judged.store)
    kept = pairwise.promoted(target="golden", store=judged.store).promotions
    assert [row.criterion for row in kept] == ["y"]


def test_differing_label_suspends_an_anchor_and_both_are_told(judged, store, item):
    prefer(store, item, "champion")
    promote_item(store, item.id, "anchor", "ada", critical=True)
    [status] = prefer(store, item, "straggler", "bo").promotions
    assert re.match(r"The critical anchor .* by ada .* suspended: .* by bo", status.summary)
    for who, told in ("ada", True), ("bo", True), ("cy", False):
        assert (status.summary in flat(shown(judged, "review", "queue", "--by", who))) == told
    assert status.summary in flat(shown(judged, "review", "promoted"))
    assert status.summary in flat(typed(judged, []))
    prefer(store, item, "straggler")
    [made] = promote_item(store, item.id, "anchor", "bo")
    assert (made.critical, pairwise.promoted(store=judged.store).notices) == (True, ())


def test_second_promotion_keeps_its_reason_and_critical_and_says_it_was_one(judged, store, item):
    prefer(store, item, "champion")
    promote_item(store, item.id, "anchor", "ada")
    again = "review", "promote", item.id, "--by", "bo"
    text = flat(shown(judged, *again, "--reason", "Never lose this.", "--critical"))
    assert re.search("already made by ada .* now has your reason and is critical", text)
    assert re.search("already made by ada .* unchanged", flat(shown(judged, *again)))
    [anchor] = promoted_anchors(store, "arena")
    assert (anchor.reason, anchor.critical) == ("Never lose this.", True)


def test_correction_keeps_its_note_unless_it_is_replaced_or_cleared(judged, store, item):
    def note(**more):
        return pairwise.label(item.id, who="ada", store=judged.store, **more).labels[-1].note

    assert [note(winner="A", note="First."), note(winner="B")] == ["First.", "First."]
    assert [note(winner="B", note="Second."), note(winner="B", clear_note=True)] == ["Second.", ""]
    text = typed(
        judged, ["n", "Third.", "a", "c", "b", "k", "w", "Wrong key.", ""], "--item", item.id
    )
    assert (text.count("Your note: Third."), "before a correction: B. First." in text) == (2, True)
    assert ("The anchor is withdrawn" in text, promoted_anchors(store, "arena")) == (True, ())


def test_service_marks_sides_keeps_notes_and_edits_suspends_and_withdraws(judged, store):
    pairs = (pair(store, f"t{n}") for n in range(6, 30))
    item = next(each for each in pairs if is_swapped(each, "vera") != is_swapped(each, "otto"))
    page, api = f"/queue/{item.id}", f"/api/v1/queue/{item.id}"
    with serving(judged.store, judges=[judged.write()], at_once=0) as served:
        vera, otto = served.client("reviewer"), served.client("operator")
        vera.follow_redirects = otto.follow_redirects = True

        def next_batch():
            batch = otto.post("/api/v1/batches", json=submission()).json()["batch"]
            return len(store.batches.anchors(batch)) - 20, store.batches.setup(batch).warnings

        vera.post(f"{page}/labels", data={"winner": "A", "note": NOTE})
        assert f'value="{NOTE}"' in vera.get(page, params={"again": True}).text
        assert vera.post(f"{api}/labels", json={"winner": "B"}).json()["labels"][1]["note"] == NOTE
        vera.post(f"{page}/promotions", data={"to": "anchor"})
        [anchor] = yaml.safe_load(vera.get("/queue/anchors.yaml").text)["judgeAnchors"]
        assert (anchor["expectedWinner"], anchor["reason"]) == ("B", NOTE)
        assert otto.post(f"{api}/promotions/withdrawals", json={"why": "No."}).status_code == 409

        text = words(otto.post(f"{page}/labels", data={"winner": "B"}))
        assert (f"vera chose A. {MARK} {NOTE}" in text, "is suspended" in text) == (True, True)
        assert "a later label by otto" in words(vera.get("/queue"))
        [notice] = vera.get("/api/v1/queue").json()["notices"]
        promoted, warnings = next_batch()
        assert (promoted, notice in warnings) == (0, True)

        otto.post(f"{page}/labels", data={"winner": "A"})
        text = words(otto.post(f"{page}/promotions", data={"to": "anchor"}))
        assert "This was already an anchor" in text
        edit = {"why": "It matters.", "critical": True}
        assert otto.post(f"{api}/promotions/edits", json=edit).json()["promotions"][0]["critical"]
        assert (next_batch()[0], f'href="{page}"' in otto.get("/queue?only=waiting").text) == (
            1,
            True,
        )
        change = f"{page}/promotions/changes?target=anchor"
        assert 'value="Mine."' in vera.post(change, data={"reason": "Mine."}).text
        assert "Reason: Mine." in words(
            vera.post(change, data={"reason": "Mine.", "why": "Short."})
        )
        text = words(vera.post(change, data={"withdraw": True, "why": "Wrong key."}))
        assert ("withdrawn by vera: Wrong key." in text, next_batch()[0]) == (True, 0)
        assert len(vera.get("/api/v1/promotions?history=true").json()["promotions"]) == 4
        vera.post(f"{page}/promotions", data={"to": "golden"})
        assert otto.post(f"{api}/promotions/withdrawals", json={"why": "No."}).status_code == 200
        assert vera.get("/queue/golden.jsonl").text == ""
