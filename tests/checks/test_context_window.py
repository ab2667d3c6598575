import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.checks.context_window import pair_size
from pairwise.checks.cut_prompts import Cut
from pairwise.records.judging.pairs import Failure
from tests.checks.fakes import (
    Judge,
    fired,
    long_pair,
    make_anchors,
    make_monitor,
    shown_texts,
    verdict,
)

WINDOW = 4096 * 4
CUTS = {
    "start": lambda packet: packet[-WINDOW:],
    "middle": lambda packet: packet[: WINDOW // 2] + packet[-WINDOW // 2 :],
    "end": lambda packet: packet[:WINDOW],
}


class Cutting(Judge):
    """Guesses unless both answers are in what the server kept."""

    def __init__(self, cut, guesses):
        super().__init__()
        self.cut, self.guesses = cut, guesses

    def reply(self, question):
        packet = "\n".join([question.pair.task, *shown_texts(question)])
        seen = CUTS[self.cut](packet) if len(packet) > WINDOW else packet
        if question.purpose == "padded" and not ("GOOD" in seen and "BAD" in seen):
            return verdict(self.rng.choice(self.guesses))
        return super().reply(question)


def probed(judge, chars=20_000, **options):
    monitor = make_monitor(make_anchors(20), longest=long_pair(chars), **options)
    monitor.open(judge)
    return monitor


@pytest.mark.parametrize("guesses", ["A", "B", "AB", ["tie"]])
@pytest.mark.parametrize("cut", CUTS)
def test_server_that_cuts_long_prompts_is_quarantined(cut, guesses):
    monitor = probed(Cutting(cut, guesses))
    assert fired(monitor) == [("padded", "opening")]
    assert "(20,005 bytes), and 0 with hardly any padding" in monitor.report().alarms[0].message


@pytest.mark.parametrize("cut", CUTS)
def test_that_server_passes_while_the_packets_fit(cut):
    assert fired(probed(Cutting(cut, "AB"), chars=15_000)) == []


def test_counts_that_show_a_cut_quarantine_without_a_missed_anchor():
    monitor = make_monitor(
        make_anchors(20),
        longest=long_pair(20_000),
        check_counts=lambda _: Cut(2050, 4500, 2000, 2100),
    )
    monitor.open(Judge())
    assert fired(monitor) == [("padded", "opening")]
    assert "OLLAMA_CONTEXT_LENGTH" in monitor.report().alarms[0].message


def test_padding_cannot_accuse_a_server_whose_counts_show_that_the_longest_pair_fits():
    monitor = make_monitor(make_anchors(20), longest=long_pair(20_000), check_counts=lambda _: True)
    assert monitor.open(Cutting("start", "AB"))


def test_noisy_judge_is_not_accused_of_cutting():
    for seed in range(40):
        assert fired(probed(Judge(noise=0.25, seed=seed), floor=0.5)) == []


def test_judge_that_any_padding_puts_off_gets_a_warning():
    health = probed(Judge(lambda question: question.purpose == "padded")).report()
    assert health.sound
    assert "proved nothing" in health.warnings[0]


def test_server_that_refuses_long_prompts_openly_gets_a_warning():
    def refusing(questions):
        refusal = Failure(kind="too_long", detail="context length exceeded")
        return [refusal if q.purpose == "padded" else Judge().reply(q) for q in questions]

    health = probed(refusing).report()
    assert health.sound
    assert "refused a test prompt" in health.warnings[0]


@settings(derandomize=True, deadline=None)
@given(st.integers(4100, 300_000), st.integers(100, 100_000))
def test_probe_is_as_long_as_the_longest_pair_within_the_limit_per_output(chars, limit):
    longest = long_pair(chars)
    plan = make_monitor(make_anchors(4), longest=longest, max_output_chars=limit).plan()
    questions = next(line for line in plan.checks if line.name == "padded probe").questions[2:]
    assert questions
    for question in questions:
        assert max(map(len, shown_texts(question))) <= limit
        assert 0 <= pair_size(longest) - pair_size(question.pair) < 10


@pytest.mark.parametrize(("taste", "warned"), [("longer", True), ("first", False)])
def test_preferring_a_wordier_copy_warns(taste, warned):
    def judge(questions):
        return [
            verdict("B" if taste == "longer" and not q.swapped else "A")
            if q.purpose == "wordier"
            else Judge().reply(q)
            for q in questions
        ]

    health = probed(judge, chars=100).report()
    assert health.sound
    assert any("wordier copy" in warning for warning in health.warnings) == warned
