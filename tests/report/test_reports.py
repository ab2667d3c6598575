import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pairwise.api.reports import render, scorecard
from pairwise.records.results.scorecards import Scorecard
from pairwise.report.outline import Outline, Paragraph
from pairwise.report.render.markdown import render_markdown
from tests.arena import Arena, write_jsonl
from tests.judge_server import JudgeServer, Response, better, quality, verdict
from tests.report.batches import calibrate, cli, duel, fails_on
from tests.required import lacking

MARKUP = (
    "</pre></td><script>document.title='ran'</script><img src=x.png>"
    " @someone #12 [a](http://127.0.0.1/) ![i](x.png) www.example.com | ``` \x1b[2J \u202e"
)
NAME = '"><i onclick=x>|@team'
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def hostile(tmp_path_factory, shared_ray):
    """A trusted batch with markup in every text that a user or a model writes."""

    def reply(seen):
        return verdict(better(quality(seen.a), quality(seen.b)), reason=f"Because {MARKUP}")

    def answers(quality_of, failing):
        return lambda n: {
            "output": f"quality {quality_of(n)} {MARKUP}\n```\n# out\n</details>",
            "diff": f"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+{MARKUP}\n",
            "checks": {f"tests {NAME}": n != failing},
            "seconds": 1,
        }

    with JudgeServer(reply) as server:
        arena = Arena(tmp_path_factory.mktemp("hostile"), server)
        arena.field({})
        tasks = ({"id": f"t{n}", "prompt": MARKUP + str(n), "tags": [NAME]} for n in range(10))
        write_jsonl(arena.folder / "tasks.jsonl", tasks)
        arena.add("main", 0, answers(lambda n: 5, 0))
        arena.add(NAME, 0, answers(lambda n: 9 if n % 2 else 1, 1))
        arena.settings |= {"incumbent": "main", "gates": [{"pass_rate": "not_lower"}]}
        assert arena.run().status == "trusted"
    return arena


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def inline_tokens(markdown):
    return [child for token in PARSER.parse(markdown) for child in token.children or ()]


def test_scorecard_has_the_answer_then_gates_and_verifiers_before_the_ranking(hostile):
    card = scorecard(store=hostile.store)
    html = render(card)
    assert re.findall("<h2>(.*?)</h2>", html) == [
        "Gates",
        "Verifiers",
        "Ranking",
        "Head to head",
        "Better and worse by tag",
        "Cost and latency",
        "Judge health",
        "Verifier conflicts",
        "Provenance",
        "Wins and losses",
    ]
    text = Page(html).text
    assert text.index(card.result.rankings.overall.summary) < text.index("Anchors")
    assert re.search(r"agrees with people\s*not tested: run", text)
    assert Scorecard.model_validate_json(card.model_dump_json()) == card


def test_examples_credit_each_win_and_each_reason_to_the_right_side(hostile):
    examples = scorecard(store=hostile.store).examples
    by_verifier = {e.kind: e.task for e in examples if e.basis == "verifier" and not e.opinions}
    assert by_verifier == {"win": "t0", "loss": "t1"}
    judged = [example for example in examples if example.basis == "judge"]
    assert len(judged) == 4
    for example in judged:
        won = example.kind == "win"
        assert (example.own.candidate, int(example.task[1]) % 2) == (NAME, won)
        assert [o.preferred for o in example.opinions] == [NAME if won else "main"] * 2
        assert {o.first for o in example.opinions} == {NAME, "main"}
    for conflict in (example for example in examples if example.kind == "conflict"):
        assert conflict.opinions[0].preferred == conflict.other.candidate
        assert conflict.other.findings[0].status == "fail"


