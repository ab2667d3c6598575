import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pairwise.candidates.command import run_command
from pairwise.errors import InputError, StoppedError
from pairwise.processes.environment import check_command
from pairwise.records.inputs.tasks import File, Task
from pairwise.records.settings.candidates import CommandCandidate

FOLDERS = {
    "project": {"app.py": File(content=b"a\nb\n"), "old.txt": File(content=b"old\n")},
    "agent.sh": {"agent.sh": File(content=b"#!/bin/sh\necho ran\n", executable=True)},
}
TASK = Task(id="t1", prompt="Fix it", reference="the answer", tags=("easy",), workspace="project")
KEY = "k3y-" + "9f8e7d6c5b4a"


def running(script, task=TASK, environ=os.environ, **settings):
    candidate = CommandCandidate(name="agent", command=("sh", "-c", script), **settings)
    return run_command(candidate, task, 2, FOLDERS, environ)


def run(script, **settings):
    return asyncio.run(running(script, **settings))


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_command_gets_the_task_without_its_reference():
    output = run("cat")
    assert json.loads(output.text) == {"id": "t1", "prompt": "Fix it", "tags": ["easy"], "trial": 2}
    assert (output.task_id, output.trial, output.crash, output.diff) == ("t1", 2, None, None)


def test_command_gets_the_turns_of_a_conversation():
    turns = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]
    output = run("cat", task=Task(id="t", prompt="Hi", turns=turns))
    assert json.loads(output.text)["turns"] == turns


@pytest.mark.parametrize(
    ("name", "levels", "crash"),
    [
        ("d", 150, None),
        ("d", 1500, "left folders nested more than 200 deep"),
        ("d" * 200, 40, "left an unreadable workspace: File name too long"),
        ("node_modules", 1500, None),
    ],
)
def test_deep_folders_crash_only_that_output_and_are_removed(name, levels, crash):
    nest = f"import os; [(os.mkdir('{name}'), os.chdir('{name}')) for _ in range({levels})]"
    output = run(f'pwd; {sys.executable} -S -c "{nest}"')
    assert output.crash == crash
    assert not os.path.lexists(output.text)


def test_command_need_not_read_a_long_task():
    assert run("echo done", task=Task(id="t", prompt="x" * 2_000_000)).text == "done"


def test_command_sees_only_the_variables_that_it_asks_for():
    environ = {"PATH": os.defpath, "MODE": "quick", "JUDGE_KEY": KEY}
    seen = run("env", environ=environ, env=["MODE"]).text
    assert "MODE=quick" in seen
    assert "JUDGE_KEY" not in seen


def test_passed_secret_reaches_no_part_of_the_output():
    script = 'echo $MY_KEY $MODEL; echo $MY_KEY >&2; echo $MY_KEY > "$MY_KEY.txt"'
    environ = {**os.environ, "MY_KEY": KEY, "MODEL": "small-2"}
    output = run(script, environ=environ, env=["MY_KEY", "MODEL"])
    assert KEY not in repr(output)
    assert output.text == "[masked: MY_KEY] small-2"
    assert output.secrets == ("value of MY_KEY",)


def test_passed_secret_of_several_lines_is_masked_in_a_diff():
    environ = {**os.environ, "PEM": "first-line-of-it\nsecond-line-of-it"}
    assert "line-of-it" not in repr(run('echo "$PEM" > out', environ=environ, env=["PEM"]))


def test_changes_leave_out_own_files_caches_links_and_pipes():
    output = run(
        "echo c >> app.py; rm old.txt; printf new > new.txt; echo >> agent.sh;"
        "mkdir __pycache__; touch __pycache__/x; ln -s app.py link; mkfifo pipe",
        files=["agent.sh"],
    )
    assert output.changes == {
        "app.py": File(content=b"a\nb\nc\n"),
        "new.txt": File(content=b"new"),
        "old.txt": None,
    }
    assert "@@ -1,2 +1,3 @@\n a\n b\n+c\n" in output.diff


@pytest.mark.parametrize(
    ("script", "crash"),
    [
        ("exit 3", "exit status 3"),
        ("kill -9 $$", "ended by signal 9"),
        ("yes", "printed more than 1,000,000 bytes"),
        (r"printf '\377\376'", "not UTF-8 text"),
        (r"printf 'a\0b'", "not UTF-8 text"),
        ("head -c 21000000 /dev/zero > big", "changed more than"),
        (r"""touch "$(printf '\377')" """, "name is not printable"),
    ],
)
def test_misbehaving_command_is_a_crash_that_keeps_its_stderr(script, crash):
    output = run(f"echo warned >&2; {script}")
    assert crash in output.crash
    assert output.stderr == "warned\n"
    assert output.model_dump_json()


