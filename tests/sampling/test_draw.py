"""Which records are drawn, and that none is drawn twice."""

import gzip
import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pairwise.api.sample import sample
from pairwise.errors import InputError
from tests.sampling.logs import exchanges, lines, record, write_log

RECORDS = [record(n) for n in range(2000)]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "chat.jsonl", RECORDS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "samples"


@pytest.fixture
def expected(log, tmp_path):
    """What one undisturbed job draws."""
    sample(log, rate=0.1, out=tmp_path / "expected")
    return exchanges(tmp_path / "expected")


def test_the_draw_has_the_rate_and_ignores_order_and_other_columns(expected, tmp_path, out):
    assert 160 <= len(expected) <= 240
    other = write_log(tmp_path / "other.log", [each | {"pod": 3} for each in reversed(RECORDS)])
    sample(other, rate=0.1, out=out)
    assert exchanges(out) == expected[::-1]


def test_the_draw_is_by_the_documented_hash_so_upgrades_repeat_nothing(expected):
    def share(n):
        return int(hashlib.sha256(f"r{n}\0user\0question {n}".encode()).hexdigest(), 16) / 2**256

    assert expected == [(f"question {n}", f"answer {n}") for n in range(2000) if share(n) < 0.1]


def test_grown_overlapping_and_rotated_logs_add_only_what_is_new(expected, log, tmp_path, out):
    first = sample(write_log(log, RECORDS[:800]), rate=0.1, out=out)
    rotated = tmp_path / "chat.jsonl.1.gz"
    rotated.write_bytes(gzip.compress(write_log(log, RECORDS[:1500]).read_bytes()))
    second = sample([rotated, write_log(log, RECORDS[1200:])], rate=0.1, out=out)
    assert exchanges(out) == expected
    assert first.drawn + second.drawn == len(expected)
    assert second.repeats > first.drawn
    assert sample([rotated, log], rate=0.1, out=out).drawn == 0


def test_a_raised_rate_adds_the_difference_and_a_lowered_one_nothing(expected, log, out):
    drawn = [sample(log, rate=rate, out=out).drawn for rate in (0.03, 0.1, 0.05)]
    assert sorted(exchanges(out)) == sorted(expected)
    assert (drawn[0] + drawn[1], drawn[2]) == (len(expected), 0)


def test_ids_that_start_again_are_other_records_and_new_masks_make_none(log, out):
    sample(write_log(log, [record(1)]), rate=1, out=out)
    assert sample(log, rate=1, out=out, mask=["question"]).drawn == 0
    assert sample(write_log(log, [record(2, id="r1")]), rate=1, out=out).drawn == 1


def test_without_ids_the_time_tells_equal_records_apart(log, out):
    records = [{"prompt": "hi", "output": "hello", "timestamp": time} for time in (1, 2, 2)]
    result = sample(write_log(log, records), rate=1, out=out)
    assert (result.drawn, result.repeats) == (2, 1)


def test_a_removed_sample_never_comes_back_and_edits_stay(log, out):
    sample(write_log(log, RECORDS[:2]), rate=1, out=out)
    write_log(out / "tasks.jsonl", [lines(out / "tasks.jsonl")[1] | {"reference": "mine"}])
    write_log(out / "production.jsonl", lines(out / "production.jsonl")[1:])
    sample(write_log(log, RECORDS[:3]), rate=1, out=out)
    assert [prompt for prompt, _ in exchanges(out)] == ["question 1", "question 2"]
    assert lines(out / "tasks.jsonl")[0]["reference"] == "mine"
    assert not any(b"question 0" in file.read_bytes() for file in out.iterdir())


def test_files_that_outlive_their_ledger_get_no_repeats(expected, log, out):
    sample(log, rate=0.1, out=out)
    (out / ".drawn.db").write_text("This was a database, and is long enough to be read as one." * 9)
    with pytest.raises(InputError, match="If it is damaged, remove it"):
        sample(log, rate=0.1, out=out)
    (out / ".drawn.db").unlink()
    assert sample(log, rate=0.1, out=out).drawn == 0
    assert exchanges(out) == expected


@pytest.mark.parametrize(
    ("step", "times"),
    [("Folder.add", 50), ("os.fsync", 1), ("Path.replace", 1), ("Path.replace", 2)],
)
def test_a_job_killed_at_any_step_is_finished_by_the_next(expected, log, out, step, times):
    script = f"""
import itertools, os
from pathlib import Path
from pairwise.api.sample import sample
from pairwise.sampling.folder import Folder

real, calls = {step}, itertools.count(1)
def dying(*arguments):
    real(*arguments)
    if next(calls) == {times}:
        os.kill(os.getpid(), 9)
{step} = dying
sample({str(log)!r}, rate=0.1, out={str(out)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    sample(log, rate=0.1, out=out)
    assert exchanges(out) == expected


def test_jobs_at_the_same_time_share_the_records(expected, log, out):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: sample(log, rate=0.1, out=out), range(3)))
    assert exchanges(out) == expected
    assert sum(result.drawn for result in results) == len(expected)


def test_a_missing_log_draws_nothing_and_loses_nothing(expected, log, out):
    with pytest.raises(InputError, match=r"gone\.jsonl is not a file"):
        sample([log, log.with_name("gone.jsonl")], rate=0.1, out=out)
    assert sample(log, rate=0.1, out=out).drawn == len(expected)


def test_nothing_private_reaches_a_file_an_id_or_a_message(log, out, tmp_path):
    def drawn_with(email, folder):
        private = record(1, id=email, prompt=f"I am {email}", response=f"Hello {email}", to=email)
        log.write_text(json.dumps(private) + f'\n{{"prompt": "{email}\n')
        return sample(log, rate=1, out=folder)

    result = drawn_with("ana@example.com", out)
    assert exchanges(out) == [("I am [masked: email 1]", "Hello [masked: email 1]")]
    assert result.masked == {"email": 2}
    written = b"".join(file.read_bytes() for file in out.iterdir())
    assert b"ana@" not in written + result.model_dump_json().encode()
    drawn_with("bob@example.com", tmp_path / "other")
    assert lines(tmp_path / "other/tasks.jsonl") == lines(out / "tasks.jsonl")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "ana@example.com,4111 1111 1111 1111\nb,c\n"),
        ("a.json", '[{"4111 1111 1111 1111": 1, "4111 1111 1111 1111": 2}]'),
        ("a.json", '[{"ana@example.com": 1, "ana@example.com": 2}]'),
    ],
)
def test_errors_repeat_nothing_private(tmp_path, out, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name) as raised:
        sample(tmp_path / name, rate=1, out=out)
    assert "ana@" not in str(raised.value)
    assert "4111" not in str(raised.value)


def test_a_record_that_cannot_be_masked_in_time_is_skipped(log, out, monkeypatch):
    monkeypatch.setattr("pairwise.sampling.masking.masks.PATTERN_SECONDS", 0.05)
    records = [record(1), record(2, prompt="a" * 60 + "!"), record(3, prompt="x" * 1_000_001)]
    result = sample(write_log(log, records), rate=1, out=out, mask=[r"(a|aa)+$"])
    assert exchanges(out) == [("question 1", "answer 1")]
    assert [each.reason for each in result.skipped] == [
        "a pattern to mask took too long on it",
        "it is over 1,000,000 characters",
    ]


@pytest.mark.parametrize("rate", [0, 5, -0.1, float("nan")])
def test_a_rate_that_is_no_share_is_refused(log, out, rate):
    with pytest.raises(InputError, match=r"For 5%, write 0\.05"):
        sample(log, rate=rate, out=out)
