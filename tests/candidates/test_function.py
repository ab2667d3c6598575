"""Python functions as candidates."""

import asyncio
import functools
import signal
import sys
import threading

import pytest

import pairwise
from pairwise.batch.outputs import functions
from pairwise.store.store import open_store
from tests.readers.projects import refusal

ROWS = [{"question": f"real task {n}", "old": f"old {n}, quality 4"} for n in range(6)]


@pytest.fixture
def run(memory_arena, monkeypatch):
    monkeypatch.chdir(memory_arena.write().parent)

    def run(*candidates, **more):
        settings = {"judge": memory_arena.judge, "anchors": "anchors.yaml", **more}
        return pairwise.run(ROWS, candidates=["old", *candidates], **settings)

    return run


def outputs(name):
    with open_store(None) as store:
        stored = store.outputs.of(store.batches.find("latest"))
        return [item.output for item in stored if item.candidate == name]


def test_closures_and_async_functions_run_concurrently(run):
    def answering(quality):
        together = threading.Barrier(len(ROWS), timeout=30)  # No barrier can be pickled.

        def answer(prompt):
            together.wait()
            return f"{prompt}, quality {quality}"

        return answer

    together, loops = asyncio.Barrier(len(ROWS)), set()

    async def best(prompt, quality):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(together.wait(), 30)
        return {"output": f"{prompt}, quality {quality}", "cost": 0.5}

    result = run(answering(2), answering(6), functools.partial(best, quality=8))
    assert [s.candidate for s in result.ranking] == ["best", "answer_2", "old", "answer"]
    assert {output.cost for output in outputs("best")} == {0.5}
    run({"name": "again", "function": lambda prompt: best(prompt, 8)})
    assert len(loops) == 1  # An async client stays usable from one run to the next.


def test_a_call_that_fails_is_a_crashed_output_and_shows_no_key(run, monkeypatch, caplog):
    monkeypatch.setenv("SOME_API_KEY", "sk-very-secret-0123")
    hang = threading.Event()

    async def leave():
        sys.exit(3)

    def refuse():
        raise ValueError("bad key sk-very-secret-0123")

    ways = [refuse, leave, lambda: None, object, lambda: 7, lambda: {"a": "é"}]
    hung = {"name": "hung", "function": lambda _: hang.wait(), "timeout": 0.01}
    try:
        result = run({"name": "new", "function": lambda p: ways[int(p[-1])]()}, hung)
    finally:
        hang.set()
    assert result.status == "trusted"
    assert {output.crash or output.text for output in outputs("new")} == {
        "raised ValueError: bad key [masked: SOME_API_KEY]",
        "raised SystemExit: 3",
        "returned None, which is neither text nor JSON",
        "returned an instance of object, which is neither text nor JSON",
        "7",
        '{"a": "é"}',
    }
    assert {output.crash for output in outputs("hung")} == {"timed out after 0.01 s"}
    assert caplog.text.count('"hung" timed out after 0.01 s, on task') == 1
    stderr = "".join(output.stderr for output in outputs("new"))
    assert "in refuse" in stderr
    assert "very-secret" not in stderr


@pytest.mark.parametrize("elsewhere", [False, True])
def test_an_interrupt_keeps_every_output_and_the_batch_resumes(run, monkeypatch, elsewhere):
    asked, stop = [], threading.Event()

    def new(prompt):
        asked.append(prompt)
        if len(asked) == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            stop.wait(30)
        return f"{prompt}, quality 8"

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
    try:
        with pytest.raises(KeyboardInterrupt, match=r"pairwise\.resume"):
            run({"function": new, "concurrency": 1}, stop=stop)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (pairwise.show("latest").status, len(outputs("new"))) == ("incomplete", 2)
    if elsewhere:
        monkeypatch.setattr(functions, "_kept", {})
        assert 'still needs 4 outputs of "new"' in refusal(pairwise.resume, "latest")
        assert 'no function candidate "len"' in refusal(pairwise.resume, "latest", candidates=[len])
    result = pairwise.resume("latest", candidates=[new] * elsewhere)
    assert (result.ranking[0].candidate, len(asked)) == ("new", len(ROWS))


def test_a_batch_that_has_all_outputs_resumes_without_its_functions(run, server, monkeypatch):
    stop = threading.Event()

    def stop_at_the_judge(progress):
        if server.requests:
            stop.set()

    halted = run(lambda prompt: f"{prompt}, quality 8", progress=stop_at_the_judge, stop=stop)
    monkeypatch.setattr(functions, "_kept", {})
    assert (halted.status, pairwise.resume("latest").ranking[0].candidate) == (
        "incomplete",
        "lambda",
    )


def test_a_tournament_file_cannot_name_a_function(files):
    files.settings["candidates"][1] = {"name": "new", "function": "new"}
    assert "a file cannot hold a `function`" in refusal(files.dry_run)
