import random
import re

import pytest

from pairwise.checks.cut_prompts import Counted, Cut, CutCheck
from pairwise.providers.prices import size_of
from pairwise.records.settings.models import Prompt

WINDOW = 4096
RUBRIC = "Compare the two outputs, and say which of them is the better one. " * 30
TOKEN = re.compile(r" ?[a-z]+|-{1,32}| +|.", re.IGNORECASE | re.DOTALL)
TEXTS = {"prose": " some words", "numbers": "12.5,", "Chinese": "这个回答", "dashes": "-" * 32}
CUTTING = {
    "its window": lambda n: min(n, WINDOW),
    "half": lambda n: n if n <= WINDOW else 2050,
    "by blocks": lambda n: n if n <= WINDOW else 2048 + n % 2048,
}


def tokens(prompt):
    return len(TOKEN.findall(prompt.system + prompt.user))


def prompt_of(kind, length):
    each = len(TOKEN.findall(TEXTS[kind]))
    return Prompt(system=RUBRIC, user=TEXTS[kind] * ((length - len(TOKEN.findall(RUBRIC))) // each))


FITTING = [prompt_of(kind, n) for n in range(1200, 4000, 700) for kind in TEXTS]


class Server:
    def __init__(self, report):
        self.report, self.extra_calls = report, 0
        self.check = CutCheck(lambda prompt: prompt, self.count)

    def count(self, prompts):
        self.extra_calls += len(prompts)
        return [self.report(tokens(prompt)) for prompt in prompts]

    def seen(self, prompt):
        return Counted(self.report(tokens(prompt)), size_of(prompt))

    def judge(self, prompts):
        for prompt in prompts:
            self.check.observe(prompt, self.seen(prompt))
            if self.check.due and (cut := self.check.check(last=False)):
                return cut
        return self.check.check(last=True)


@pytest.mark.parametrize("length", [4500, 20_000])
@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("reports", ["its window", "half"])
def test_one_cut_prompt_is_found_among_others_of_every_kind(reports, kind, length):
    server, long = Server(CUTTING[reports]), prompt_of(kind, length)
    cut = server.judge([*FITTING[:5], long, *FITTING[5:]])
    assert cut.covers(server.seen(long).tokens)
    assert not any(cut.covers(tokens(prompt)) for prompt in FITTING)


def test_server_that_drops_blocks_keeps_no_verdict_that_it_may_have_cut():
    server, long = Server(CUTTING["by blocks"]), [prompt_of("prose", n) for n in (4500, 7900)]
    cut = server.judge(long)
    assert all(cut.covers(server.seen(prompt).tokens) for prompt in long)


@pytest.mark.parametrize("reports", CUTTING)
def test_server_is_not_accused_while_every_prompt_fits_its_window(reports):
    server = Server(CUTTING[reports])
    assert server.judge([*FITTING, prompt_of("prose", 2050), prompt_of("prose", 4090)]) is None
    assert server.extra_calls <= 30


@pytest.mark.parametrize(
    "report",
    [
        lambda n: n,
        lambda n: n + 900,
        lambda n: n // 3,
        lambda n: n - random.choice([0, 400]),
        lambda n: -(-n // 128) * 128,
        lambda n: n if n <= WINDOW else float("inf"),
        lambda n: 2050,
        lambda n: random.randint(2000, 2100),
        lambda n: random.randint(1, 5000),
        lambda n: 0,
    ],
)
def test_server_that_cuts_nothing_is_never_accused_whatever_it_counts(report):
    for seed in range(3):
        random.seed(seed)
        server = Server(report)
        assert not isinstance(server.check.open(FITTING[-1]), Cut)
        assert server.judge(FITTING) is None


def test_wide_window_takes_two_calls_for_the_whole_batch():
    server = Server(lambda n: n)
    assert server.check.open(FITTING[-1]) is False
    assert (server.judge(FITTING), server.extra_calls) == (None, 2)


@pytest.mark.parametrize("reports", ["its window", "half"])
def test_cut_is_found_after_the_window_was_raised(reports):
    before, long = Server(CUTTING[reports]), prompt_of("numbers", 4500)
    earlier = {before.seen(prompt): prompt for prompt in [*FITTING, long]}
    (cut,) = Server(lambda n: n).check.recount(earlier)
    assert [seen for seen in earlier if cut.covers(seen.tokens)] == [before.seen(long)]
