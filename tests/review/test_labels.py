import json
import re
from contextlib import chdir

import pytest
from typer.testing import CliRunner

import pairwise
from pairwise.api import review
from pairwise.cli.app import app
from pairwise.errors import ConflictError, NotFoundError
from pairwise.records.inputs.tasks import Output
from pairwise.records.judging.calls import PairId
from pairwise.records.review.queue import Sample, Scope
from pairwise.review.audit.audit import audit_batch
from pairwise.review.labels import labelling
from pairwise.review.labels.agreement import label_summary
from pairwise.review.labels.display import shown as show_output
from pairwise.review.labels.items import queue_pair, queue_samples
from pairwise.review.labels.revised_ranking import revised_ranking
from tests.arena import write_jsonl
from tests.commands import document, shown
from tests.report.batches import applied, verdicts
from tests.review.queues import NAMES, item_for, prefer, queued


@pytest.fixture
def everything(store):
    audit_batch(store, "latest", sample=200)
    return store


def latest(store):
    return store.batches.result(store.batches.find("latest"))


def typed(arena, keys, *arguments):
    arguments = ["review", "label", *arguments, "--by", "ada", "--store", str(arena.store)]
    with chdir(arena.folder):
        lines = "".join(f"{key}\n" for key in keys)
        return CliRunner().invoke(app, arguments, input=lines, catch_exceptions=False).stdout


def test_reviewer_gets_no_name_verdict_or_cause_before_answering(judged, everything):
    item = item_for(everything, "t4", "champion", "straggler")
    seen = json.dumps(document(judged, "review", "item", item.id, "--by", "ada"))
    seen += json.dumps(document(judged, "review", "queue")) + shown(
        judged, "review", "item", item.id
    )
    for hidden in *NAMES, item.secret, item.key, "Higher quality", "tests", "random":
        assert hidden not in seen
    with pytest.raises(ConflictError, match="Label it first"):
        labelling.reveal_item(everything, item.id, "ada")
    prefer(everything, item, "straggler")
    after = shown(judged, "review", "item", item.id, "--by", "ada")
    for told in "champion", "Higher quality", "preferred despite failed tests":
        assert told in after
    assert document(judged, "review", "item", item.id, "--by", "bo")["reveal"] is None


def test_sides_are_stable_for_a_reviewer_and_vary_by_reviewer_and_item(everything):
    def swaps(reviewer):
        return [
            labelling.blind_item(everything, item.id, reviewer).outputs[0]
            != everything.queue.case(item.id).outputs[0]
            for item in queued(everything)
        ]

    assert swaps("ada") == swaps("ada") != swaps("bo")
    assert 15 < sum(swaps("ada")) < 75


def test_labels_and_the_reveal_follow_each_reviewers_sides(everything):
    item = item_for(everything, "t9", "champion", "straggler")
    reveals = [prefer(everything, item, "champion", f"reviewer {n}") for n in range(30)]
    assert {reveal.judge_winner for reveal in reveals} == {"A", "B"}
    for reveal in reveals:
        side = "AB"[reveal.candidates.index("champion")]
        said = {g.winner for g in reveal.labels} | {reply.label for reply in reveal.replies}
        assert said == {reveal.judge_winner} == {side}
    stored = {label.winner for label in everything.queue.get(item.id).labels}
    assert stored == {"AB"[item.candidates.index("champion")]}


def test_correction_is_appended_and_agreement_keeps_the_blind_label(everything):
    item = item_for(everything, "t9", "champion", "straggler")
    prefer(everything, item, "straggler")
    assert revised_ranking(everything, latest(everything)).changed == 1
    assert len(prefer(everything, item, "champion").labels) == 2
    assert label_summary(everything, Scope()).random.agreement.rate == 0
    assert revised_ranking(everything, latest(everything)).changed == 0


