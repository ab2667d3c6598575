import re

import pytest

from pairwise.cli.terminal.console import out
from tests.arena import write_jsonl
from tests.commands import invoke
from tests.judge_server import Response, by_quality, verdict

JARGON = re.compile(
    r"anchor|bradley|flip|baseline|packet|kappa|\bprior\b|floor|separated|incumbent|verifier"
    r"|outcome|probe|sentinel|drift|golden|rating|\bsound\b",
    re.IGNORECASE,
)


@pytest.fixture
def screen(memory_arena, monkeypatch):
    """What a command prints in a terminal of 100 columns, with the default store."""
    monkeypatch.setattr(out, "_width", 100)
    monkeypatch.setattr(out, "_force_terminal", True)
    monkeypatch.setattr(out, "_color_system", None)
    monkeypatch.setenv("PAIRWISE_STORE", str(memory_arena.store))
    return lambda *arguments: invoke(memory_arena, *arguments).stdout


def flat(text):
    return " ".join(text.split())


def assert_plain_and_on_one_screen(text):
    lines = text.splitlines()
    assert len(lines) <= 24, text
    assert max(map(len, lines)) <= 100, text
    # A key or a command is given as it must be typed.
    assert not JARGON.findall(re.sub("`[^`]*`", "", text)), text


def test_two_candidates_get_the_whole_answer_on_one_screen_in_plain_words(memory_arena, screen):
    arena = memory_arena
    arena.field({}, tasks=60)
    tasks = (
        {"id": f"t{n}", "prompt": f"real task {n}", "tags": ["billing" if n < 15 else "other"]}
        for n in range(60)
    )
    write_jsonl(arena.folder / "tasks.jsonl", tasks)
    arena.add("v1", 5, lambda n: {"checks": {"tests": n != 20}})
    arena.add(
        "v2", lambda n: 1 if n < 15 else 7 if n < 57 else 5, lambda n: {"checks": {"tests": True}}
    )
    arena.settings["incumbent"] = "v1"
    arena.judge["price"] = {"input": 2, "output": 10}
    first, second = screen("run"), screen("run", "--fresh")
    for text in first, second:
        assert_plain_and_on_one_screen(text)
        assert text.startswith("v2 beats v1: it wins 72% of 60 tasks (95% interval ")
        for fact in (
            "v2 won 42, tied 3 and lost 15",
            "v2 60 of 60, v1 59 of 60",
            "But .* worse .*on billing",
            "is unchanged .*40 of 40",
            r"reads these outputs \w",
            "agrees with people not tested",
            r"Cost: \d+ judge calls, [\d,]+ tokens, \$0\.\d+",
        ):
            assert re.search(fact, flat(text)), fact
    # The first batch had nothing to be compared with, and must not claim that it had.
    assert "no earlier run to compare with" in flat(first)
    assert "(100% before)" in flat(second)
    assert "Anchors" in screen("show", "--detail")


def test_warnings_about_trust_stay_on_the_first_screen(memory_arena, screen):
    memory_arena.field({"v1": 5, "v2": 7}, tasks=10)
    fickle = {f"real task {n}" for n in range(4)}
    memory_arena.server.reply = lambda s: verdict("A") if s.task in fickle else by_quality(s)
    text = screen("run")
    assert_plain_and_on_one_screen(text)
    assert "Warning: Too few tasks" in text
    assert "Warning: In 40% of comparisons, the judge named the other winner" in flat(text)


def test_lead_that_could_be_chance_names_no_winner(memory_arena, screen):
    memory_arena.field({"v1": 5, "v2": lambda n: 6 if n % 5 < 3 else 4}, tasks=20)
    text = screen("run")
    assert_plain_and_on_one_screen(text)
    assert text.startswith("No clear winner: v2's lead over v1 could be chance.")
    assert "beats" not in text


def test_incomplete_batch_gives_the_cause_and_the_command_that_goes_on(memory_arena, screen):
    memory_arena.field({"v1": 5, "v2": 7}, tasks=20)
    memory_arena.server.reply = lambda seen: (
        Response({"error": {"message": "Bad key."}}, 401)
        if len(memory_arena.pair_calls) > 10
        else by_quality(seen)
    )
    text = screen("run")
    assert_plain_and_on_one_screen(text)
    assert text.startswith("This batch is incomplete, so it has no ranking.")
    assert "Bad key." in flat(text)
    assert "Go on with: pairwise resume 'arena#1'" in text


def test_run_without_anchors_needs_no_glossary_either(memory_arena, screen):
    memory_arena.field({"v1": 5, "v2": 7}, tasks=20)
    del memory_arena.settings["anchors"]
    for text in screen("run"), screen("run", "--fresh"):
        assert_plain_and_on_one_screen(text)
        assert text.startswith("v2 beats v1")


@pytest.mark.parametrize("critical", [False, True])
@pytest.mark.parametrize("missed", [3, 10])
def test_quarantine_is_told_in_plain_words(memory_arena, screen, missed, critical):
    arena = memory_arena
    arena.field({"v1": 5, "v2": 7}, tasks=20)
    arena.anchors = [
        arena.anchor(n, id=f"q{n}", task=f"question {n}", critical=critical) for n in range(40)
    ]
    screen("run")
    hard = {f"question {n}" for n in range(missed)}
    arena.server.reply = lambda seen: verdict("tie") if seen.task in hard else by_quality(seen)
    arena.settings["calibration"] = {"recheck": "full"}
    text = screen("run", "--fresh")
    assert_plain_and_on_one_screen(text)
    assert text.startswith("This batch is quarantined, so it has no ranking.")
    assert re.search(r"Before, the judge chose \w: .* Now it chose a tie", flat(text))
    review = screen("review", "show", "latest")
    assert re.match("Judge arena .*known answer", review)
    assert not JARGON.findall(re.sub("`[^`]*`", "", review)), review
