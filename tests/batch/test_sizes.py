"""Sizes that multiply are counted, and refused before anything is built."""

import random

import pytest

import pairwise
from pairwise.batch.plan import prepare
from pairwise.readers.inputs import size_limits


@pytest.mark.parametrize(
    ("candidates", "trials", "more", "refusal"),
    [
        (1000, 100, {"schedule": "round_robin"}, "2,000,000 outputs and 999,000,000 pairs"),
        (1000, 100, {"budget": {"max_calls": 5000}}, "make 2,000,000 outputs\\."),
        (300, 10, {}, "8,970,000 pairs"),
        (300, 10, {"schedule": "round_robin", "budget": {"max_calls": 10**9}}, "8,970,000 pairs"),
        (
            50,
            100,
            {"criteria": [{"name": f"c{n}", "rubric": "Is it right?"} for n in range(101)]},
            "10,100,000 grades",
        ),
    ],
)
def test_too_much_is_refused_unbuilt(files, monkeypatch, candidates, trials, more, refusal):
    monkeypatch.delattr(prepare, "producers")
    files.field({}, tasks=20)
    live = [{"name": f"c{n}", "url": files.server.url} for n in range(candidates)]
    files.settings |= {"candidates": live, "trials": trials, **more}
    with pytest.raises(pairwise.InputError, match=refusal):
        files.dry_run()


def test_count_is_that_of_the_schedule_where_outputs_are_missing(files, monkeypatch):
    draw = random.Random(1)
    for number, candidate in enumerate(files.settings["candidates"]):
        candidate["missing"] = "skip"
        path = files.folder / f"outputs-{number}.jsonl"
        path.write_text("\n".join(draw.sample(path.read_text().splitlines(), 7)))
    files.settings["candidates"] += [{"name": name, "url": files.server.url} for name in "xy"]
    files.settings["trials"] = 3
    pairs = files.dry_run().pairs
    monkeypatch.setattr(size_limits, "MAX_PAIRS", pairs)
    files.dry_run()
    monkeypatch.setattr(size_limits, "MAX_PAIRS", pairs - 1)
    with pytest.raises(pairwise.InputError, match=f"has {pairs} pairs"):
        files.dry_run()
