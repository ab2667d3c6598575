"""Upload, confirm and compare, through the forms as a browser sends them."""

import gzip
import io
import json
import re
import tempfile
import zipfile
from html.parser import HTMLParser

import openpyxl
import pytest

import pairwise
from pairwise.records.service.uploads import MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES
from tests.service import serving

HOSTILE = "<img src=x onerror=alert(1)>"


class Page(HTMLParser):
    """A reply's words, links and errors, and what its last form that posts would send."""

    def __init__(self, reply):
        super().__init__()
        self.status, self.html, self.url = reply.status_code, reply.text, reply.url
        self.fields, self.buttons, self.keys, self.errors, self.links = {}, {}, {}, {}, []
        self.words, self._error = "", None
        self.feed(reply.text)
        self.words = " ".join(self.words.split())

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        name, value, kind = given.get("name"), given.get("value"), given.get("type")
        if tag != "code":
            self._error = given["id"][6:] if given.get("id", "").startswith("error-") else None
        if tag == "form" and given.get("method") == "post":
            self.action = given["action"].partition("#")[0]
        elif tag == "a":
            self.links.append(given["href"])
            self.keys[given.get("aria-keyshortcuts")] = given["href"]
        elif tag == "button" and name:
            self.buttons[name] = value
            self.keys[given.get("aria-keyshortcuts")] = value
        elif tag == "select":
            self._select = name
        elif tag == "option" and "selected" in given:
            self.fields[self._select] = [value]
        elif tag == "input" and name and (kind in (None, "hidden") or "checked" in given):
            self.fields.setdefault(name, []).append("on" if value is None else value)

    def handle_data(self, data):
        self.words += f" {data}"
        if self._error:
            self.errors[self._error] = self.errors.get(self._error, "") + data


def send(client, page, files=(), **changes):
    files = [*files, ("files", ("", b""))][: len(files) or 1]
    data = page.fields | changes
    return Page(client.post(page.action, data=data, files=files, follow_redirects=True))


def upload(client, *files, kind="sheet"):
    return send(client, Page(client.get("/upload", params={"kind": kind})), files)


def sheet(*header, rows=6):
    lines = [",".join(header or ("question", "topic", "old", "new"))]
    lines += (f"real task {n},billing,a{n} quality 2,b{n} quality 8" for n in range(rows))
    return "\n".join(lines).encode()


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture
def served(memory_arena):
    with serving(memory_arena.store, judges=[memory_arena.write()], at_once=0) as service:
        yield service


def test_sheet_is_read_priced_and_run_once_and_only_at_the_cost_shown(served, memory_arena):
    operator, book, content = served.client("operator"), openpyxl.Workbook(), io.BytesIO()
    for line in sheet("ask", "topic", "old", "<b>new").decode().splitlines():
        book.active.append([*line.split(","), HOSTILE])
    book.save(content)
    page = upload(operator, ("files", (f"{HOSTILE}.xlsx", content.getvalue())))
    assert "6 rows and 5 columns" in page.words
    assert "candidates" in page.errors
    page = send(operator, page, candidates=["old", "<b>new"], name="mine")
    assert "prompt" in page.errors
    page = send(operator, page, prompt="ask", tags="topic", equal_length="on", stop_early="on")
    assert re.search(r"would make \d+ judge calls.* 2 candidates on 6 tasks", page.words)
    assert f"{HOSTILE}.xlsx" in page.words
    assert not re.search("<img src=x|<b>new", page.html)

    page = send(operator, page, incumbent="<b>new", run=page.buttons["run"])
    assert "nothing was started" in page.words
    assert not sum(served.store.batches.counts().values())
    first, second = (send(operator, page, run=page.buttons["run"]) for _ in range(2))
    assert first.url == second.url
    assert not memory_arena.server.requests

    result = pairwise.resume("latest", store=memory_arena.store)
    assert (result.name, result.status) == ("mine", "trusted")
    rules = served.store.batches.setup(result.batch).tournament
    assert (rules.incumbent, rules.control, rules.stop) == ("<b>new", "length", "when_decided")
    assert result.rankings.overall.leader.candidate == "<b>new"


def test_tasks_with_outputs_and_a_tools_results_are_read_too(served):
    operator = served.client("operator")
    tasks = jsonl({"id": n, "prompt": f"real task {n}", "workspace": "/etc"} for n in range(4))
    outputs = [
        ("outputs", (f"{name}.jsonl", jsonl({"id": n, "said": name} for n in range(rows))))
        for name, rows in (("v1", 4), ("v2", 3))
    ]
    page = upload(operator, ("files", ("tasks.jsonl", tasks)), *outputs, kind="outputs")
    assert "v1.jsonl, line 1 has no column for output" in page.errors["outputs"]
    assert "or choose the column below" in page.errors["outputs"]
    page = send(operator, page, output="said")
    assert '"v2" lacks 1 of 4 outputs' in page.errors["missing"]
    page = send(operator, page, missing="skip")
    assert re.search("Candidates: v1, v2.* on 4 tasks, a round robin: 3 pairs", page.words)

    def alpaca(name):
        rows = [{"instruction": f"task {n}", "output": name, "generator": name} for n in range(3)]
        return "files", (f"{name}.json", json.dumps(rows).encode())

    assert "needs two" in upload(operator, alpaca("a"), kind="tool").errors["files"]
    page = upload(operator, alpaca("a"), alpaca("b"), kind="tool")
    assert re.search("Results of alpaca-eval.* 2 candidates on 3 tasks", page.words)
    assert send(operator, page, run=page.buttons["run"]).url.path.startswith("/batches/alpaca")