def test_agreement_is_estimated_from_the_random_slice_alone(judged, store):
    audit_batch(store, "latest")
    for item in queued(store):
        names = item.candidates[:: 1 if item.random else -1]
        for reviewer in "ada", "bo":
            if item.judge_winner != "tie":
                prefer(store, item, names["AB".index(item.judge_winner)], reviewer)
            elif item.random:
                labelling.label_item(store, item.id, reviewer, winner="tie")
            else:
                prefer(store, item, names[0], reviewer)
    prefer(
        store,
        doubted := next(i for i in queued(store) if not i.random),
        doubted.candidates[0],
        "cy",
    )
    labelling.label_item(store, doubted.id, "di", winner="tie")
    summary = label_summary(store, Scope())
    rate = summary.random.agreement
    assert (rate.rate, rate.outcomes, rate.low < 0.8) == (1, 10, True)
    assert summary.doubtful.agreement.rate < 0.1
    among = summary.between_reviewers
    assert (among.shared, among.unanimous, among.split) == (20, 19, (doubted.id,))
    assert "100% of 10 random pairs (95% interval" in shown(judged, "review", "agreement")


def test_queue_is_paged_filtered_and_skipped_through(everything):
    ids, after = [], None
    while (page := labelling.list_queue(everything, Scope(), "ada", after=after, limit=40)).next:
        ids, after = [*ids, *(line.id for line in page.items)], page.next
    assert [*ids, *(line.id for line in page.items)] == [item.id for item in queued(everything)]
    labelling.label_item(everything, ids[0], "ada", winner="tie")
    assert labelling.next_item(everything, Scope(), "ada").id == ids[1]
    assert labelling.next_item(everything, Scope(), "ada", after=ids[1]).id == ids[2]
    assert labelling.next_item(everything, Scope(), "bo").id == ids[0]
    assert labelling.next_item(everything, Scope(), "bo", only="unlabelled").id == ids[1]
    counts = labelling.queue_counts(everything, Scope(), "bo")
    assert (counts.items, counts.labelled, counts.mine) == (90, 1, 0)


def test_requested_pair_is_queued_once_and_outside_the_random_slice(store):
    first = queue_pair(store, "latest", PairId("t9", 0, "champion", "straggler"))
    assert queue_pair(store, "latest", PairId("t9", 0, "straggler", "champion")) == first
    assert [(item.causes, item.random) for item in queued(store)] == [(("requested",), False)]
    with pytest.raises(NotFoundError, match="no outcome"):
        queue_pair(store, "latest", PairId("t9", 0, "champion", "nobody"))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "is a pair"),
        ({"winner": "C"}, "is a pair"),
        ({"winner": "A", "grades": {"sound": "pass"}}, "is a pair"),
        ({"winner": "A", "note": "x" * 10_001}, "Shorten"),
        ({"winner": "A", "who": "x" * 201}, "reviewer's name"),
    ],
)
def test_bad_answer_is_refused_and_stores_nothing(judged, store, answer, message):
    item = queue_pair(store, "latest", PairId("t9", 0, "champion", "straggler"))
    with pytest.raises(pairwise.InputError, match=message):
        review.label(item, store=judged.store, **answer)
    assert store.queue.get(item).labels == ()


def test_labels_revise_the_ranking_but_not_a_verifier_the_original_or_a_gate(judged, everything):
    before, gates = (
        latest(everything),
        [{"win_rate_above": 0.2, "candidates": "champion"}, {"human_labels": 8}],
    )
    assert revised_ranking(everything, before) is None
    win_rate, labels = applied(judged, *gates).conditions
    assert labels.verdict == "inconclusive"
    prefer(everything, item_for(everything, "t4", "champion", "runner-up"), "champion")
    revision = revised_ranking(everything, before)
    assert (revision.kept_by_verifier, revision.ranking.ranking) == (1, before.ranking)

    for task in range(18, 24):
        for reviewer in "ada", "bo":
            item = item_for(everything, f"t{task}", "champion", "runner-up")
            prefer(everything, item, "champion", reviewer)
    assert verdicts(judged, gates[1]) == ["inconclusive"]
    prefer(everything, item_for(everything, "t9", "champion", "runner-up"), "champion")
    revision = revised_ranking(everything, before)
    assert (revision.labelled, revision.changed, revision.order_changed) == (7, 6, True)
    leaders = before.ranking[0].candidate, revision.ranking.ranking[0].candidate
    assert leaders == ("runner-up", "champion")
    assert latest(everything) == before
    same, labels = applied(judged, *gates).conditions
    assert (same, labels.verdict) == (win_rate, "pass")
    assert "Revised with human labels" in shown(judged, "review", "agreement")

    everything.batches.outcomes = None  # From here on, it must be read back.
    assert revised_ranking(everything, before) == revision


