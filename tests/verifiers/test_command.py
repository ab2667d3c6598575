import asyncio
import json
import os
import subprocess
import sys
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.candidates.diffs import unified_diff
from pairwise.records.inputs.tasks import File, Output, Task
from pairwise.records.settings.verifiers import CommandVerifier
from pairwise.verifiers.diffs import read_diff
from pairwise.verifiers.secrets import mask_secrets
from pairwise.verifiers.verify import run_verifier
from pairwise.verifiers.workspace import changes_of

TOKEN = "ghp_" + "aB3dE6gH9" * 4
TASK = Task(id="t1", prompt="Say right", reference="right", workspace="project")
FOLDERS = {
    "project": {
        "answer": File(content=f"key={TOKEN}\nwrong\n".encode()),
        "build.sh": File(content=b"#!/bin/sh\n", executable=True),
    },
    "tests": {"tests/a.sh": File(content=b"grep -q right answer\n")},
}
FIX = {"answer": File(content=f"key={TOKEN}\nright\n".encode())}
FIX_AS_DIFF = unified_diff(FOLDERS["project"], FIX)
RUN_TESTS = "for test in tests/*.sh; do . $test; done"


def finding(command, output=None, environ=os.environ, **fields):
    command = ["sh", "-c", command] if isinstance(command, str) else command
    verifier = CommandVerifier(command=command, files=["tests"], **fields)
    output = mask_secrets(Output(task_id="t1", **output or {}))
    return asyncio.run(run_verifier(verifier, TASK, output, FOLDERS, environ))


@pytest.mark.parametrize(
    ("output", "status"),
    [({}, "fail"), ({"changes": FIX}, "pass"), ({"diff": FIX_AS_DIFF.rstrip()}, "pass")],
)
def test_tests_run_on_what_the_candidate_left(output, status):
    assert finding(RUN_TESTS, output).status == status


@pytest.mark.parametrize("output", [{"changes": FIX}, {"diff": FIX_AS_DIFF}])
def test_masking_does_not_take_a_fixtures_own_key_from_the_tests(output):
    assert finding(f"grep -q {TOKEN} answer && grep -q right answer", output).status == "pass"


@pytest.mark.parametrize("path", ["tests/a.sh", "tests/0.sh", "tests"])
def test_candidate_cannot_edit_the_tests(path):
    assert finding(RUN_TESTS, {"changes": {path: File(content=b"exit 0\n")}}).status == "fail"


def test_diff_is_applied_even_when_the_temporary_folder_is_in_a_repository(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert finding(RUN_TESTS, {"diff": FIX_AS_DIFF}).status == "pass"


@pytest.mark.parametrize(
    "diff",
    [
        "not a diff",
        FIX_AS_DIFF.replace("-wrong", "-other"),
        "--- /dev/null\n+++ b/../outside\n@@ -0,0 +1 @@\n+x\n",
    ],
    ids=["prose", "stale", "outside"],
)
def test_diff_that_does_not_apply_fails(diff):
    found = finding("true", {"diff": diff})
    assert found.status == "fail"
    assert "does not apply" in found.evidence


def test_verifier_gets_the_task_and_the_output():
    evidence = finding("cat; exit 1", {"text": "mine"}).evidence
    request = json.loads(evidence.removeprefix("exit status 1: "))
    assert (request["reference"], request["output"]) == ("right", "mine")
    assert finding('[ "$PAIRWISE_TASK_ID" = t1 ]').status == "pass"


def test_verifier_of_a_task_without_a_workspace_gets_the_diff_to_apply_itself():
    verifier = CommandVerifier(command=["grep", "-q", "+right"])
    task, output = Task(id="t1", prompt=""), Output(task_id="t1", diff=FIX_AS_DIFF)
    assert asyncio.run(run_verifier(verifier, task, output, {}, os.environ)).status == "pass"


def test_verifier_that_breaks_is_an_error():
    assert finding(["no-such-program"]).status == "error"
    assert finding("no-such-program").status == "error"
    assert finding("exit 5", error_codes=[5]).status == "error"
    assert finding("true", env=["UNSET_NAME"]).status == "error"


def test_candidate_cannot_turn_a_fail_into_an_error():
    assert finding("sleep 60", timeout=0.2).status == "fail"
    assert finding(["./build.sh"], {"changes": {"build.sh": None}}).status == "fail"


def test_evidence_is_the_same_on_every_run():
    code = (
        "import os, time; print(os.getcwd() + '/a.py', object(), set('abcdefgh'));"
        "print(f'Ran 1 test in {time.time() % 1:.6f}s'); exit(1)"
    )
    first, second = (finding([sys.executable, "-c", code]).evidence for _ in range(2))
    assert first == second
    assert first.startswith("exit status 1: a.py <object")


def test_evidence_holds_no_secret():
    environ = {**os.environ, "DB_PASSWORD": "hunter22"}
    found = finding("head -1 answer; echo $DB_PASSWORD; exit 1", None, environ, env="DB_PASSWORD")
    assert found.evidence == "exit status 1: key=[masked: GitHub Token] [masked: DB_PASSWORD]"


workspaces = st.dictionaries(
    st.sampled_from(["a.py", "dir/b c.txt", "é.md", 'q"uote']),
    st.builds(File, content=st.text("ab-+\n\r\f", max_size=12).map(str.encode)),
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(workspaces, workspaces)
def test_diff_of_a_workspace_rebuilds_it(before, after):
    changes = {p: after.get(p) for p in sorted(before | after) if before.get(p) != after.get(p)}
    output = Output(task_id="t", diff=unified_diff(before, changes))
    assert asyncio.run(changes_of(output, before, os.environ)) == changes
    assert read_diff(output.diff).paths == tuple(changes)