def test_folder_of_runs_is_read_with_their_results_and_names_no_other_place(served):
    def in_folder(name, content):
        return "files", (name, content)

    operator, ids = served.client("operator"), [f"repo__repo-{n}" for n in range(4)]
    tasks = jsonl({"instance_id": id, "problem_statement": f"Mend {id}"} for id in ids)
    files = [in_folder("swe/tasks.jsonl", tasks), in_folder("swe/README.md", b"# Runs")]
    for run, resolved in ("old", ids[:1]), ("new", ids):
        patches = jsonl({"instance_id": id, "model_patch": f"+{run}"} for id in ids)
        files.append(in_folder(f"swe/{run}/predictions.jsonl", patches))
        files.append(in_folder(f"swe/{run}/report.json", jsonl([{"resolved_ids": resolved}])))
    page = upload(operator, *files, kind="tool")
    assert re.search("Candidates: new, old.*Verifiers decide 3 pairs", page.words)
    assert send(operator, page, run=page.buttons["run"]).url.path.startswith("/batches/swe")
    for name, said in (
        ("swe/../../x.json", "no plain file name"),
        ("/x.json", "no plain file name"),
        ("a/" * 11 + "x.json", "no plain file name"),
        ("swe/tasks.jsonl/x.json", "another file or folder"),
        ("swe/tasks.jsonl", "the same name"),
    ):
        assert said in upload(operator, *files, in_folder(name, b"{}"), kind="tool").errors["files"]


def test_bad_file_is_refused_beside_its_field_and_nothing_is_left(served, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    operator, bomb = served.client("operator"), io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_UNPACKED_BYTES + 1))
    good = send(operator, upload(operator, ("files", ("s.csv", sheet()))), name="mine")
    for name, content, said in (
        ("photo.png", b"\x89PNG", "photo.png: its name does not end in a format"),
        ("s.xlsx", b"not a workbook", "s.xlsx is not a readable"),
        ("s.csv", b"", "s.csv has no rows"),
        ("../s.csv", sheet(), "no plain file name"),
        ("bomb.xlsx", bomb.getvalue(), "limit of 100 MB"),
        ("bomb.csv.gz", gzip.compress(bytes(10**6)) * 2000, "limit of 100 MB"),
        ("huge.csv", bytes(MAX_UPLOAD_BYTES + 1), "limit of 20 MB"),
    ):
        page = send(operator, good, [("files", (name, content))])
        assert (page.status, said in page.errors["files"]) == (422, True), page.errors
        assert "pairwise-upload" not in page.html
    mended = send(operator, page, [("files", ("s.csv", sheet()))])
    assert (mended.fields["name"], "run" in mended.buttons) == (["mine"], True)
    unread = Page(operator.post("/upload?kind=tool", content=bytes(3 * MAX_UPLOAD_BYTES)))
    assert (unread.status, "limit of 20 MB" in unread.errors["files"]) == (413, True)
    assert not list(scratch.iterdir())
    assert not sum(served.store.batches.counts().values())


def test_blind_answers_lead_to_a_verdict(served, memory_arena):
    memory_arena.field({"newer": 8, "older": 2}, tasks=20)
    memory_arena.settings["incumbent"] = "older"
    address, reviewer = f"/batches/{memory_arena.run().batch}/confirm", served.client("reviewer")
    first = Page(reviewer.get(address))
    assert f'value="{served.url}{address}"' in first.html
    assert not re.search("newer|older", first.words.replace("newer beats older", ""))
    refused = Page(reviewer.post(first.action, data={"note": "unsure"}))
    assert (refused.status, refused.fields["note"]) == (422, ["unsure"])
    page, given = Page(reviewer.get(first.keys["S"])), 0
    assert page.action.partition("&")[0] != first.action
    while "winner" in page.buttons:
        assert re.search(rf"{given} labels? so far. About \d+ more", page.words)
        key = "A" if page.words.index("quality 8") < page.words.index("quality 2") else "B"
        answer = {"winner": page.keys[key]}
        page = Page(reviewer.post(page.action, data=answer, follow_redirects=True))
        given += 1
    people = pairwise.show("latest", store=memory_arena.store).people
    assert (people.verdict, people.labels) == ("confirmed", given)
    assert people.summary in page.words


def test_tournament_shows_its_history_and_compares_two_batches(served, memory_arena):
    memory_arena.settings |= {"name": HOSTILE, "incumbent": "v1"}
    batches = []
    for quality in 8, lambda task: 1 if task == 3 else 8:
        memory_arena.field({"v1": 5, "v2": quality}, tasks=6)
        batches.append(memory_arena.run().batch)
    reader = served.client("reader")
    page = Page(reader.get("/tournament", params={"name": HOSTILE}))
    assert ('<svg class="history"' in page.html, "<img src=x" in page.html) == (True, False)
    assert {f"/batches/{batch}" for batch in batches} <= set(page.links)
    compared = Page(reader.get("/tournament", params=page.fields))
    assert "1 went from won to lost" in compared.words
    assert "real task 3" in reader.get(next(a for a in compared.links if "task=t3" in a)).text
    absent = reader.get("/tournament?name=x")
    assert (absent.status_code, "store.db" in absent.text) == (404, False)
