"""Finding pairs, and reading their outputs."""

import itertools
import re
from html import unescape

import pytest

from pairwise.api import pairs, review
from pairwise.records.inputs.trajectories import Step
from pairwise.records.judging.calls import PairId
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.review.queue import Said, Shown
from pairwise.report.output_display import blind_exhibit
from pairwise.report.render.rich_text import differences, is_prose, markdown
from tests.arena import Arena, write_jsonl
from tests.judge_server import JudgeServer
from tests.service import serving

LONG = "start " + "filler " * 300 + "the very middle " + "filler " * 300


@pytest.fixture(scope="module")
def served(tmp_path_factory, calls_in_memory):
    """Three candidates on 20 tasks. `new` loses where the tag is `billing`, and fails t7's test."""

    def more(n):
        text = {3: '## Für die STRASSE "x"\n\n- **quality 8**', 5: f"quality 8 {LONG}"}.get(n)
        if n == 9:
            said = {"role": "assistant", "content": "- **Origin:** LAS"}
            return {
                "checks": {"resolved": True},
                "messages": [said, {"role": "user", "content": "Ok"}],
            }
        return {"checks": {"resolved": n != 7}, **({"output": text} if text else {})}

    with JudgeServer() as judge:
        arena = Arena(tmp_path_factory.mktemp("browser"), judge)
        arena.field({}, tasks=20)
        tasks = (
            {"id": f"t{n}", "prompt": f"real task {n}", "tags": ["other" if n % 2 else "billing"]}
            for n in range(20)
        )
        write_jsonl(arena.folder / "tasks.jsonl", tasks)
        for name in "old", "twin":
            arena.add(name, 5, lambda _: {"checks": {"resolved": True}})
        arena.add("new", lambda n: 8 if n % 2 else 2, more)
        arena.settings["calibration"] = {"planted": False}
        arena.settings |= {"incumbent": "old", "gates": [{"win_rate_above": "60%"}]}
        result = arena.run()
    assert result.status == "trusted", result.reasons
    batch = result.batch
    with serving(arena.store, at_once=0) as running:
        running.batch, running.path = batch, f"/batches/{batch}"
        running.reader = running.client("reader")
        yield running


def listed(served, **wanted):
    return served.reader.get(f"/api/v1{served.path}/pairs", params=wanted).json()


def link(reply, pattern):
    return unescape(re.search(f'{pattern} href="(.*?)"', reply.text)[1])


def test_every_mix_of_filters_finds_what_a_scan_of_the_outcomes_does(served):
    every, names = served.store.outcomes.of(served.batch), (None, "old", "new", "nobody")
    for name, rival, result, tag in itertools.product(
        names, names, (None, "won", "tied", "lost"), (None, "billing")
    ):
        expected = {
            each.pair
            for each in every
            for own, other, score in (
                (each.left, each.right, each.score),
                (each.right, each.left, 1 - each.score),
            )
            if name in (None, own) and rival in (None, other)
            if result in (None, "won" if score > 0.5 else "lost" if score < 0.5 else "tied")
            if tag is None or int(each.task[1:]) % 2 == 0
        }
        wanted = PairFilter(name, rival, result, tag=tag)
        found = pairs.list_pairs(served.batch, wanted, after=None, limit=99, store=served.store)
        assert {row.outcome.pair for row in found.rows} == expected, wanted
        assert found.total == len(expected)


@pytest.mark.parametrize(
    ("phrase", "total"),
    [("T13", 3), ("task 19", 3), ('für die straße "X"', 2), ("very  middle", 2), ("task_id", 0)],
)
def test_search_finds_ids_prompts_and_outputs_in_any_case(served, phrase, total):
    assert listed(served, search=phrase)["total"] == total


def test_rows_have_the_prompt_and_the_reason(served):
    (judged,) = listed(served, task="t1", candidate="new", opponent="old")["items"]
    (tested,) = listed(served, task="t7", candidate="new", opponent="old")["items"]
    assert (judged["prompt"], judged["tags"]) == ("real task 1", ["other"])
    assert judged["reason"].endswith("as A: It is better.")
    assert tested["reason"] == 'new fails the verifier "resolved".'


def test_label_filter_follows_labels_as_they_arrive(served):
    assert listed(served, label="labelled")["total"] == 0
    item = pairs.queue_for_review(served.batch, PairId("t1", 0, "old", "new"), store=served.store)
    review.label(item, winner="tie", who="vera", store=served.store)
    states = "labelled", "unlabelled", "agrees", "disagrees"
    assert [listed(served, label=state)["total"] for state in states] == [1, 59, 0, 1]


