"""All that can be read from a store, and whether today's reading has what a release's had."""

import json
import math
import re
from html import unescape
from pathlib import Path
from tempfile import TemporaryDirectory

import pairwise
from tests.releases.client import command
from tests.releases.scenario import OWN_TEXT, QUALITIES, REVIEWER
from tests.releases.stores import unpack

_VERBATIM = re.compile(r"\.(raw|packet|banned_terms)(\[\d+\])?$")


def command_lines(played):
    """They call no judge and change nothing. Between them they end with every exit code."""
    batches = played["batches"]
    trusted = batches["trusted"]
    yield from ("batches", "token list", "judge", "judge history", "anchors", "show no-such-batch")
    for batch in batches.values():
        yield from (f"{name} {batch}" for name in ("show", "gate", "report"))
    yield f"gate {trusted} --candidate birch"
    yield f"gate {trusted} --tournament lenient.yaml"
    yield f"compare {trusted} {batches['released']}"
    yield from (f"review show {batches[n]} --provisional" for n in ("quarantined", "released"))
    yield f"review queue {trusted} --by {REVIEWER}"
    yield f"review agreement {trusted}"
    yield "review promoted"
    yield from (f"review item {item} --by {REVIEWER}" for item in played["items"])


def read_command(line, store):
    code, out = command(*line.split(), "--json", "--store", store)
    return {"exit code": code} | ({"stdout": json.loads(out)} if out else {})


def paths(played):
    batches = played["batches"]
    yield from ("batches", "queue", "judges", "judges/support/history")
    for batch in batches.values():
        yield from (f"batches/{batch}{part}" for part in ("", "/ranking", "/gate", "/pairs"))
    for part in "audit", "agreement", "pair?task=t0&left=alder&right=birch":
        yield f"batches/{batches['trusted']}/{part}"
    yield f"batches/{batches['quarantined']}/quarantine"
    yield from (f"queue/{item}/labels" for item in played["items"])


def read_path(path, client, token):
    response = client.get(f"/api/v1/{path}", headers={"authorization": f"Bearer {token}"})
    return {"status": response.status_code, "body": response.json()}


def read_export(batch, store):
    """The lines of a batch's export, which has every task, output, call, outcome and label."""
    with TemporaryDirectory() as folder:
        pairwise.export_batch(batch, file := Path(folder, "batch.jsonl.gz"), store=store)
        return [json.loads(line) for line in unpack(file).splitlines()][:-1]  # The last is a count.


def read_reports(batch, store):
    card = pairwise.scorecard(batch, store=store)
    return {format: pairwise.render(card, format) for format in ("markdown", "html")}


def read_versions(files):
    """The version of the judge in each tournament file, which is in the current folder."""
    versions = {}
    for name in (name for name in files if re.fullmatch(r"judge-.*|tournament.yaml", name)):
        [judge] = read_command(f"judge --tournament {name}", "empty.db")["stdout"]
        [versions[name]] = [each["version"] for each in judge["versions"] if each["current"]]
    return versions


def losses(then, now, at=""):
    """Where `now` lacks something of `then`. It may have more fields and items, and other prose."""
    if isinstance(then, dict) and isinstance(now, dict):
        then, now = _winner_first(then), _winner_first(now)
        for key, value in then.items():
            yield from (
                losses(value, now[key], f"{at}.{key}") if key in now else [f"{at}.{key} is gone"]
            )
    elif isinstance(then, list) and isinstance(now, list) and len(now) >= len(then):
        rest = iter(now)
        if not all(any(not any(losses(item, other, at)) for other in rest) for item in then):
            for index, item in enumerate(then):
                yield from losses(item, now[index], f"{at}[{index}]")
    elif not _same(then, now, at):
        yield f"{at} was {then!r:.200}, and is {now!r:.200}"


def _winner_first(record):
    """A promotion is shown with the sides that its author saw, which 6d85a03 did not do."""
    if {"target", "outputs", "label"} <= record.keys() and record["label"] in ("A", "B", "tie"):
        outputs = record["outputs"]
        if record["label"] == "tie":
            return record | {"outputs": sorted(outputs)}
        return record | {"label": "A", "outputs": outputs[:: 1 if record["label"] == "A" else -1]}
    return record


def _same(then, now, at):
    sentence = isinstance(then, str) and " " in then
    if sentence and not OWN_TEXT.search(then) and not _VERBATIM.search(at):
        return isinstance(now, str) and bool(now)
    if isinstance(then, float) and isinstance(now, int | float):
        return math.isclose(then, now, rel_tol=1e-6, abs_tol=1e-9)
    return then == now


def rows(report):
    """The names and figures in each row of a table that is about a candidate."""
    found = [_figures(line) for line in _lines(report) if line.startswith("|")]
    return [row for row in found if row & QUALITIES.keys()]


def lost_rows(then, now):
    """The rows of one report whose figures no line of another has, in whatever words."""
    lines = [_figures(line) for line in _lines(now)]
    return [sorted(row) for row in rows(then) if not any(row <= line for line in lines)]


def _lines(report):
    """Markdown's lines, or a page's with each row of a table written as in Markdown."""
    text = re.sub(
        r"(?s)<tr\b.*?</tr>", lambda row: "\n|" + row[0].replace("\n", " ") + "\n", report
    )
    return unescape(re.sub(r"<[^>]*>", " ", text)).splitlines()


def _figures(line):
    return set(re.findall(rf"\d+(?:[.,]\d+)*|\b(?:{'|'.join(QUALITIES)})\b", line))
