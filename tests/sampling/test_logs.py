"""Logs in every format and shape, whole and broken."""

import csv
import gzip
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pairwise.api.sample import sample
from pairwise.errors import InputError
from pairwise.readers import limits
from pairwise.readers.formats.log_files import Unusable
from pairwise.sampling.log_records import read_exchanges
from tests.sampling.logs import exchanges, lines, record, write_log


def said(role, content, **more):
    return {"role": role, "content": content, **more}


BRIEF, ASK, REPLY = said("system", "Be brief."), said("user", "Why?"), said("assistant", "Because.")
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
CALL_TEXT = '{"function": {"name": "find", "arguments": "{}"}}'


def drawn(log, **options):
    result = sample(log, rate=1, out=log.parent / "samples", **options)
    skipped = {p.partition(", ")[2]: each.reason for each in result.skipped for p in each.places}
    return exchanges(log.parent / "samples"), skipped


def test_every_format_gives_the_same_records(tmp_path):
    rows = [
        {
            "Request ID": n,
            "request": {"model": "m", "messages": [BRIEF, said("user", f"Why {n},\nthen?")]},
            "response": {"choices": [{"message": said("assistant", f"Because {n}.")}]},
        }
        for n in range(60)
    ]
    grid = [list(rows[0]), *([json.dumps(cell) for cell in row.values()] for row in rows)]
    write_log(tmp_path / "a.jsonl", rows)
    write_log(tmp_path / "lines.json", rows)
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=1))
    (tmp_path / "a.log-20261225.gz").write_bytes(gzip.compress((tmp_path / "a.jsonl").read_bytes()))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    for name, separator in ("a.csv.1", ";"), ("a.tsv", "\t"):
        with (tmp_path / name).open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([["Exported chats"], *grid])
    book = openpyxl.Workbook()
    for cells in grid:
        book.active.append(cells)
    book.save(tmp_path / "a.xlsx")

    logs = sorted(tmp_path.iterdir())
    result = sample(logs, rate=0.5, out=tmp_path / "samples")
    assert (result.records, result.skipped) == (60 * len(logs), ())
    assert 20 < result.drawn < 40
    assert result.repeats == result.drawn * (len(logs) - 1)


