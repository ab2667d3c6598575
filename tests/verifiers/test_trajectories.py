import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.records.inputs.tasks import Output
from pairwise.records.inputs.trajectories import Step
from pairwise.records.settings.verifiers import PassRate
from pairwise.verifiers.judge_view import side_of, step_views
from pairwise.verifiers.pass_rates import summarise_findings
from pairwise.verifiers.steps import events_of
from pairwise.verifiers.trajectories import summarise_trajectories
from pairwise.verifiers.verify import verify
from tests.shared_data import shared_data


def call(name, arguments="{}", result="ok"):
    """Every call has the same id, as in some real logs."""
    function = {"name": name, "arguments": arguments}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]


def output(*turns, **fields):
    return Output(**{"task_id": "t", **fields}, messages=[m for turn in turns for m in turn])


def steps_of(output):
    return [event for event in events_of(output.messages) if isinstance(event, Step)]


def trajectory_figures(output):
    return summarise_trajectories([output])


USER = [{"role": "user", "content": "Again, please."}]
GET = call("get_order")
PAY = call("pay", '{"sum": 2}')
BAD_PAY = call("pay", '{"sum": 1}', "Error: the sum is wrong")
PAY_OUTAGE = call("pay", '{"sum": 1}', "Error: timed out")


def test_openai_and_anthropic_lists_give_the_same_steps():
    use = {"type": "tool_use", "id": "x", "name": "mcp__shop__get-order", "input": {"a": 1, "b": 2}}
    result = {
        "type": "tool_result",
        "tool_use_id": "x",
        "content": [{"type": "text", "text": "ok"}],
    }
    anthropic = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    (step,) = steps_of(output(anthropic))
    assert [step] == steps_of(output(call("functions.getOrder", '{"b": 2.0, "a": 1}')))
    assert (step.tool, step.arguments, step.result) == ("get_order", '{"a":1,"b":2}', "ok")


@pytest.mark.parametrize(
    ("turns", "unnecessary", "retries"),
    [
        ([GET, GET, GET], 2, 0),
        ([GET, call("list_flights"), USER, GET], 1, 0),
        ([GET, PAY, GET], 0, 0),
        ([GET, call("find_and_replace"), GET], 0, 0),
        ([GET, call("get_order", result="shipped")], 0, 0),
        ([GET, BAD_PAY, GET], 1, 0),
        ([PAY, PAY], 1, 0),
        ([PAY, USER, PAY], 0, 0),
        ([BAD_PAY, GET, PAY], 0, 1),
        ([BAD_PAY, BAD_PAY, PAY], 1, 1),
        ([call("pay", '{"sum": '), PAY], 0, 1),
        ([PAY_OUTAGE, PAY_OUTAGE, PAY], 0, 0),
        ([call("pay", result='{"error": null}'), PAY], 0, 0),
        ([call("pay", result='{"error": "no sum"}'), PAY], 0, 1),
        ([call("sh", '{"command": "make"}', "Error: 2"), call("sh", '{"command": "ls"}')], 0, 0),
    ],
)
def test_unnecessary_calls_and_retries_are_counted_apart(turns, unnecessary, retries):
    figures = trajectory_figures(output(*turns))
    assert (figures.unnecessary_calls, figures.retries) == (unnecessary, retries)


def test_parallel_call_is_not_a_retry():
    both = {**BAD_PAY[0], "tool_calls": BAD_PAY[0]["tool_calls"] + PAY[0]["tool_calls"]}
    parallel = output([both, BAD_PAY[1], PAY[1]])
    assert [step.failed for step in steps_of(parallel)] == [True, False]
    assert trajectory_figures(parallel).retries == 0


def test_malformed_arguments_are_counted_and_shown():
    broken = output(call("pay", "{oops"), call("pay", "[" * 9999))
    assert trajectory_figures(broken).malformed_calls == 2
    assert "call 1: pay({oops) [malformed] -> ok" in side_of(broken, ()).trajectory


@pytest.mark.parametrize(("second", "variation"), [(PAY, 0), (BAD_PAY, 0.5), (GET, 1), (USER, 1)])
def test_variation_compares_trials_of_one_task(second, variation):
    trials = [output(PAY), output(second, trial=1), output(GET, task_id="other")]
    summary = summarise_trajectories(trials)
    assert (summary.variation, summary.repeated_tasks) == (variation, 1)


def test_figures_that_cannot_be_known_are_absent():
    assert summarise_trajectories([output()]) is None
    assert summarise_trajectories([output(PAY)]).variation is None


words = st.sampled_from(
    "role assistant user tool content tool_calls function name arguments id type tool_use "  # noqa: SIM905
    "tool_result input text custom function_call".split()
)
values = st.recursive(
    words | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)
roles = st.sampled_from(["assistant", "tool", "user"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.fixed_dictionaries({"role": roles, "content": values, "tool_calls": values})))
def test_any_message_list_gives_one_view_for_each_call(messages):
    calls = trajectory_figures(output(messages)).calls if messages else 0
    assert len(step_views(output(messages))) == calls


def test_long_trajectory_is_shown_in_bounded_form():
    reads = [call("read", json.dumps({"n": n}), "x " * 2000) for n in range(300)]
    long = output(USER, GET, *reads, GET)
    views = step_views(long)
    assert max(map(len, views)) < 4000
    assert "Again, please." in views[-1]
    assert "last made here:\ncall 1: get_order({}) -> ok" in views[-1]
    assert "[183 lines left out]" in side_of(long, ()).trajectory


def test_side_shows_evidence_only_when_given_and_never_the_system_prompt():
    diff = "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-a\n+b\n+c\n"
    system = [{"role": "system", "content": "You are v2."}]
    answer = [{"role": "assistant", "content": "Done."}]
    full = output(system, GET, answer, text="Done.", diff=diff, checks={"tests": False})
    side = side_of(full, verify(full, []))
    assert (side.diff_summary, side.evidence) == ("1 file, +2 -1", ("tests: fail",))
    assert side.trajectory == "call 1: get_order({}) -> ok"
    assert side_of(full, ()) == side.model_copy(update={"evidence": ()})


def test_missing_output_lowers_the_pass_rate_of_recorded_checks():
    outputs = [output(checks={"tests": True}), output(task_id="hard", crash="no output")]
    summary = summarise_findings((o.task_id, verify(o, [])) for o in outputs)
    half = PassRate(passed=1, failed=1, errors=0)
    assert (summary.overall, summary.verifiers) == (half, {"tests": half, "no_crash": half})


def test_tau_bench_gives_its_published_pass_hat_k_and_the_three_figures():
    rows = json.loads(gzip.decompress(shared_data("tau_bench/gpt-4o-airline.json.gz").read_bytes()))
    outputs = [output(r["traj"], task_id=r["task_id"], checks={"ok": r["reward"]}) for r in rows]
    rates = summarise_findings((o.task_id, verify(o, [])) for o in outputs)
    assert rates.pass_hat_k == pytest.approx((0.420, 0.273, 0.220, 0.200), abs=0.0005)
    summary = summarise_trajectories(outputs)
    assert (summary.calls, summary.unnecessary_calls, summary.retries) == (1164, 26, 52)
    assert summary.variation == pytest.approx(0.531, abs=0.0005)
