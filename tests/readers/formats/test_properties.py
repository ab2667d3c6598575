"""Whatever a file holds, a reader gives a result or an InputError."""

import csv
import io
import json
from contextlib import suppress

import polars as pl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwise.errors import InputError
from pairwise.readers.formats.tables import read_frame, read_rows
from pairwise.readers.inputs.anchors import read_anchors
from pairwise.readers.inputs.output_rows import USUAL
from pairwise.readers.inputs.tournament import load_inputs
from pairwise.records.inputs.frozen import Inputs
from pairwise.records.settings.tournament import Tournament
from tests.readers.projects import ANCHOR, OUTPUTS, TASKS, project, write

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)

WORDS = [
    "",
    " ",
    "t1",
    "t2",
    "true",
    "0",
    "-1",
    "A",
    "user",
    "..",
    "[]",
    '["',
    "{",
    "\0",
    "x" * 300,
]
KEYS = [
    *USUAL,
    *ANCHOR,
    *("prompt", "turns", "tags", "reference", "workspace", "role", "content", "traj", "reward"),
    *("added", "critical", "name", "path", "columns", "files", "command", "outputs", "results"),
    *("model", "extra_body", "examples", "secrets", "json_schema", "dimensions", "<<"),
]
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS)
keys = st.sampled_from(KEYS)
values = st.recursive(
    scalars | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
changes = st.dictionaries(keys, values, max_size=2)
PIECES = [
    *'{}[]",;:\t\n\r \\\0-&*!|>#',
    "id",
    "prompt",
    "7",
    "é",
    "\ufeff",
    "\\ud800",
    "sep=",
    "<<",
]
soup = st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def loads_whole_or_is_refused(path):
    with suppress(InputError):
        inputs = load_inputs(path)
        stored = Inputs.model_validate_json(inputs.model_dump_json())
        ids = {task.id for task in stored.tasks}
        assert len(ids) == len(inputs.tasks) > 0
        assert all(output.task_id in ids for each in stored.outputs.values() for output in each)


@seeded
@given(soup)
def test_any_bytes_give_rows_or_an_input_error(folder, content):
    for ending in "csv", "tsv", "jsonl", "json.gz", "xlsx", "parquet":
        path = write(folder / f"any.{ending}", content)
        with suppress(InputError):
            rows = list(read_rows(path, ["id", "prompt"]))
            assert read_frame(path, ["id", "prompt"]).lines.to_list() == [row.line for row in rows]
    with suppress(InputError):
        assert read_anchors(write(folder / "any.yaml", content).name, folder)


@seeded
@given(st.integers(min_value=0), st.integers(0, 255))
def test_a_damaged_parquet_file_gives_rows_or_an_input_error(folder, position, byte):
    path = folder / "damaged.parquet"
    pl.DataFrame({"id": [1, 2], "prompt": ["a", "b"], "tags": [["x"], []]}).write_parquet(path)
    content = bytearray(path.read_bytes())
    content[position % len(content)] = byte
    path.write_bytes(content)
    with suppress(InputError):
        assert read_frame(path).frame.height == len(list(read_rows(path)))


@seeded
@given(changes)
def test_any_task_gives_inputs_or_an_input_error(folder, change):
    loads_whole_or_is_refused(project(folder, [TASKS[0], TASKS[1] | change]))


@seeded
@given(changes)
def test_any_output_gives_inputs_or_an_input_error(folder, change):
    loads_whole_or_is_refused(project(folder, TASKS, [OUTPUTS[0], OUTPUTS[1] | change]))


@seeded
@given(st.sampled_from(list(Tournament.model_fields)), values, changes)
def test_any_setting_gives_inputs_or_an_input_error(folder, key, value, change):
    loads_whole_or_is_refused(project(folder, **{key: value}))
    loads_whole_or_is_refused(project(folder, v1=change))
    loads_whole_or_is_refused(project(folder, judge={"provider": "local", "model": "m"} | change))


@seeded
@given(changes)
def test_any_anchor_is_read_or_gives_an_input_error(folder, change):
    for name, dump in ("a.yaml", yaml.safe_dump), ("a.json", json.dumps):
        write(folder / name, dump({"judgeAnchors": [ANCHOR | change]}))
        with suppress(InputError):
            assert len(read_anchors(name, folder)) == 1


@seeded
@given(
    st.lists(st.lists(st.sampled_from([*'",;\t\n\r é|', "id", "prompt"])).map("".join), max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_trip_through_csv(folder, prompts, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "prompt"), *enumerate(prompts)])
    rows = read_rows(write(folder / "trip.csv", text.getvalue()), ["id", "prompt"])
    assert [row.text("prompt") for row in rows] == prompts
