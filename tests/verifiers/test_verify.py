import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from pairwise.records.inputs.tasks import Output
from pairwise.records.settings.verifiers import Finding, Verifiers, status_of
from pairwise.verifiers import rules
from pairwise.verifiers.judge_view import side_of
from pairwise.verifiers.verify import verify
from tests.shared_data import shared_data

VERIFIERS = TypeAdapter(Verifiers)
SCHEMA = "json_schema: {type: object, required: [n], properties: {n: {type: number}}}"
DIFF = "--- a/src/app.py\n+++ b/src/app.py\n@@ -1,2 +1,2 @@\n # TODO\n-eval(x)\n+print(x)\n"


def load(*lines):
    return VERIFIERS.validate_python([yaml.safe_load(line) for line in lines])


def finding(line, **fields):
    (only,) = verify(Output(task_id="t", **fields), load(line))
    return only


@pytest.mark.parametrize(
    ("line", "passes", "fails", "evidence"),
    [
        (SCHEMA, '{"n": 1}', '{"n": "1"}', "at $.n: '1' is not of type 'number'"),
        (SCHEMA, '{"n": 1}', '{"n": NaN}', "not JSON"),
        (SCHEMA, '{"n": 1}', "[" * 5000, "not JSON"),
        ("banned_terms: ass", "a class", "an ASS.", 'uses "ass"'),
        ("banned_terms: [I can't]", "I can", "i\nCAN\u2019T", "I can't"),
        ("banned_terms: [C++]", "C", "in c++17", "C++"),
        ("banned_terms: [保证]", "我们", "我们保证收益", "保证"),
        (r"required_patterns: ['#\d+', Thanks]", "Thanks, #12", "Thanks", r'for "#\d+"'),
        ("max_chars: 3", "äöü", "four", "4 characters, limit 3"),
        ("min_citations: 2", "A [1], b [2].", "A [1], b [1].\n[1] https://a.example", "1 cited"),
        ("{min_citations: 1, pattern: 'KB-\\d+'}", "KB-7", "[1]", "0 cited"),
    ],
    ids=lambda value: value[:20],
)
def test_text_verifier_tells_a_pass_from_a_fail(line, passes, fails, evidence):
    assert finding(line, text=passes).status == "pass"
    assert finding(line, text=fails).status == "fail"
    assert evidence in finding(line, text=fails).evidence


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("banned_terms: [eval, TODO, app]", "pass"),
        ("banned_terms: [print]", "fail"),
        ("max_diff_lines: 2", "pass"),
        ("max_diff_lines: 1", "fail"),
        ("forbidden_paths: [tests/, /app.py]", "pass"),
        ("forbidden_paths: ./src", "fail"),
        ("forbidden_paths: '*.py'", "fail"),
    ],
)
def test_diff_is_verified_whether_recorded_as_diff_or_as_text(line, status):
    assert finding(line, diff=DIFF).status == finding(line, text=DIFF).status == status
    assert finding(line, diff=DIFF.replace("\n", "\r\n")).status == status


@pytest.mark.parametrize(
    "diff",
    [
        "diff --git a/tests/a.py b/a.py\nrename from tests/a.py\nrename to a.py\n",
        "--- a/tests/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        "--- tests/a.py\n+++ tests/a.py\n@@ -1 +1 @@\n-x\n+y\n",
        "--- old/tests/a.py\n+++ new/tests/a.py\n@@ -1 +1 @@\n-x\n+y\n",
        '--- /dev/null\n+++ "b/tests/\\303\\251.py"\n@@ -0,0 +1 @@\n+x\n',
        "--- /dev/null\n+++ b/src/../tests/a.py\n@@ -0,0 +1 @@\n+x\n",
    ],
)
def test_forbidden_path_is_seen_however_the_diff_spells_it(diff):
    assert finding("forbidden_paths: /tests/", diff=diff).evidence.startswith('touches "tests/')


@pytest.mark.parametrize("diff", ["I changed it.", DIFF.replace("-1,2", "-1,9")])
@pytest.mark.parametrize("line", ["max_diff_lines: 99", "forbidden_paths: x"])
def test_malformed_diff_fails_its_output(line, diff):
    assert finding(line, diff=diff).status == "fail"
    assert "malformed diff" in finding(line, diff=diff).evidence


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*DIFF.splitlines(), "", '--- "\\', "diff --git a/x b/y", "\\"])))
def test_no_diff_breaks_a_verifier(lines):
    output = Output(task_id="t", diff="\n".join(lines))
    findings = verify(output, load("max_diff_lines: 1", "forbidden_paths: src"))
    assert "error" not in {found.status for found in findings}
    assert len(side_of(output, findings).evidence) == 2


def test_no_real_patch_is_called_malformed():
    path = shared_data("swe_bench_lite/20240402_sweagent_gpt4/predictions.jsonl.gz")
    patches = [
        json.loads(row)["model_patch"] for row in gzip.decompress(path.read_bytes()).splitlines()
    ]
    limit = load("max_diff_lines: 100000")
    assert {status_of(verify(Output(task_id="t", diff=p), limit)) for p in patches} == {"pass"}


def test_crash_and_recorded_checks_are_findings_without_any_verifier():
    output = Output(task_id="t", crash="exit status 1", checks={"tests": False, "lint": True})
    assert verify(output, load("command: ['true']")) == (
        Finding(verifier="no_crash", status="fail", evidence="exit status 1"),
        Finding(verifier="lint", status="pass"),
        Finding(verifier="tests", status="fail"),
    )


@pytest.mark.parametrize("line", ["required_patterns: '%s'", "json_schema: {pattern: '%s'}"])
def test_pattern_that_runs_away_is_an_error_not_a_fail(line, monkeypatch):
    monkeypatch.setattr(rules, "PATTERN_SECONDS", 0.05)
    assert finding(line % "(a|aa)+$", text=json.dumps("a" * 80 + "!")).status == "error"


def test_schema_that_loops_is_an_error_not_a_fail():
    assert finding("json_schema: {$ref: '#'}", text="1").status == "error"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["required_patterns: '('"], "not a regular expression"),
        (["json_schema: {type: objekt}"], "not a JSON Schema"),
        (["json_schema: {items: {$ref: 'other.json'}}"], "fetches nothing"),
        (["json_schema: {$ref: '#/$defs/absent'}"], "not part of this schema"),
        (["forbidden_paths: '# note'"], "matches no path"),
        (["banned_terms: []"], "at least 1"),
        (["max_length: 5"], "exactly one of"),
        (["{max_chars: 5, banned_terms: x}"], "exactly one of"),
        (["secrets", "secrets: true"], 'two verifiers are named "secrets"'),
        (["{name: no_crash, max_chars: 5}"], "built-in"),
    ],
)
def test_bad_verifier_is_refused_on_load(lines, message):
    with pytest.raises(ValidationError, match=message):
        load(*lines)
