import gzip
import json
import subprocess
import sys
import zipfile

import openpyxl
import polars as pl
import pytest

from pairwise.readers import limits
from pairwise.readers.formats import frames
from pairwise.readers.formats.tables import read_frame, read_rows
from tests.readers.projects import project, refusal, write

EXPECTED = ("task_id", "output")
CLEAN = [("007", "Café, 你好"), ("7", 'two\n"lines"')]
BODY = '007;Café, 你好\n7;"two\n""lines"""\n'
RECORDS = [{"task_id": "007", "output": CLEAN[0][1]}, {"task_id": 7, "output": CLEAN[1][1]}]
SAVED = {
    "semicolons.csv": "task_id;output\n" + BODY,
    "bom.csv": "\ufefftask_id;output\n" + BODY,
    "title.csv": 'Results, "final\n\n Task ID ;OUTPUT\n' + BODY + ";\n\n",
    "declared.csv": "sep=;\ntaskId;output;;\n" + BODY,
    "wrapped-header.csv": 'output;task_id;"a\nnote"\nCafé, 你好;007\n"two\n""lines""";7',
    "TABS.TSV": ("task_id;output\n" + BODY).replace(";", "\t"),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": RECORDS,
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"data": RECORDS}),
    "keyed.json": json.dumps({"a": RECORDS[0], "b": RECORDS[1]}),
    "zipped.csv.gz": gzip.compress(("task_id;output\n" + BODY).encode()),
}


def both_views(path):
    rows = [tuple(map(row.label, EXPECTED)) for row in read_rows(path, EXPECTED)]
    assert read_frame(path, EXPECTED).frame.select(EXPECTED).rows() == rows
    return rows


def rows_of(path):
    return list(read_rows(path, EXPECTED))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    assert both_views(write(tmp_path / name, SAVED[name])) == CLEAN


def test_parquet_ids_that_became_floats_match_their_text(tmp_path):
    path = tmp_path / "a.parquet"
    pl.DataFrame({"Task ID": [7.0, 1.5], "output": [{"a": 1}, {"a": 2}]}).write_parquet(path)
    assert both_views(path) == [("7", '{"a": 1}'), ("1.5", '{"a": 2}')]


def test_the_sheet_with_the_columns_is_read_as_it_is_shown(tmp_path):
    path = tmp_path / "a.xlsx"
    table = [["Run 4"], [], ["Task ID", "Output"], [7, CLEAN[0][1]], [7, CLEAN[1][1]]]
    book = workbook(path, notes=[["Read me"]], data=table)
    book["data"]["A4"].number_format = "000"
    book.save(path)
    assert both_views(path) == CLEAN
    assert rows_of(path)[0].place == f"{path}, row 4"


def test_two_sheets_that_could_be_the_table_are_refused(tmp_path):
    workbook(tmp_path / "a.xlsx", old=[EXPECTED, [1, 2]], new=[EXPECTED, [1, 3]])
    assert "(old, new)" in refusal(rows_of, tmp_path / "a.xlsx")


def test_a_row_knows_the_line_that_it_starts_on(tmp_path):
    path = write(tmp_path / "a.csv", 'Title\n\ntask_id,output\n1,"a\nb"\n\n2,c\n')
    assert [row.line for row in rows_of(path)] == [4, 7]
    assert read_frame(path, EXPECTED).place(1) == f"{path}, line 7"


def test_a_header_quoted_in_a_cell_is_not_the_header(tmp_path):
    path = write(tmp_path / "a.csv", 'task_id,output\n1,"Use\ntask_id;output;trial\n5;6;7"\n')
    assert [row.label("task_id") for row in read_rows(path, (*EXPECTED, "trial"))] == ["1"]


def test_records_are_whole_across_the_ends_of_the_read_buffer(tmp_path):
    records = [{"task_id": n, "output": "é\\" * (n * 7919 % 90_000), "ok": True} for n in range(40)]
    path = write(tmp_path / "a.json", json.dumps(records, indent=1))
    assert [row.values for row in rows_of(path)] == records
    assert rows_of(path)[-1].line == 2 + 39 * 5