def test_next_and_previous_walk_the_filtered_list(served):
    page = served.reader.get(f"{served.path}/pairs?candidate=new&opponent=old&tag=billing")
    assert "<b>10 pairs</b>" in page.text
    page = served.reader.get(link(page, 'class="row"'))
    assert 'rel="prev"' not in page.text
    for number in range(2, 11):
        page = served.reader.get(link(page, 'rel="next"'))
        assert f"Pair {number} of 10" in page.text
        assert "old beats new" in page.text
    assert 'rel="next"' not in page.text
    assert "Pair 9 of 10" in served.reader.get(link(page, 'rel="prev"')).text
    second = served.reader.get(link(served.reader.get(f"{served.path}/pairs"), 'rel="next"'))
    assert "51 to 60" in second.text
    assert "1 to 50" in served.reader.get(link(second, 'rel="prev"')).text


def test_pair_that_a_verifier_decided_says_which(served):
    page = served.reader.get(f"{served.path}/pair?task=t7&left=old&right=new").text
    assert "old beats new by a verifier" in page
    assert 'new fails the verifier "resolved"' in page


def test_trajectorys_messages_are_formatted_and_have_their_raw_text(served):
    page = served.reader.get(f"{served.path}/pair?task=t9&left=old&right=new").text
    for part in "<strong>Origin:</strong> LAS", "- **Origin:** LAS", 'value="raw"':
        assert part in page


def test_cut_output_can_be_opened(served, monkeypatch):
    monkeypatch.setattr("pairwise.server.pages.pairs.OUTPUT_CHARS", 1000)
    page = served.reader.get(f"{served.path}/pair?task=t5&left=old&right=new")
    assert "the very middle" not in page.text
    assert "the very middle" in served.reader.get(link(page, "is left out. <a")).text


def test_trajectory_is_not_cut_while_the_whole_fits():
    step = Step(message=0, tool="search", arguments="{}", result="r" * 9000)
    output = Shown(text="", trajectory=(*[Said(role="user", text="Hello")] * 400, step))
    whole, cut = blind_exhibit(output, 60_000), blind_exhibit(output, 6000)
    assert (len(whole.trajectory), whole.trajectory[-1].result) == (401, step.result)
    assert "left out" in cut.trajectory[-1].result


@pytest.mark.parametrize(
    "hostile",
    [
        "<script>alert(1)</script> <img src=//a.test/x onerror=y>",
        "![x](http://a.test/x.png) [y](javascript:alert(1)) <http://a.test>",
        "[y]: http://a.test",
        "&lt;b&gt; &#x202e;",
    ],
)
def test_markdown_leaves_html_links_and_images_as_text(hostile):
    html = str(markdown(f"**Bold**\n\n{hostile}\n\n```python\n{hostile}\n```"))
    assert set(re.findall(r"<(\w+)", html)) <= {"p", "strong", "pre", "code", "span"}
    assert unescape(re.sub("<[^>]+>", "", html)).count(hostile) == 2


def test_bare_code_is_not_taken_for_markdown():
    assert markdown("# Adds up.\nclass Sum:\n    def __init__(self, *a, **k): ...") is None


def test_sentences_are_set_like_markdown_and_code_is_not():
    assert is_prose("Yes, it is open.  Check first.\n\nGood luck!")
    assert not any(map(is_prose, ["def f():\n    pass", '{"a": 1}', "x = 1;", "a    b\n1    2"]))


def test_candidate_keeps_its_side_and_the_winner_is_marked(served):
    for task, sides in ("t0", ["new", "old wins"]), ("t1", ["new wins", "old"]):
        page = served.reader.get(f"{served.path}/pair?task={task}&left=old&right=new").text
        found = re.findall(r'class="side">(\w+)( <span class="badge busy">wins)?', page)
        assert [name + " wins" * bool(wins) for name, wins in found] == sides


def test_differences_mark_only_what_differs_and_lose_nothing():
    texts = "The refund of $40 is sent today.", "The refund of $45 is not sent today."
    sides = differences(texts)
    assert tuple("".join(run.text for run in side) for side in sides) == texts
    assert [[r.text.strip() for r in side if r.differs] for side in sides] == [
        ["40"],
        ["45", "not"],
    ]
    assert differences(["Yes, it is.", "Nothing alike here at all"]) is None
