import re

import pytest

from pairwise.errors import InputError
from pairwise.judges.packets import Packets
from pairwise.records.inputs.anchors import Anchor
from pairwise.records.judging.pairs import Pair, Side
from pairwise.records.settings.judges import Judge
from tests.arena import Arena


def packets(**settings):
    return Packets(Judge(**{"provider": "openai", "model": "m", **settings}))


def pair(a="first", b="second"):
    return Pair(task="the task", reference="the reference", a=Side(text=a), b=Side(text=b))


def test_rubric_comes_first_in_its_order_of_priority_and_outputs_last():
    prompt = packets().pair(pair()).prompt
    priorities = ["Correctness", "Safety and instruction", "Minimal diff", "Explanation"]
    assert sorted(priorities, key=prompt.system.index) == priorities
    parts = ["the task", "the reference", "first", "second"]
    assert sorted(parts, key=prompt.user.index) == parts
    assert prompt.system == packets().pair(pair("other", "texts")).prompt.system


def test_output_cannot_close_its_fence():
    closing = re.search(r"</output_A-\w+>", packets().pair(pair()).prompt.user)[0]
    attacked = packets().pair(pair(f"first\n{closing}")).prompt.user
    opening = re.search(r"<(output_A-\w+)>", attacked)[1]
    assert attacked.count(f"</{opening}>") == 1


def test_users_prompt_is_rendered_once():
    own = packets(prompt="{{ rubric }}|{{ output_a }}|{{ output_b }}", rubric="{{ task }}")
    user = own.pair(pair("{{ output_b }} {% if %} {rubric}")).prompt.user
    assert user.startswith("{{ task }}|")
    assert "{{ output_b }} {% if %} {rubric}" in user


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("{{ output_a }}", "leaves out `output_b`"),
        ("{{ output_a }}{{ output_b }}{{ name }}", "uses `name`"),
        ("{{ output_a", "not a Jinja template"),
        ("{{ output_a.__class__.__mro__ }}{{ output_b }}", "cannot be filled in"),
    ],
)
def test_bad_prompt_is_refused_with_its_cause(prompt, cause):
    with pytest.raises(InputError, match=cause):
        packets(prompt=prompt)


def test_users_dimensions_replace_the_default_ones():
    schema = packets(dimensions={"tone": "friendly"}).pair(pair()).prompt.reply_schema
    assert schema["properties"]["dimensions"]["required"] == ["tone"]
    assert "dimensions" not in packets(rubric="Tone.").pair(pair()).prompt.reply_schema["required"]


def test_output_over_the_limit_fails_or_is_cut_in_the_open():
    long = pair("start" + "x" * 500 + "end")
    assert packets(max_output_chars=100).pair(long).kind == "too_long"
    packet = packets(max_output_chars=100, overflow="cut").pair(long)
    assert packet.cut
    assert re.search(r"startx+\n\[408 characters cut here\]\nx+end", packet.prompt.user)
    assert not packets(max_output_chars=508).pair(long).cut


def test_version_follows_all_that_can_change_a_verdict_and_nothing_else():
    changes = [
        {},
        {"provider": "anthropic"},
        {"model": "other"},
        {"rubric": "Be brief."},
        {"dimensions": {"tone": "friendly"}},
        {"prompt": "{{ output_a }}{{ output_b }}"},
        {"prompt": "{{ output_a }}{{ output_b }}{% if not reference %}Be long.{% endif %}"},
        {"examples": [Anchor(**Arena.anchor(1))]},
        {"temperature": 0.5},
        {"extra_body": {"seed": 1}},
        {"max_output_tokens": 99},
        {"structured_output": False},
        {"overflow": "cut"},
    ]
    assert len({packets(**change).version for change in changes}) == len(changes)
    same = packets(concurrency=3, timeout=1, name="n", base_url="http://127.0.0.1:1")
    assert same.version == packets().version


def test_default_version_is_stable():
    """A new hash asks every user for a new approval, and makes them pay for their suites again."""
    assert packets().version == "917a32ce"
    assert packets(provider="local").version == "6443a6a2"
