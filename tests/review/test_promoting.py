from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairwise
from pairwise.api import review
from pairwise.errors import ConflictError
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.labels import read_golden_outputs, read_golden_pairs
from pairwise.records.judging.calls import PairId
from pairwise.records.review.promotions import Promotion
from pairwise.records.review.queue import Sample
from pairwise.review.labels import labelling
from pairwise.review.labels.items import queue_pair, queue_samples
from pairwise.review.promotion.append_to_file import append_promotions
from pairwise.review.promotion.file_text import anchors_file, golden_file
from pairwise.review.promotion.promote import active_promotions, promoted_anchors
from tests.commands import document, shown
from tests.review.promotions import promote_item
from tests.review.queues import prefer, queued


def pair(store, task):
    return store.queue.get(
        queue_pair(store, "latest", PairId(task, 0, "champion", "straggler"))
    ).item


def promotion(outputs=("yes\nreally\n", "no"), **more):
    fields = {"id": "review-1", "item": "1", "target": "anchor", "task": "Well?", "label": "A"}
    people = {"reviewers": ["ada"], "who": "ada", "reason": "So.", "at": datetime.now(UTC)}
    return Promotion(outputs=outputs, **fields | people | more)


def test_promoted_anchor_is_asked_in_the_next_batch(judged, store):
    prefer(store, item := pair(store, "t3"), "straggler", note="A rewrite for a two-line fix.")
    judged.settings["anchors"] = ["anchors.yaml", "ours.yaml"]
    assert "Added 1 anchor" in shown(judged, "review", "promote", item.id, "--to", "ours.yaml")
    assert "It had 1 already" in shown(judged, "review", "promoted", "--to", "ours.yaml")
    [anchor] = read_anchors("ours.yaml", judged.folder)
    assert (anchor,) == promoted_anchors(store, "arena")
    assert anchor.reason == "A rewrite for a two-line fix."
    assert "+line 59" in anchor.candidate_a + anchor.candidate_b
    missed = judged.run().judge.health.missed
    assert {evidence.subject for evidence in missed} == {anchor.id}


def test_calibrate_accepts_promoted_pairs_and_outputs(judged, store):
    for task, name in ("t7", "champion"), ("t8", "champion"), ("t9", "straggler"):
        prefer(store, pair(store, task), name)
    samples = [Sample(id=f"log-{n}", task="Hi", output=f"quality {n}") for n in (2, 8)]
    queue_samples(store, "live", samples, {"sound": "", "brief": ""})
    for item in queued(store)[3:]:
        labelling.label_item(store, item.id, "ada", grades={"sound": "fail", "brief": "pass"})
    golden = "review", "promote", "--as", "golden"
    shown(judged, *golden, "--batch", "latest", "--to", "pairs.csv")
    with pytest.raises(pairwise.InputError, match="Choose with --criterion"):
        shown(judged, *golden, "--collection", "live", "--to", "sound.jsonl")
    shown(judged, *golden, "--collection", "live", "--criterion", "sound", "--to", "sound.jsonl")
    rows = read_golden_outputs(judged.folder / "sound.jsonl")
    assert [row.id for row in rows] == ["log-2", "log-8"]
    judged.settings["calibration"] = {"golden": "pairs.csv"}
    judged.settings["criteria"][0]["golden"] = "sound.jsonl"
    results = document(judged, "calibrate", "tournament.yaml")["results"]
    figures = [(each["agreement"]["rows"], each["agreement"]["agreement"]) for each in results]
    assert figures == [(3, 2 / 3), (2, 0.5)]


def test_promotion_needs_a_label_that_no_reviewer_or_verifier_contradicts(judged, store):
    split, failing = pair(store, "t9"), pair(store, "t4")
    with pytest.raises(ConflictError, match="has no label"):
        promote_item(store, split.id, "anchor", "ada")
    prefer(store, split, "champion")
    prefer(store, split, "straggler", "bo")
    prefer(store, failing, "champion")
    for item, cause in (split, "reviewers disagree"), (failing, 'verifier "tests" contradicts'):
        with pytest.raises(ConflictError, match=cause):
            review.promote([item.id], to=judged.folder / "new.yaml", store=judged.store)
    assert not (judged.folder / "new.yaml").exists()
    prefer(store, failing, "straggler")
    made = review.promote(batch="latest", store=judged.store)
    assert ([p.item for p in made.promotions], len(made.refused)) == ([failing.id], 1)