@pytest.mark.parametrize(
    ("logged", "asked"),
    [
        ({"Question": "Why?", "Answer": "Because."}, "Why?"),
        ({"system": "Be brief.", "input": "Why?", "output": "Because."}, [BRIEF, ASK]),
        ({"messages": [ASK, REPLY, ASK, REPLY]}, [ASK, REPLY, ASK]),
        ({"messages": [ASK], "response": REPLY}, "Why?"),
        ({"prompt": '{"a": 1}', "completion": "Because."}, '{"a": 1}'),
        (
            {
                "conversations": [
                    {"from": "human", "value": "Why?"},
                    {"from": "gpt", "value": "Because."},
                ]
            },
            "Why?",
        ),
        (
            {
                "request": {"body": json.dumps({"messages": [ASK]})},
                "response": {"status": 200, "body": {"choices": [{"message": REPLY}]}},
            },
            "Why?",
        ),
        (
            {
                "request": {
                    "messages": [ASK, said("assistant", None, tool_calls=[CALL]), said("tool", "7")]
                },
                "response": {"choices": [{"message": REPLY}]},
            },
            [ASK, said("assistant", CALL_TEXT), said("tool", "7")],
        ),
        (  # Anthropic
            {
                "request": {
                    "system": "Be brief.",
                    "messages": [said("user", [{"type": "text", "text": "Why?"}])],
                },
                "response": said(
                    "assistant",
                    [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Because."}],
                ),
            },
            [BRIEF, ASK],
        ),
        (  # OpenAI's Responses
            {
                "request": {"instructions": "Be brief.", "input": "Why?"},
                "response": {
                    "error": None,
                    "output": [
                        {"type": "reasoning", "summary": []},
                        said("assistant", [{"type": "output_text", "text": "Because."}]),
                    ],
                },
            },
            [BRIEF, ASK],
        ),
        (  # Gemini
            {
                "request": {"contents": [{"role": "user", "parts": [{"text": "Why?"}]}]},
                "response": {"candidates": [{"content": {"parts": [{"text": "Because."}]}}]},
            },
            "Why?",
        ),
    ],
)
def test_flat_columns_and_chat_apis_are_read_unaided(tmp_path, logged, asked):
    assert drawn(write_log(tmp_path / "a.jsonl", [logged])) == ([(asked, "Because.")], {})


@pytest.mark.parametrize("answer", [{"message": {"to": "x"}, "output": [1]}, {"role": "admin"}])
def test_a_structured_answer_stays_whole(tmp_path, answer):
    log = write_log(
        tmp_path / "a.jsonl", [record(1, response=json.dumps(answer)), record(2, response=answer)]
    )
    assert [json.loads(output) for _, output in drawn(log)[0]] == [answer, answer]


def test_other_columns_are_named_by_a_path(tmp_path):
    log = write_log(tmp_path / "a.jsonl", [{"Event": {"in": "Why?", "out": [{"t": "Because."}]}}])
    with pytest.raises(InputError, match=r"line 1: it has no prompt.\n.*--column prompt="):
        drawn(log)
    columns = {"prompt": "event.in", "output": "event.out.0.t"}
    assert drawn(log, columns=columns) == ([("Why?", "Because.")], {})


@pytest.mark.parametrize("meaning", ["id", "time", "system", "output"])
def test_a_named_column_that_no_record_has_is_refused_and_nothing_is_drawn(tmp_path, meaning):
    log = write_log(tmp_path / "a.jsonl", [record(1)])
    with pytest.raises(InputError, match=f"Correct --column {meaning}=typo"):
        drawn(log, columns={meaning: "typo"})
    assert drawn(log) == ([("question 1", "answer 1")], {})


def test_two_columns_that_could_be_the_prompt_are_refused(tmp_path):
    log = write_log(tmp_path / "a.jsonl", [{"instruction": "Sum it.", "input": "1, 2"}])
    with pytest.raises(InputError, match="both `instruction` and `input` could be the prompt"):
        drawn(log)


def test_a_log_without_responses_gives_tasks_alone_and_an_empty_one_nothing(tmp_path):
    assert sample(write_log(tmp_path / "a.jsonl", []), rate=1, out=tmp_path).records == 0
    result = sample(write_log(tmp_path / "a.jsonl", [{"text": "Why?"}]), rate=1, out=tmp_path)
    assert (lines(result.tasks)[0]["prompt"], result.outputs) == ("Why?", None)


def test_broken_lines_are_named_and_the_rest_is_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARS", 5000)
    picture = [said("user", [{"type": "image_url", "image_url": {"url": "data:"}}])]
    whole = [
        record(0, response={"error": {"message": "overloaded"}}),
        record(0, prompt=picture),
        record(0, prompt="x" * 12_000),
        {"level": "info"},
        record(0, prompt="cut \ud83d"),
        record(2),
    ]
    log = write_log(tmp_path / "a.jsonl", whole)
    first, last = (json.dumps(record(n)).encode() for n in (1, 3))
    top = b"\0" * 7000 + first + b'\n{"prompt": "cut\n\n{"prompt": "\xff"}\n' + b"[" * 4000 + b"\n"
    log.write_bytes(top + log.read_bytes() + last[:20])
    assert drawn(log) == (
        [("question 1", "answer 1"), ("cut \ufffd", "answer 0"), ("question 2", "answer 2")],
        {
            "line 2": "it is not one JSON object",
            "line 4": "it is not UTF-8 text",
            "line 5": "it is not one JSON object",
            "line 6": "it has no response",
            "line 7": "it holds an image or a file, and judges are shown only text",
            "line 8": "the line is too long",
            "line 9": "it has no prompt",
            "line 12": "it has no line break yet",
        },
    )
    log.write_bytes(log.read_bytes() + last[20:])
    assert drawn(log)[0][3:] == [("question 3", "answer 3")]


def test_broken_rows_of_a_csv_are_named_and_a_half_written_one_waits(tmp_path):
    log = tmp_path / "a.csv"
    log.write_text('prompt,output\na,1\nb\nc,2,3\n"d,4\ne,"5"\nprompt,output\n"f\nf",6\ng,half')
    assert drawn(log) == (
        [("a", "1"), ("f\nf", "6")],
        {
            "line 3": "it has more or fewer cells than the header",
            "line 4": "it has more or fewer cells than the header",
            "lines 5-6": "a quoted cell does not end properly",
            "line 10": "it has no line break yet",
        },
    )
    log.write_text(log.read_text() + " and whole\n")
    assert drawn(log)[0][2:] == [("g", "half and whole")]


def test_a_gzip_that_is_cut_gives_its_whole_lines(tmp_path):
    text = write_log(tmp_path / "a.jsonl", map(record, range(1000))).read_bytes()
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text)[:-2000])
    found, skipped = drawn(tmp_path / "a.jsonl.gz")
    assert 500 < len(found) < 1000
    assert skipped == {f"line {len(found) + 1}": "the gzip file is cut or damaged from there on"}


WORDS = st.sampled_from(
    [
        *("prompt", "request", "response", "messages", "choices", "message", "role", "content"),
        *("user", "assistant", "type", "text", "body", "output", "system", "id", "model", ""),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(st.fixed_dictionaries({"request": VALUES, "response": VALUES}), max_size=5))
def test_any_record_is_an_exchange_or_has_a_reason(tmp_path, records):
    found = list(read_exchanges([write_log(tmp_path / "a.jsonl", records)], {}))
    assert len(found) == len(records)
    assert all(each.reason if isinstance(each, Unusable) else each.asked for each in found)
