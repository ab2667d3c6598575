"""Each tool's traps."""

import copy
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairwise
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.tournament import load_inputs
from tests.judge_server import knowing
from tests.readers.imports import samples
from tests.readers.imports.samples import (
    TOOLS,
    inspect_log,
    inspect_sample,
    promptfoo_row,
    reply,
    request,
)
from tests.readers.projects import refusal, write


def imported(folder, files, **options):
    for name, content in files.items():
        write(folder / "theirs" / name, content)
    return pairwise.import_results(folder / "theirs", folder / "ours", **options)


def answers(result):
    outputs = load_inputs(result.tournament).outputs
    return {name: {o.task_id: o.diff or o.text for o in each} for name, each in outputs.items()}


@pytest.mark.parametrize("tool", TOOLS)
def test_tool_is_recognised_and_each_model_keeps_its_answer(tmp_path, tool):
    result = imported(tmp_path, TOOLS[tool])
    assert (result.format, result.ready) == (tool, True)
    assert {name: [*each.values()] for name, each in answers(result).items()} == {
        "one": ["one"],
        "two": ["two"],
    }


def test_imported_tournament_runs(arena):
    rows = [
        {"instruction": f"Question {n}", "output": f"{model} {n}", "generator": model}
        for model in ("a", "b")
        for n in range(15)
    ]
    result = imported(arena.folder, {"all.json": rows}, judge="openai:m", base_url=arena.server.url)
    anchors = load_inputs(result.tournament).anchors
    assert anchors == read_anchors("assistant", Path())
    arena.server.reply = knowing(
        {getattr(a, f"candidate_{a.expected_winner.lower()}", "") for a in anchors}
    )
    ranking = pairwise.run(result.tournament, store=arena.store).ranking
    assert [row.candidate for row in ranking] == ["b", "a"]


def test_batch_rows_are_joined_on_their_ids_and_errors_are_no_answers(tmp_path):
    expired = {"custom_id": "c", "response": None, "error": {"code": "batch_expired"}}
    files = {
        "input.jsonl": [request(id, f"Say {id}") for id in "abc"],
        "one.jsonl": [reply("b", "one", "B"), reply("a", "one", "A", "length")],
        "one-errors.jsonl": [expired],
        "two.jsonl": [
            *(reply(id, "two", id) for id in "ca"),
            reply("b", "two", "", "content_filter"),
        ],
    }
    result = imported(tmp_path, files)
    assert answers(result) == {"one": {"a": "A", "b": "B"}, "two": {"a": "a", "c": "c"}}
    notes = " ".join(result.notes)
    assert all(words in notes for words in ("one-errors.jsonl", "token cap", "content filter"))


def test_batch_output_without_its_input_asks_for_the_prompts(tmp_path):
    assert "holds the prompts" in refusal(imported, tmp_path, {"o.jsonl": [reply("a", "m", "A")]})


def test_mt_bench_error_is_no_answer_and_a_rerun_replaces_it(tmp_path):
    said = [(81, "one", "$ERROR$"), (81, "one", "again"), (82, "one", "$ERROR$")]
    said += [(81, "two", "x"), (82, "two", "y")]
    files = {
        "question.jsonl": [{"question_id": n, "turns": [f"Q{n}"]} for n in (81, 82)],
        "answers.jsonl": [
            {"question_id": n, "model_id": model, "choices": [{"turns": [text]}]}
            for n, model, text in said
        ],
    }
    result = imported(tmp_path, files)
    assert answers(result)["one"] == {"81": "again"}
    assert [candidate.errors for candidate in result.candidates] == [1, 0]


def test_promptfoo_tells_a_failed_assertion_from_an_error_and_hides_vars(tmp_path):
    rows = [
        promptfoo_row("one", 0, {"word": "nul"}, success=False, failureReason=1, error="No match"),
        promptfoo_row("one", 1, None, success=False, failureReason=2, error="HTTP 500"),
        *(promptfoo_row("two", test, "fine") for test in (1, 0)),
    ]
    result = imported(tmp_path, {"out.json": [{"results": {"version": 3, "results": rows}}]})
    found = load_inputs(result.tournament)
    (output,) = found.outputs["one"]
    assert (json.loads(output.text), output.checks) == ({"word": "nul"}, {"assertions": False})
    assert "SECRET" not in found.model_dump_json()


def test_inspect_archive_with_zstandard_frames_attachments_and_nan(tmp_path):
    attached = inspect_sample(1, "attachment://f00", attachments={"f00": "The long answer."})
    broken = inspect_sample(2, "", error={"message": "Sandbox died"}, metadata={"x": float("nan")})
    samples.zstandard_archive(tmp_path / "theirs/one.eval", inspect_log("one", [attached, broken]))
    other = inspect_log("two", [inspect_sample(2, "b"), inspect_sample(1, "a")])
    assert answers(imported(tmp_path, {"two.json": [other]})) == {
        "one": {"quiz/1": "The long answer."},
        "two": {"quiz/1": "a", "quiz/2": "b"},
    }


def test_damaged_archive_is_named(tmp_path):
    path = samples.zstandard_archive(tmp_path / "a.eval", inspect_log("m", [inspect_sample(1, "")]))
    content = bytearray(path.read_bytes())
    content[70] ^= 1  # Within the header's packed text.
    path.write_bytes(content)
    assert "damaged" in refusal(pairwise.import_results, path, tmp_path / "ours")


def test_run_without_results_beside_runs_with_them_is_refused(tmp_path):
    files = {name: rows for name, rows in TOOLS["swe-bench"].items() if name != "two/report.json"}
    assert "could never fail a test" in refusal(imported, tmp_path, files)


def test_two_tools_need_a_choice_and_nothing_is_overwritten(tmp_path):
    files = TOOLS["alpaca-eval"] | TOOLS["mt-bench"]
    assert "Choose one with --format" in refusal(imported, tmp_path, files)
    assert not (tmp_path / "ours").exists()
    result = imported(tmp_path, files, format="mt-bench")
    result.tournament.write_text("edited")
    refusal(imported, tmp_path, files, format="mt-bench")
    assert result.tournament.read_text() == "edited"


def test_names_stay_text_in_the_tournament_file_and_out_of_paths(tmp_path):
    names = "../../x: {command: [sh]}", "No", "NO"
    rows = [{"instruction": "Hi?", "output": name, "generator": name} for name in names]
    result = imported(tmp_path, {"all.json": rows})
    assert {path.parent for path in result.files} == {tmp_path / "ours"}
    assert [[name] for name in names] == [[*each.values()] for each in answers(result).values()]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


ODD = [None, True, -1, 1.5, float("nan"), 10**30, "", " ", "\0", "\ud800", [], [None], {}, {"a": 1}]


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.sampled_from(list(TOOLS)), st.data())
def test_any_changed_or_missing_value_gives_a_tournament_or_an_input_error(tool, data):
    files = copy.deepcopy(TOOLS[tool])
    within = [place for rows in files.values() for place in places(rows)]
    holder, key = within[data.draw(st.integers(0, len(within) - 1))]
    holder[key] = data.draw(st.sampled_from([*ODD, ...]))
    if holder[key] is ...:
        del holder[key]
    result = None
    with tempfile.TemporaryDirectory() as folder:
        with suppress(pairwise.InputError):
            result = imported(Path(folder), files)
        if result and result.ready:
            assert len(answers(result)) == len(result.candidates)