def test_later_disagreement_withdraws_a_promotion(store):
    prefer(store, item := pair(store, "t9"), "champion")
    promote_item(store, item.id, "anchor", "ada")
    assert prefer(store, item, "champion", "bo").promoted == ("anchor",)
    assert prefer(store, item, "straggler", "cy").promoted == ()
    assert promoted_anchors(store, "arena") == ()


def test_downloads_are_files_that_the_readers_accept(store, tmp_path):
    prefer(store, item := pair(store, "t3"), "champion")
    for target in "anchor", "golden":
        promote_item(store, item.id, target, "ada", critical=True)
    kept = active_promotions(store)
    (tmp_path / "a.yaml").write_text(anchors_file(kept))
    (tmp_path / "g.jsonl").write_text(golden_file(kept))
    [anchor], [row] = read_anchors("a.yaml", tmp_path), read_golden_pairs(tmp_path / "g.jsonl")
    assert (row.pair, row.critical, anchor.critical) == (anchor.pair, True, True)
    assert list(row.human.values()) == [anchor.expected_winner]


ENTRY = "- id: old  # Keep.\n  task: t\n  candidateA: a\n  candidateB: b\n  expectedWinner: A\n"
INDENTED = "".join(f"    {line}\n" for line in ENTRY.splitlines())
ROW = '{"id": "old", "prompt": "t", "a": "a", "b": "b", "winner": "A"}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", f"# Ours.\njudgeAnchors:\n{ENTRY}# The end."),
        ("a.yaml", f"judgeAnchors:  # Ours.\n{INDENTED}\n\n"),
        ("a.yml", f"\ufeff---\n{ENTRY}".replace("\n", "\r\n")),
        ("a.yaml", "# Ours.\njudgeAnchors:\n"),
        ("a.yaml", "# Nothing yet."),
        ("a.jsonl", ROW),
        ("a.csv", "\ufeffID;Prompt;Output A;Output B;Winner\r\nold;t;a;b;A\r\n"),
        ("a.csv", ""),
    ],
)
def test_file_keeps_every_byte_and_gains_the_anchor_once(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text.encode())
    assert [append_promotions(path, [promotion()]) for _ in range(2)] == [1, 0]
    assert path.read_bytes().startswith(text.encode())
    *old, new = read_anchors(name, tmp_path)
    assert (len(old), new.candidate_a.split()) == ("old" in text, ["yes", "really"])
    assert list(tmp_path.iterdir()) == [path]


def test_empty_list_makes_way_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real.yaml").write_text("judgeAnchors: []  # Ours.\n")
    (link := tmp_path / "link.yaml").symlink_to("real.yaml")
    append_promotions(link, [promotion()])
    assert link.is_symlink()
    assert link.read_text().startswith("judgeAnchors:  # Ours.\n  - id: review-1\n")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", f"judgeAnchors: [{ROW}]".replace("prompt", "task"), "a.yaml"),
        ("a.yaml", f"{ENTRY}...\n", "cannot be added to"),
        ("a.yaml", "name: a tournament\n", "name"),
        ("a.csv", 'task,a,b,winner\nWell?,no,"yes\nreally",A\n', "contradicts"),
        ("a.xlsx", "", "ends in .yaml"),
    ],
)
def test_file_that_cannot_take_it_is_left_alone(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(pairwise.InputError, match=message):
        append_promotions(path, [promotion()])
    assert (path.read_text(), list(tmp_path.iterdir())) == (text, [path])


def test_formula_stays_text_in_a_csv_file(tmp_path):
    append_promotions(tmp_path / "a.csv", [promotion(["=1+1", "-2"])])
    assert ", =1+1, -2," in (tmp_path / "a.csv").read_text()


PIECES = [*"\n\n\r\t #:-\"'\\é\x1b\x85\u2028\ufeff😀", "no", "007", "---", "null", "1e3", "\0"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS, st.sampled_from(["a.yaml", "a.jsonl"]))
def test_any_text_comes_back_exactly(tmp_path_factory, first, second, name):
    folder = tmp_path_factory.mktemp("texts")
    for number, text in enumerate([first, second]):
        made = promotion([text, "other"], id=f"review-{number}", task=f"t{number}", reason=text)
        append_promotions(folder / name, [made])
    assert [anchor.candidate_a for anchor in read_anchors(name, folder)] == [first, second]