def test_hostile_outputs_stay_text_in_chromium(hostile, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("no chromium on PATH")
    report = tmp_path / "report.html"
    assert cli(hostile, "report", "-o", report).exit_code == 0
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    browser = subprocess.run(
        [chromium, *flags, report.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    page = Page(browser.stdout)
    assert "<title>arena: scorecard</title>" in browser.stdout
    assert "<script>document.title='ran'</script>" in page.text
    assert {"svg", "table"} <= page.tags
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"onclick", "src", "style"}
    assert not {"\x1b", "\u202e"} & set(page.text)
    assert "default-src 'none'" in browser.stdout
    assert "Content Security Policy" not in browser.stderr  # It would block the page's own style.


def test_markdown_has_no_mentions_links_images_or_broken_tables(hostile):
    markdown = cli(hostile, "report", "--format", "markdown").stdout
    tokens = [token for token in inline_tokens(markdown) if token.type != "code_inline"]
    (command,) = (t.content for t in inline_tokens(markdown) if t.type == "code_inline")
    assert re.fullmatch(r"pairwise \w+ 'arena#1'", command)
    assert {token.type for token in tokens} <= {"text", "strong_open", "strong_close"}
    prose = " ".join(token.content for token in tokens)
    assert not re.search(r"@\w|#\d|://|www\.", prose)
    assert NAME in [token.content.replace("\u2060", "") for token in tokens]
    html = {token.content.strip() for token in PARSER.parse(markdown) if token.type == "html_block"}
    assert html == {"<details><summary>Task and outputs</summary>", "</details>"}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("\\`*_[]()<>|~&$#@:!-+=.1a; \n", min_size=1, max_size=12).filter(str.strip))
def test_any_text_reads_in_markdown_as_it_was_written(text):
    markdown = render_markdown(Outline(Paragraph("The answer."), [Paragraph(text)]))
    tokens = PARSER.parse(markdown.split("\n\n")[1])
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    read = "".join(child.content for child in tokens[1].children if child.type == "text")
    assert read.replace("\u2060", "") == " ".join(text.split())


@pytest.fixture(scope="module")
def hostile_card(hostile):
    return scorecard(store=hostile.store).model_copy(update={"examples": ()})


def test_markdown_of_a_huge_batch_fits_a_comment_and_keeps_its_failed_gate(hostile_card):
    gates, result = hostile_card.gates, hostile_card.result
    failed = gates.conditions[0].model_copy(update={"verdict": "fail", "subject": "regressed"})
    field = [
        result.candidates[0].model_copy(update={"name": f"{n}" + "@" * 195}) for n in range(1000)
    ]
    huge = {
        "gates": gates.model_copy(update={"conditions": (*gates.conditions * 999, failed)}),
        "result": result.model_copy(update={"candidates": field, "warnings": ("@x" * 999,) * 999}),
    }
    markdown = render(hostile_card.model_copy(update=huge), "markdown")
    assert len(markdown) < 65_000
    assert "| **fail** | regressed |" in markdown
    assert "Shortened" in markdown


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_batch_that_is_quarantined_at_the_close_says_why_and_leaks_no_ranking(arena, format):
    def drifting(seen):
        if arena.pair_calls and seen.task.startswith("anchor"):
            return verdict("A", reason="First is best.")
        return verdict(better(quality(seen.a), quality(seen.b)), reason="Real verdict.")

    arena.server.reply = drifting
    result = arena.run()
    assert (result.status, result.pairs.judged > 0) == ("quarantined", True)
    card = scorecard(store=arena.store)
    text = render(card, format)
    assert all(words in text for words in ("is quarantined", "anchor-1", "First is best."))
    assert not re.search("Ranking|rating<|beats|answer 0|Head to head", text)
    assert card.examples == ()


def test_incomplete_batch_says_how_to_go_on(arena):
    arena.server.reply = lambda seen: Response({"error": {"message": "Bad key."}}, 401)
    arena.run()
    assert "pairwise resume 'arena#1'" in Page(render(scorecard(store=arena.store))).text


def test_report_goes_where_it_is_told_and_shows_a_calibration(arena, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    duel(arena, fails_on(), fails_on())
    result = arena.run()
    calibrate(arena, result.judge.version)
    assert cli(arena, "report").exit_code == 0
    html = (tmp_path / f"{result.batch}.html").read_text()
    assert "kappa 1.00 on 40 rows" in html
    assert "it passed on 40 labelled examples" in html
    as_json = cli(arena, "report", "-o", "out/card.md", "--json")
    assert json.loads(as_json.stdout)["result"]["batch"] == result.batch
    assert (tmp_path / "out/card.md").read_text().startswith("## Scorecard: arena")
    assert "Cannot write" in str(cli(arena, "report", "-o", "out").exception)