def test_revised_ranking_of_an_adaptive_batch_names_no_winner(arena):
    arena.field({"champion": 8, "runner-up": 5, "straggler": 2}, tasks=40)
    arena.settings["schedule"] = "adaptive"
    assert arena.run().rankings.overall.leader.separated
    review.audit("latest", sample=2, store=arena.store)
    item = review.review_queue(store=arena.store).items[0].id
    review.label(item, winner="tie", store=arena.store)
    revision = review.revised_ranking("latest", store=arena.store)
    assert (revision.ranking.leader, revision.ranking.adaptive) == (None, None)
    assert any("names no winner" in note for note in revision.notes)


def test_batch_outputs_are_graded_blind_and_compared_with_the_judge(judged, store):
    assert audit_batch(store, "latest", sample=0, outputs=90).routed_outputs == 90
    item = item_for(store, "t9", "straggler")
    assert labelling.blind_item(store, item.id, "ada").criteria == {"sound": "It is sound."}
    with pytest.raises(pairwise.InputError, match="each of its criteria: sound"):
        labelling.label_item(store, item.id, "ada", grades={"other": "pass"})
    reveal = document(judged, "review", "label", "--item", item.id, "--grade", "sound=Pass")
    assert (reveal["judge_grades"], reveal["candidates"]) == ({"sound": "fail"}, ["straggler"])
    assert label_summary(store, Scope()).criteria["sound"].strict == 1


def test_loop_labels_skips_corrects_notes_and_keeps_an_anchor(judged, store):
    ids = [queue_pair(store, "latest", PairId(f"t{n}", 0, *NAMES[:2])) for n in (3, 8, 9)]
    text = typed(judged, ["a", "c", "n", "Too large.", "b", "k", "", "s", "t", "q"], "latest")
    print(text)
    assert [len(store.queue.get(item).labels) for item in ids] == [2, 0, 1]
    assert [kept.reason for kept in store.queue.promotions(Scope())] == ["Too large."]
    assert text.index("Which is better?") < text.index("The judge:")
    assert re.search(r"Diff: 1 file, \+60 -0(.|\n)*lines left out(.|\n)*\[v\] view all", text)
    assert "Still without your label: 1" in text
    assert not any(name in text for name in NAMES)
    with pytest.raises(pairwise.InputError, match='"x" is no answer'):
        typed(judged, ["x", "a"])


def test_escapes_and_markup_show_as_text(judged, store):
    hostile = "\x1b]0;title\x07[red]x[/red]\x1b[2J"
    queue_samples(
        store, hostile, [Sample(id="1", task=hostile, output=hostile)], {hostile: hostile}
    )
    [item] = queued(store)
    labelling.label_item(store, item.id, hostile, grades={hostile: "fail"}, note=hostile)
    texts = [
        typed(judged, ["p", "g", "q"], "--collection", hostile),
        shown(judged, "review", "queue"),
        shown(judged, "review", "item", item.id, "--by", "ada"),
        shown(judged, "review", "agreement", "--collection", hostile),
    ]
    for text in texts:
        assert "\x1b" not in text
        assert "\\x1b]0;" in text


def test_outputs_from_a_file_are_queued_once_in_a_store_without_batches(files):
    write_jsonl(path := files.folder / "log.jsonl", [{"prompt": "Hi", "response": "Hello"}] * 2)
    arguments = "review", "add", path, "--collection", "live", "--criterion", "kind=It is kind."
    assert [document(files, *arguments)["newly_queued"] for _ in range(2)] == [1, 0]
    with pytest.raises(NotFoundError, match="Name one of live"):
        review.review_queue(collection="lve", store=files.store)


def test_trajectory_looks_the_same_from_either_api():
    call = {"id": "call_1", "function": {"name": "find", "arguments": '{"id": 1}'}}
    openai = [
        {"role": "assistant", "tool_calls": [call], "name": "gpt"},
        {"role": "tool", "tool_call_id": "call_1", "content": "found"},
    ]
    use = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {"id": 1}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "found"}
    anthropic = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    one, other = (show_output(Output(task_id="t", messages=m)) for m in (openai, anthropic))
    assert (one, one.trajectory[0].result) == (other, "found")
