"""A sheet goes out blind, and comes back as labels."""

import csv

import openpyxl
import pytest

import pairwise
from pairwise.readers.inputs.label_sheet import read_answers
from tests.report.batches import cli
from tests.review.people.conftest import side_of_v2


def written(duel, **options):
    path = duel.folder / "sheet.csv"
    pairwise.write_label_sheet("latest", path, who="ada", store=duel.opened, **options)
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read(duel, rows, **options):
    with (path := duel.folder / "filled.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    return pairwise.read_label_sheet("latest", path, store=duel.opened, **options)


@pytest.mark.parametrize("who", [None, "bob"])
def test_sheet_keeps_its_sides_whoever_fills_it_in_and_counts_once(duel, who):
    rows = [row | {"winner": side_of_v2(row["output_a"]).lower()} for row in written(duel)]
    first, again = read(duel, rows[::-1], who=who), read(duel, rows, who=who)
    assert (first.added, again.added) == (len(rows), 0)
    assert first.people == again.people
    assert (first.people.verdict, first.people.ranking[0].wins) == ("confirmed", len(rows))
    assert pairwise.label_summary(store=duel.opened).reviewers == (who or "ada",)


def test_correction_keeps_its_note_and_nothing_is_left_out_in_silence(duel):
    first, second = written(duel, pairs=2)

    def notes():
        (found,) = (each for each in duel.opened.queue.pairs(first["batch"]) if each.labels)
        return [label.note for label in found.labels]

    found = read(duel, [first | {"winner": "A"}, second | {"note": "B"}])
    assert found.notes == ("filled.csv: a `note` without a `winner` is not kept (line 3).",)
    for answer in {"winner": "A", "note": "Terse."}, {"winner": "B"}:
        assert read(duel, [first | answer]).added == 1
    assert notes() == ["", "Terse.", "Terse."]

    assert read(duel, [first | {"winner": "A", "note": "Terse."}]).added == 0
    printed = cli(duel, "confirm", "--read", duel.folder / "filled.csv").output
    assert "left out 1 answer corrected since" in " ".join(printed.split())


def test_winners_count_however_they_are_typed_and_a_remark_below_is_no_row(tmp_path):
    typed = {
        "\uff21": "A",
        "b.": "B",
        "Output A": "A",
        "output_b": "B",
        "(Tie)": "tie",
        "draw": "tie",
    }
    lines = ["task,winner,pair", *(f"t,{word},p" for word in typed), "Done on Friday,,"]
    (sheet := tmp_path / "sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    assert [answer.winner for answer in read_answers(sheet, "ada")] == list(typed.values())


def test_blank_row_above_an_answer_is_a_skip(duel):
    rows = written(duel, pairs=5)
    rows[0]["winner"] = rows[2]["winner"] = "tie"
    people = read(duel, rows).people
    assert (people.labels, people.skipped) == (2, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"winner": "v2"}, 'line 3: `winner` is "v2"'),
        ({"pair": "pair-1"}, 'line 3: batch .* has no pair "pair-1"'),
        ({"pair": ""}, "line 3 has no `pair`"),
        ({"reviewer": ""}, "line 3: the reviewer's name"),
    ],
)
def test_bad_row_is_named_and_nothing_is_added(duel, change, message):
    first, second = (row | {"winner": "A"} for row in written(duel, pairs=2))
    with pytest.raises(pairwise.InputError, match=message):
        read(duel, [first, second | change])
    assert pairwise.show("latest", store=duel.opened).people is None


def test_sheet_from_another_batch_is_refused(duel):
    rows = [row | {"winner": "A"} for row in written(duel, pairs=2)]
    duel.run()
    with pytest.raises(pairwise.InputError, match=f"this sheet is for batch {rows[0]['batch']}"):
        read(duel, rows)


def test_sheet_is_never_written_over(duel):
    written(duel, pairs=1)
    with pytest.raises(pairwise.InputError, match="exists already"):
        written(duel)


def test_cells_stay_text_in_both_formats(memory_arena):
    arena, formula = memory_arena, '=HYPERLINK("x") \x07 quality {}'
    arena.field({}, tasks=12)
    for name, quality in ("v1", 2), ("v2", 8):
        arena.add(name, 0, lambda _, quality=quality: {"output": formula.format(quality)})
    arena.run()
    arena.opened, path = arena.store, arena.folder / "sheet.xlsx"
    assert written(arena, pairs=1)[0]["output_a"].startswith("'=HYPERLINK")
    assert "Wrote 4 pairs" in cli(arena, "confirm", "--sheet", path, "--pairs", 4).output
    sheet = (book := openpyxl.load_workbook(path)).active
    assert (sheet["B2"].data_type, sheet["B2"].value[:10]) == ("s", "=HYPERLINK")
    assert sheet["D1"].value == "winner"
    sheet["D2"] = "A"
    book.save(path)
    assert "added 1 new label" in " ".join(cli(arena, "confirm", "--read", path).output.split())