@pytest.mark.parametrize(
    ("name", "top", "line", "odd", "fast"),
    [
        ("a.csv", "Title\ntask_id,output\r\n", '007," x, y"\r\n', "\r\n8,\r\n", True),
        ("a.csv", "task_id,output\n", "7,x\n", '8,5" disk\n9,3" disk\n', False),
        ("a.csv", "task_id,output\n", "7,x\n", "task_id,output\n", False),
        ("a.jsonl", "", '{"task_id":7,"output":"a: b"}\n', "", True),
        ("a.jsonl", "", '{"task_id":7,"output":"x"}\n', '{"task_id":7.5,"output":"x"}\n', None),
        ("a.jsonl", "", '{"task_id":7,"output":"x"}\n', '{"task_id":"007","output":1}\n', None),
        ("a.jsonl", "", '{"task_id":7,"output":"x"}\n', '{"task_id":true,"output":1.0}\n', None),
        ("a.jsonl", "", '{"task_id":"7","output":"x"}\n', '{"task_id":7.0,"output":true}\n', None),
        ("a.jsonl", "", '{"task_id":1.5,"output":"x"}\n', '{"task_id":"007","output":""}\n', None),
        ("a.jsonl", "", '{"task_id":7,"output":"x"}\n', '{"Task ID":8,"output":"x"}\n', False),
    ],
)
def test_a_large_frame_has_the_cells_and_lines_of_the_rows(
    tmp_path, monkeypatch, name, top, line, odd, fast
):
    monkeypatch.setattr(frames, "_WORTH_POLARS", 200)
    path = write(tmp_path / name, top + line * 100 + odd + line)
    both_views(path)
    assert read_frame(path, EXPECTED).lines.to_list() == [row.line for row in rows_of(path)]
    shortcut = frames.from_plain_csv if name == "a.csv" else frames.from_flat_jsonl
    assert fast in (None, shortcut(path, EXPECTED) is not None)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "task_id,output\n1,é".encode("cp1252"), "not UTF-8"),
        ("a.csv", "task_id,output".encode("utf-16-le"), "not UTF-8"),
        ("a.jsonl", '{"a": 1}'.encode("utf-16"), "not UTF-8"),
        ("a.csv", "task_id,output\n1,a,b\n", "line 2: this row has 3 cells"),
        ("a.csv", 'task_id,output\n1,a\n2,"b\n3,c\n', "line 3: a quoted cell"),
        ("a.csv", "task_id,Task ID\n1,2\n", "two columns are named `task_id`"),
        ("a.jsonl", '{"a": 1}\n\n{"a": 2,}\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"a": 1}\n{"a": "cut', "line 2: this is not valid JSON"),
        ("a.json", '[{"a": 1}', "not valid JSON"),
        ("a.jsonl", '{"a": 1}\n"text"\n', "line 2: a record must be a JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}', "'a' appears twice"),
        ("a.jsonl.gz", gzip.compress(b'{"a": 1}\n' * 99)[:-9], "not a complete gzip"),
        ("a.xlsx", "task_id,output", "not a readable .xlsx"),
        ("a.parquet", "task_id,output", "not a readable Parquet"),
        ("a.xls", "", "Save it as"),
        ("a.json", '{"a":' * 101 + "1" + "}" * 101, "limit of 100 levels"),
        ("a.json", "[" * 100_000, "limit of 100 levels"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    path = write(tmp_path / name, content)
    assert cause in refusal(rows_of, path)
    assert cause in refusal(read_frame, path, EXPECTED)


@pytest.mark.parametrize(("name", "start"), [("a.jsonl", '{"a": "'), ("a.csv", "a,b\n1,")])
def test_a_record_past_the_limit_is_refused(tmp_path, name, start):
    path = write(tmp_path / name, start + "x" * (limits.RECORD_CHARS + 1) + '"}')
    assert "limit of 16,000,000 characters" in refusal(rows_of, path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.jsonl").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    assert "limit of 4,000 MB" in refusal(rows_of, tmp_path / "a.jsonl")


def test_archives_that_expand_too_far_are_refused(tmp_path):
    write(tmp_path / "a.jsonl.gz", gzip.compress(b"\n" * limits.MB) * 1000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (limits.FREE_EXPANSION + 1))
    pl.DataFrame({"a": [" " * (limits.FREE_EXPANSION + 1)]}).write_parquet(
        tmp_path / "a.parquet", statistics=False
    )
    for name in "a.jsonl.gz", "a.xlsx", "a.parquet":
        assert "200 times its size" in refusal(rows_of, tmp_path / name)


def test_parquet_past_the_limit_of_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARQUET_CELLS", 5)
    pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]}).write_parquet(tmp_path / "a.parquet")
    assert "limit of 5 cells" in refusal(rows_of, tmp_path / "a.parquet")


def test_loading_jsonl_imports_neither_polars_nor_openpyxl(tmp_path):
    code = (
        "import sys, pathlib; from pairwise.readers.inputs.tournament import load_inputs;"
        "load_inputs(pathlib.Path(sys.argv[1])); print({'polars', 'openpyxl'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, project(tmp_path)]
    assert subprocess.check_output(command, text=True).strip() == "set()"
