"""Every page, on a store with markup in each text that a user or a model writes."""

import json
import re
import sqlite3
import threading
from contextlib import closing
from html import unescape
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import pytest

from pairwise.api import review
from pairwise.api.reports import render, scorecard
from pairwise.report.scorecard import scorecard_of
from pairwise.server.pages.scorecard_layout import laid_out
from pairwise.service import shared_results
from tests.arena import Arena, write_jsonl
from tests.judge_server import JudgeServer, Response, better, quality, verdict
from tests.report.batches import calibrate
from tests.service import serving, submission, wait_for

MARKUP = "</pre></textarea><script>alert(1)</script><img src=x> \x1b[2J \u202e"
NAME = '"><i onclick=x>/..?&#'
CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": MARKUP}}


def answers(n):
    return {
        "diff": f"--- a/{NAME}\n+++ b/{NAME}\n@@ -1 +1 @@\n-old\n+{MARKUP}\n",
        "messages": [
            {"role": "user", "content": MARKUP},
            {"role": "assistant", "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "content": MARKUP},
        ],
    }


@pytest.fixture(scope="module")
def played(tmp_path_factory, calls_in_memory):
    """A trusted batch, a quarantined one, and an incomplete one by another version."""

    def sound(seen):
        return verdict(better(quality(seen.a), quality(seen.b)), reason=f"Because {MARKUP}")

    def drifting(seen):
        if seen.task.startswith("real"):
            pairs.add((seen.a, seen.b))
        drifted = len(pairs) == 120 and seen.task.startswith("anchor")
        return verdict("A", reason=MARKUP) if drifted else sound(seen)

    with JudgeServer(sound) as judge:
        arena, pairs = Arena(tmp_path_factory.mktemp("pages"), judge), set()
        arena.field({}, tasks=20)
        tasks = ({"id": f"t{n}", "prompt": f"real task {n} {MARKUP}"} for n in range(20))
        write_jsonl(arena.folder / "tasks.jsonl", tasks)
        for name, level in {NAME: 8, "fair": 5, "poor": 2}.items():
            arena.add(name, level, answers)
        arena.anchors = [arena.anchor(n, reason=MARKUP) for n in range(20)]
        arena.settings |= {"incumbent": "fair", "gates": [{"calibrated_within_days": 30}]}
        trusted = arena.run()
        judge.reply = drifting
        held = arena.run(fresh=True)
        judge.reply = lambda seen: Response({"error": {"message": MARKUP}}, 401)
        arena.judge["temperature"] = 0.5
        stopped = arena.run()
        del arena.judge["temperature"]
        arena.write()
    statuses = [each.status for each in (trusted, held, stopped)]
    assert statuses == ["trusted", "quarantined", "incomplete"]
    review.audit(trusted.batch, sample=4, outputs=1, store=arena.store)
    paths = {"trusted": trusted, "held": held, "stopped": stopped}
    paths = {name: f"/batches/{result.batch}" for name, result in paths.items()}
    return SimpleNamespace(arena=arena, version=trusted.judge.version, **paths)


@pytest.fixture
def served(played, files):
    """The service on a copy of that store. It starts no driver."""
    with (
        closing(sqlite3.connect(played.arena.store)) as original,
        closing(sqlite3.connect(files.store)) as copy,
    ):
        original.backup(copy)
    with serving(files.store, judges=[played.arena.file], at_once=0) as running:
        yield running


def visitor(served, role):
    client = served.client(role)
    client.follow_redirects = True
    return client


def words(reply):
    return " ".join(unescape(re.sub("<[^>]+>", " ", reply.text)).split())


def whole(client, path):
    return wait_for(lambda: "worked out" not in (text := words(client.get(path))) and text)


def next_item(client):
    return client.get("/queue/next").url.path


def crawl(client):
    """Follows every link, but only two with each path and the same parameters."""
    found, due, shapes = {}, ["/"], []
    while due:
        reply = client.get(path := due.pop())
        found[path] = reply
        for link in re.findall(r'(?:href|src)="([^"#]+)', reply.text):
            link = urljoin(path, unescape(link))
            shape = re.sub("=[^&]*", "", link)
            if link not in (*found, *due) and shapes.count(shape) < 2:
                shapes.append(shape)
                due.append(link)
    return found


@pytest.mark.parametrize("role", ["reader", "operator"])
def test_every_link_works_and_markup_stays_text(served, played, role):
    reviewer = visitor(served, "operator")
    item = next_item(reviewer)
    reviewer.post(f"{item}/labels", data={"winner": "tie", "note": MARKUP})
    reviewer.post(f"{item}/promotions", data={"to": "golden"})
    found = crawl(visitor(served, role))
    assert {path: r.status_code for path, r in found.items() if r.status_code != 200} == {}
    assert not [path for path in found if urlsplit(path).netloc]
    pages = {path: r.text for path, r in found.items() if "html" in r.headers["content-type"]}
    for path, html in pages.items():
        assert not re.search("<script>|<img src=x|<i onclick|\x1b|\u202e", html), path
        assert ('method="post" action="/batches' in html) <= (role == "operator"), path
    quoting = {urlsplit(path).path for path, html in pages.items() if "&lt;script&gt;" in html}
    assert quoting >= {f"{played.trusted}/pair", f"{played.held}/quarantine", "/queue"}
    assert (item in quoting) == (role == "operator")


def test_every_page_fits_a_phone_and_passes_axe(served, page, axe):
    found = crawl(visitor(served, "operator"))
    kinds = {re.sub(r"(?<=/queue/)\w{12}|\?.*", "", path): path for path in found}
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(served.url)
    faults = {"the sign-in page": axe()}
    page.goto(served.link("operator"))
    for path in (*kinds.values(), "/nowhere"):
        if path not in found or "html" in found[path].headers["content-type"]:
            page.goto(served.url + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            faults[path] = axe()
    assert {path: found for path, found in faults.items() if found} == {}


def test_withheld_batch_names_no_winner_until_asked(served, played):
    reader = visitor(served, "reader")
    for part in "", "/quarantine", "/pairs", "/pair?task=t0&left=fair&right=poor":
        assert "beats" not in words(reader.get(played.held + part)), part
    shown = words(reader.get(f"{played.held}/pair?task=t0&left=poor&right=fair&provisional=true"))
    assert "Provisional." in shown
    assert "fair beats poor" in shown


def test_pairs_are_filtered_and_paged_down_to_the_raw_replies(served, played):
    reader, pairs = visitor(served, "reader"), f"{played.trusted}/pairs"
    first = reader.get(pairs)
    second = reader.get(unescape(re.search('rel="next" href="(.*?)"', first.text)[1]))
    assert [words(reply).count(" beats ") for reply in (first, second)] == [50, 10]
    lost = reader.get(pairs, params={"candidate": "fair", "result": "lost", "task": "t3"})
    assert re.findall(r"(\S+) beats (\S+)", words(lost)) == [(NAME.split()[-1], "fair")]
    assert "No pair matches" in reader.get(pairs, params={"kind": "flip"}).text
    pair = words(reader.get(f"{played.trusted}/pair?task=t3&left=fair&right=poor"))
    assert "fair , at confidence 0.90. arena, with poor as A and fair as B" in pair
    assert '"winner": "B"' in pair


def test_second_decision_is_a_conflict_that_keeps_its_reason(served, played, files):
    def decide(role, kind, reason):
        form = {"kind": kind, "reason": reason, "number": 1}
        return visitor(served, role).post(f"{played.held}/decisions", data=form)

    assert decide("reader", "release", "Fine.").status_code == 403
    assert "Say why" in decide("reviewer", "release", " ").text
    assert "released by vera" in decide("reviewer", "release", "Harmless drift").text
    late = decide("operator", "reject", "My long argument")
    assert late.status_code == 409
    assert "vera released it" in late.text
    assert "My long argument" in late.text
    card = scorecard(played.held.rpartition("/")[2], store=files.store)
    for report in render(card, "html"), render(card, "markdown"):
        assert report.index("Harmless drift") < report.index("Waived") < report.index("Ranking")


def test_judging_again_leads_to_the_new_batch_and_links_both(served, played):
    reviewer = visitor(served, "reviewer")
    form = {"kind": "rejudge", "reason": "The server is mended.", "number": 1}
    new = reviewer.post(f"{played.held}/decisions", data=form)
    assert "Waiting for its turn" in new.text
    assert f'href="{new.url.path}"' in reviewer.get(played.held).text


def test_only_an_operator_judges_again_with_another_judge_and_its_budget(served, played, files):
    files.settings |= {"name": "stricter", "budget": {"max_calls": 4321}}
    with serving(files.store, judges=[played.arena.file, files.write()], at_once=0) as both:
        reviewer, operator = visitor(both, "reviewer"), visitor(both, "operator")
        assert "an operator can choose another" in reviewer.get(f"{played.held}/quarantine").text
        assert '<option value="stricter">' in operator.get(f"{played.held}/quarantine").text
        form = {"kind": "rejudge", "reason": "It has drifted.", "number": 1, "judge": "stricter"}
        decisions = f"{played.held}/decisions"
        assert "Only an operator" in reviewer.post(decisions, data=form).text
        assert "No judge" in operator.post(decisions, data=form | {"judge": "x"}).text
        new = operator.post(decisions, data=form).url.path.rpartition("/")[2]
        rules = both.store.batches.setup(new).tournament
    assert (list(rules.judges), rules.budget.max_calls) == (["stricter"], 4321)


def test_operator_resumes_and_cancels(served, played):
    operator, batch = visitor(served, "operator"), played.stopped
    assert visitor(served, "reviewer").post(f"{batch}/resume").status_code == 403
    refused = operator.post(f"{batch}/resume", data={"exclude": "poor", "max_calls": "777"})
    assert (refused.status_code, 'value="777"' in refused.text) == (422, True)
    blank = dict.fromkeys(("max_calls", "max_cost", "exclude", "reason"), "")
    assert "Waiting for its turn" in operator.post(f"{batch}/resume", data=blank).text
    assert "It was cancelled." in operator.post(f"{batch}/cancel").text


def test_resume_keeps_its_changes_through_a_cancel_that_names_who(served, played):
    operator, batch = visitor(served, "operator"), played.stopped
    for calls, words_beside in ("3", "Give more than"), ("0", "It must be greater than"):
        refused = operator.post(f"{batch}/resume", data={"max_calls": calls})
        assert re.search(f'name="max_calls".*role="alert">{words_beside}', refused.text)
        assert "max_calls:" not in refused.text
    operator.post(f"{batch}/resume", data={"exclude": "poor", "max_calls": "777", "reason": "Old."})
    assert "Cancel</button>" in operator.get(batch, params={"stopping": "true"}).text
    page = operator.post(f"{batch}/cancel")
    assert 'placeholder="777"' in page.text
    assert all(said in words(page) for said in ("otto left out poor", "otto cancelled it"))
    assert operator.get(f"{batch}/resume", headers={"accept": "text/html"}).url.path == batch


def test_running_batch_shows_its_stage_and_its_failures(served, played):
    reader, batch = visitor(served, "reader"), played.stopped.rpartition("/")[2]
    with served.store.lease(batch) as lease:
        assert "Starting the workers." in reader.get(played.stopped).text
        for _ in range(2):
            lease.write()
        assert re.search(r"\d+ of the last \d+ calls? failed", reader.get(played.stopped).text)
        served.store.batches.request_stop(batch)
        assert "Stopping, once" in reader.get(played.stopped).text


def test_lists_show_a_failed_gate_and_a_judges_last_check(served, played, files):
    reader = visitor(served, "reader")
    assert "arena#1 gate fails trusted" in words(reader.get("/?gate_not_passed=true"))
    calibrate(files, played.version)
    assert "arena#1 gate passes" in words(reader.get("/"))
    assert "No batch fails its gate" in reader.get("/?gate_not_passed=true").text
    assert "`" not in words(reader.get("/"))
    last = "last batch.*was quarantined.*too many known answers wrong.*needs 90%"
    assert re.search(last, words(reader.get("/judges")))


def test_counts_link_to_as_many_pairs_and_steps_are_buttons_or_name_a_role(served, played):
    reader, operator = visitor(served, "reader"), visitor(served, "operator")
    assert "This takes the role reviewer." in whole(reader, played.trusted)
    counts = re.findall(r'class="count" href="(.*?)".*?>(\d+)<', reader.get(played.trusted).text)
    assert len(counts) >= 7
    for address, size in counts:
        assert f"<b>{size} pairs</b>" in reader.get(unescape(address)).text
    for path in played.held, f"{played.held}/quarantine", played.stopped:
        assert not re.search("pairwise (review|resume)|--tournament", operator.get(path).text)
    operator.post(f"{played.trusted}/explain", data={"counts_only": "true"})
    assert re.search("How .* and fair differ", whole(operator, played.trusted))


def test_incomplete_batch_says_who_can_mend_its_cause_before_it_offers_to_resume(served, played):
    shown = words(visitor(served, "operator").get(played.stopped))
    assert re.search("is incomplete.*Whoever runs the service can do this.*Resume", shown)


def test_many_notes_on_files_fold_and_other_warnings_do_not(played):
    card = scorecard(played.trusted.rpartition("/")[2], store=played.arena.store)
    notes = [f"runs/v{n}.jsonl.gz: 15 empty outputs." for n in range(4)]
    result = card.result.model_copy(update={"warnings": ("The judge is one of them.", *notes)})
    outline, _ = laid_out(card.model_copy(update={"result": result}), "reader")
    *_, shown, folded = outline.beside
    assert shown.text == "Warning: The judge is one of them."
    assert (folded.summary, len(folded.blocks)) == ("4 warnings about the input files", 4)


def test_note_outlives_a_sign_out_and_a_live_list_keeps_the_focus(served, played, page):
    page.goto(served.link("reviewer"))
    page.get_by_role("link", name="arena#1").focus()
    visitor(served, "operator").post(f"{played.stopped}/resume")
    page.get_by_text("Waiting for its turn").wait_for()
    assert page.evaluate("document.activeElement.textContent") == "arena#1"
    page.goto(f"{served.url}/queue/next")
    item = page.url
    page.get_by_label("Note").fill("A long thought")
    page.context.clear_cookies()
    page.get_by_role("button", name="Tie").click()
    assert "Bearer" not in page.get_by_text("You are signed out").locator("..").inner_text()
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(served.tokens["reviewer"])
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(item)
    assert page.get_by_label("Note").input_value() == "A long thought"


def test_scorecard_follows_labels_and_calibrations(served, played, files):
    reviewer = visitor(served, "reviewer")
    before = whole(reviewer, played.trusted)
    assert ("The gate fails" in before, "Revised with" in before) == (True, False)
    calibrate(files, played.version)
    assert "The gate passes" in whole(reviewer, played.trusted)
    reviewer.post(f"{next_item(reviewer)}/labels", data={"winner": "tie"})
    assert "change 1 of the 1 judged pairs" in whole(reviewer, played.trusted)
    card = scorecard(played.trusted.rpartition("/")[2], store=files.store)
    assert "| original rating | revised rating |" in render(card, "markdown")


def test_slow_gates_do_not_hold_up_the_page_and_it_says_so(served, played, page, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(
        shared_results, "scorecard_of", lambda *a, **k: done.wait(60) and scorecard_of(*a, **k)
    )
    page.goto(served.link("reader"))
    page.goto(served.url + played.trusted)
    shown = page.inner_text("main")
    done.set()
    assert "still being worked out" in shown
    assert ("Head to head" in shown, "The gate" in shown) == (True, False)
    page.get_by_text("The gate fails").wait_for()


def test_others_labels_stay_hidden_until_ones_own_and_a_split_blocks_promotion(served, played):
    vera, otto = visitor(served, "reviewer"), visitor(served, "operator")
    item = next_item(vera)
    vera.post(f"{item}/labels", data={"winner": "tie", "note": "Both will do"})
    for blind in otto.get(item), otto.post(f"{item}/promotions", data={"to": "anchor"}):
        assert not re.search("Both will do|vera|Because|fair|poor", blind.text)
    revealed = words(otto.post(f"{item}/labels", data={"winner": "A"}))
    # Which sides each reviewer sees is random, and a note on the other order says so first.
    swapped = "(Sides swapped: their A is your B.) "
    assert "vera chose a tie. Both will do" in revealed.replace(swapped, "")
    assert "reviewers disagree" in (
        refused := otto.post(f"{item}/promotions", data={"to": "anchor", "critical": "on"}).text
    )
    assert 'name="critical" checked' in refused
    labels = otto.get("/queue", params={"batch": played.trusted.rpartition("/")[2]})
    assert "Between reviewers Agreed on 0 of 1" in words(labels)
    assert "Reviewers still differ on real task" in words(labels)


def test_judge_history_marks_the_break_in_method(served):
    history = visitor(served, "reader").get("/judge?name=arena")
    assert re.search(r"Breaks in method .* \w{8} → \w{8} temperature not measured", words(history))
    assert history.text.count('<line class="break"') == 2
    assert history.text.count('<circle class="bad"') == 2


def test_uploaded_file_makes_one_batch_or_names_its_fault(served):
    def upload(body):
        return operator.post("/submit", data={"key": "k"}, files={"file": body.encode()})

    operator, good = visitor(served, "operator"), submission()
    assert "cannot be read as JSON" in upload("name: nightly").text
    faulty = upload(json.dumps(good | {"tasks": [{"id": "t0"}]}))
    assert (faulty.status_code, "tasks[0].prompt" in faulty.text) == (422, True)
    assert upload(json.dumps(good)).url == upload(json.dumps(good)).url
    assert served.store.batches.counts()["queued"] == 1


def test_empty_store_and_wrong_addresses_explain_themselves(files):
    with serving(files.store) as served:
        operator = visitor(served, "operator")
        for path, status, said in (
            ("/queue/next", 200, "Nothing to label"),
            ("/judges", 200, "No judges yet"),
            ("/submit", 200, "offers no judge"),
            ("/?after=gone", 404, 'no batch "gone"'),
            ("/judge?name=x", 404, 'no judge "x"'),
            ("/?status=lost", 422, "status"),
        ):
            reply = operator.get(path)
            assert (reply.status_code, said in words(reply)) == (status, True), path
            assert str(files.folder) not in reply.text