def test_only_the_end_of_a_long_stderr_is_kept():
    stderr = run("seq 100000 >&2").stderr
    assert len(stderr) < 5000
    assert stderr.endswith("99999\n100000\n")


def test_json_stdout_carries_trajectory_and_cost():
    answer = {"output": {"a": 1}, "messages": [{"role": "user", "content": "hi"}], "cost": 0.5}
    output = run(f"echo '{json.dumps(answer)}'", stdout="json")
    assert (output.text, list(output.messages), output.cost) == (
        '{"a": 1}',
        answer["messages"],
        0.5,
    )
    assert "not a JSON object with `output`" in run("echo '{}'", stdout="json").crash


@pytest.mark.parametrize(("ending", "crash"), [("wait", "timed out after 2 s"), ("true", None)])
def test_children_and_folder_are_gone_after_a_timeout_or_an_exit(ending, crash):
    output = run(f"sleep 60 & echo $! $PWD >&2; {ending}", timeout=2)
    child, folder = output.stderr.split()
    assert output.crash == crash
    assert eventually(lambda: is_gone(child))
    assert not Path(folder).exists()


def test_child_that_leaves_the_group_and_holds_stdout_does_not_hold_up_the_task():
    code = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    output = run(f'"{sys.executable}" -c "{code}"')
    psutil.Process(int(output.text)).kill()
    assert output.crash is None


def test_children_are_gone_after_cancellation(tmp_path):
    note = tmp_path / "note"

    async def cancel():
        job = asyncio.create_task(running(f"sleep 60 & echo $! $PWD > {note}; wait"))
        await asyncio.to_thread(eventually, lambda: note.exists() and note.read_text())
        job.cancel()
        with pytest.raises(asyncio.CancelledError):
            await job

    asyncio.run(cancel())
    child, folder = note.read_text().split()
    assert eventually(lambda: is_gone(child))
    assert not Path(folder).exists()


def test_children_and_folder_are_gone_after_the_caller_is_killed(tmp_path):
    note = tmp_path / "note"
    script = f"read task; sleep 60 & echo $! $PWD > {note}; wait"
    code = (
        "import asyncio; from tests.candidates.test_command import running;"
        f"asyncio.run(running({script!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as caller:
        assert eventually(lambda: note.exists() and note.read_text())
        caller.kill()
    child, folder = note.read_text().split()
    assert eventually(lambda: is_gone(child) and not Path(folder).exists())


def test_children_are_gone_after_the_caller_is_killed_as_the_command_starts(tmp_path):
    note = tmp_path / "note"
    script = f"sleep 60 & echo $! $PWD > {note}; kill -9 $PPID; wait"
    code = (
        "import asyncio, time; from tests.candidates.test_command import running;"
        "asyncio.SubprocessProtocol.connection_made = lambda *_: time.sleep(60);"
        f"asyncio.run(running({script!r}))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode
    child, folder = note.read_text().split()
    assert eventually(lambda: is_gone(child) and not Path(folder).exists())


def test_program_from_files_runs():
    candidate = CommandCandidate(name="a", command=["./agent.sh"], files=["agent.sh"])
    check_command(candidate.command, candidate.files, FOLDERS, os.environ)
    assert asyncio.run(run_command(candidate, TASK, 0, FOLDERS, os.environ)).text == "ran"


@pytest.mark.parametrize(
    ("command", "env", "message"),
    [
        (["no-such-program"], [], "no executable `no-such-program`"),
        (["sh agent.sh"], [], r"\[sh, agent.sh\]"),
        (["./other.sh"], [], "Add it to `files`"),
        (["./app.py"], [], "chmod"),
        (["sh"], ["UNSET_NAME"], "UNSET_NAME is not set"),
    ],
)
def test_command_that_cannot_start_is_refused_beforehand(command, env, message):
    with pytest.raises(InputError, match=message):
        check_command(command, [], FOLDERS, os.environ, env)


def test_machine_without_the_program_stops_the_run_and_blames_no_candidate(tmp_path):
    with pytest.raises(StoppedError, match="cannot start `sh`"):
        run("true", environ={"PATH": str(tmp_path)})
