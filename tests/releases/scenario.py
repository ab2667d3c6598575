"""What a user does with a release, so that its store holds one of everything."""

import json
import re
from pathlib import Path

import yaml

import pairwise
from tests.judge_server import JudgeServer, Response, better, quality, verdict
from tests.releases.client import command

OWN_TEXT = re.compile(r"(real|anchor) task \d|^Own words: ")
"""Marks all text that the user or the judge wrote. Other sentences are pairwise's to reword."""

REVIEWER = "vera"
QUALITIES = {
    "alder": [5, 5, 7, 5, 6, 5],
    "birch": [8, 9, 6, 8, 6, 9],
    "cedar": [2, 6, 3, 2, 0, 4],
    "dogwood": [4, 7, 4, 9, 4, 3],
}
_NO_CREDIT = Response({"error": {"type": "insufficient_quota"}}, 429)


def reads(seen):
    """Prefers an output that names its task, and then the higher "quality N"."""
    if output := seen.block("output"):
        grade = "pass" if quality(output) > 4 else "fail"
        return json.dumps({"reasons": ["Own words: so."], "grade": grade, "confidence": 0.8})
    scores = [(seen.task in side, quality(side)) for side in (seen.a, seen.b)]
    return verdict(better(*scores), reason="Own words: it is better.")


def _misses_anchors(seen):
    wrong = better(quality(seen.b), quality(seen.a))
    return verdict(wrong, reason="Own words: drifted.") if "anchor" in seen.task else reads(seen)


def _answer(number, task, grade):
    return f"Answer {number} to {task}: café, 東京, it's \\ quality {grade}"


def _anchor(number):
    task = f"anchor task {number}"
    sides = [_answer(8, task, 9), _answer(9, task, 1)]
    return {
        "id": f"anchor-{number}",
        "task": task,
        "candidateA": sides[number % 2],
        "candidateB": sides[1 - number % 2],
        "expectedWinner": "AB"[number % 2],
        "reason": "Own words: one is right.",
    }


def _project(url):
    """The user's files by name."""

    def lines(rows):
        return "".join(json.dumps(row) + "\n" for row in rows)

    tasks = [{"id": f"t{n}", "prompt": f"real task {n}", "tags": ["xy"[n % 2]]} for n in range(6)]
    files = {
        "tasks.jsonl": lines(tasks),
        "anchors.yaml": yaml.safe_dump({"judgeAnchors": [_anchor(n) for n in range(20)]}),
    }
    for number, (name, grades) in enumerate(QUALITIES.items()):
        files[f"{name}.jsonl"] = lines(
            {"task_id": task["id"], "output": _answer(number, task["prompt"], grade)}
            for task, grade in zip(tasks, grades, strict=True)
        )
    candidates = [{"name": name, "outputs": f"{name}.jsonl"} for name in QUALITIES]
    judge = {"provider": "openai", "model": "test-judge", "base_url": url, "concurrency": 1}
    tournament = {
        "name": "support",
        "tasks": "tasks.jsonl",
        "candidates": candidates[:3],
        "incumbent": "alder",
        "judge": judge | {"price": {"input": 1, "output": 4}},
        "anchors": "anchors.yaml",
        "calibration": {"baseline": "baseline.json"},
        "verifiers": [{"name": "answered", "banned_terms": ["quality 0"]}],
        "criteria": [{"name": "helpful", "rubric": "Own words: it helps."}],
        "gates": [{"no_new_failures": "answered"}, {"judge": "approved"}, {"human_labels": 9}],
    }
    files["tournament.yaml"] = yaml.safe_dump(tournament)
    files["newcomer.yaml"] = yaml.safe_dump(tournament | {"candidates": candidates})
    files["lenient.yaml"] = yaml.safe_dump(tournament | {"gates": [{"judge": "approved"}]})
    for name, other in _other_judges().items():
        files[f"judge-{name}.yaml"] = yaml.safe_dump(tournament | {"judge": other})
    return files


def _other_judges():
    """Never called. Between them they have each setting that goes into a version."""
    rubric = {"rubric": "Own words: be strict.", "examples": [_anchor(0)]}
    return {
        "openai": {"provider": "openai", "model": "gpt-4o"},
        "anthropic": {"provider": "anthropic", "model": "claude-sonnet-4-5"},
        "local": {"provider": "local", "model": "HuggingFaceTB/SmolLM2-1.7B-Instruct", **rubric},
        "tuned": {
            "provider": "openai",
            "model": "gpt-4o",
            "dimensions": {"tone": "Own words: polite."},
            "temperature": 0.2,
            "max_output_tokens": 500,
            "max_output_chars": 5000,
            "overflow": "cut",
            "structured_output": False,
            "extra_body": {"seed": 1},
            **rubric,
        },
        "template": {
            "provider": "openai",
            "model": "gpt-4o",
            "prompt": "{{ task }}\n{{ output_a }}\n{{ output_b }}",
        },
    }


def write_files(files):
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def play(store):
    """Fill an empty store from the current folder. Returns what a test must know to read it."""

    def run(status, file="tournament.yaml", reply=reads, **options):
        server.reply = reply
        result = pairwise.run(file, store=store, **options)
        assert result.status == status, result.reasons
        return result.batch

    def drifts_at_the_end(seen):
        """Once every pair and every output has been asked about."""
        graded = sum(bool(each.block("output")) for each in server.requests)
        return _misses_anchors(seen) if graded >= 18 else reads(seen)

    def runs_out_of_credit(seen):
        """Between the two orders of one of the newcomer's pairs."""
        asked = sum("Answer 3 " in each.a + each.b for each in server.requests)
        return _NO_CREDIT if asked > 13 else reads(seen)

    decision = {"reason": "Own words: I checked it.", "who": REVIEWER, "store": store}
    with JudgeServer() as server:
        write_files(files := _project(server.url))
        batches = {"first": run("trusted")}
        assert pairwise.approve("tournament.yaml", **decision).approved
        batches["trusted"] = run("trusted")
        items = _label(batches["trusted"], store)
        assert pairwise.calibrate("golden.jsonl", store=store).results
        batches["quarantined"] = run("quarantined", reply=_misses_anchors)
        server.requests.clear()
        batches["released"] = run("quarantined", reply=drifts_at_the_end, fresh=True)
        pairwise.release(batches["released"], **decision)
        assert pairwise.resume(batches["released"], store=store).status == "released"
        batches["half-done"] = run("incomplete", "newcomer.yaml", runs_out_of_credit)
    created = command("token", "create", REVIEWER, "--role", "reviewer", "--store", store, "--json")
    token = json.loads(created[1])["token"]
    return {"url": server.url, "files": files, "batches": batches, "items": items, "token": token}


def _label(batch, store):
    """Label six pairs, and keep one as an anchor and all as golden rows. Returns their ids."""
    reviewer = {"who": REVIEWER, "store": store}
    pairwise.audit(batch, sample=6, store=store)
    items = [line.id for line in pairwise.review_queue(batch, **reviewer).items][:6]
    decisive = []
    for item in items:
        sides = pairwise.review_item(item, **reviewer).outputs
        winner = better(*(quality(side.text) for side in sides))
        pairwise.label(item, winner=winner, note="Own words: plain to see.", **reviewer)
        decisive += [item] * (winner != "tie")
    pairwise.promote(decisive[:1], reason="Own words: a clear case.", **reviewer)
    pairwise.promote(batch=batch, target="golden", to="golden.jsonl", **reviewer)
    return items
