import re
import threading

import pytest

import pairwise
from pairwise.checks.cut_prompts import CutCheck
from pairwise.records.judging.pairs import Verdict
from tests.arena import write_jsonl
from tests.judge_server import Response, by_quality

NUMBERS = "quality 9. " + "1,2," * 1300


class Ollama:
    """Keeps the end of a prompt that is over its window, and then counts half of the window."""

    def __init__(self):
        self.window = 4096

    def __call__(self, seen):
        text = "".join(message["content"] for message in seen.body["messages"])
        tokens = len(re.findall(r" ?[A-Za-z]+|.", text, re.DOTALL))
        if tokens > self.window:
            seen.body["messages"][-1]["content"], tokens = seen.user[-2050:], 2050
        usage = {"prompt_tokens": tokens, "completion_tokens": 20}
        return Response({"choices": [{"message": {"content": by_quality(seen)}}], "usage": usage})


@pytest.fixture
def ollama(arena):
    """One pair is cut. Another is longer in bytes, and fits."""
    outputs = {0: "quality 9." + " wordy" * 1200, 3: NUMBERS}
    arena.field({"poor": 2}, tasks=6)
    arena.add("good", 9, lambda n: {"output": outputs.get(n, f"{n}, quality 9")})
    arena.server.reply = Ollama()
    return arena.server.reply


def judged(arena, batch):
    calls = arena.calls(batch, "pair")
    return [call.pair.task for call in calls if isinstance(call.reply, Verdict)]


def test_verdicts_on_a_cut_prompt_are_void_and_asked_again_once_the_window_is_raised(arena, ollama):
    stopped = arena.run()
    assert (stopped.status, stopped.pairs.failed, stopped.ranking) == ("incomplete", 1, None)
    assert "OLLAMA_CONTEXT_LENGTH" in stopped.reasons[0]
    assert "t3" not in judged(arena, stopped.batch)
    assert stopped.judge.health.unfinished

    ollama.window = 32_768
    result = arena.resume()
    assert (result.status, result.judge.health.habits.tie_rate) == ("trusted", 0)
    assert len(arena.calls(result.batch, "pair")) == 12 + 2


def test_resumed_batch_drops_verdicts_that_were_cut_unnoticed(arena, ollama, monkeypatch):
    stop = threading.Event()
    with monkeypatch.context() as unnoticed:
        unnoticed.setattr(CutCheck, "observe", lambda *_: None)
        arena.server.reply = lambda s: (len(arena.pair_calls) > 17 and stop.set()) or ollama(s)
        stopped = arena.run(stop=stop)
    assert (stopped.status, judged(arena, stopped.batch).count("t3")) == ("incomplete", 2)

    ollama.window, arena.server.reply = 32_768, ollama
    result = arena.resume()
    assert (result.status, result.judge.health.habits.tie_rate) == ("trusted", 0)


def test_calibration_scores_no_cut_prompt(arena, ollama):
    rows = [{**arena.anchor(n), "id": f"g{n}"} for n in range(4)]
    rows[0]["candidateA"] = NUMBERS
    rows = [
        {"id": r["id"], "task": r["task"], "candidateA": r["candidateA"]}
        | {"candidateB": r["candidateB"], "human": r["expectedWinner"]}
        for r in rows
    ]
    write_jsonl(golden := arena.folder / "golden.jsonl", rows)
    with pytest.raises(pairwise.PairwiseError, match="cuts long prompts"):
        pairwise.calibrate(arena.write(), golden=golden, store=arena.store)
    ollama.window = 32_768
    report = pairwise.calibrate(arena.write(), golden=golden, store=arena.store)
    assert [run.agreement.agreement for run in report.results] == [1]
