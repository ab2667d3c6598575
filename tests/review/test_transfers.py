import codecs
import gzip
import json
import shutil
import sys

import pytest

import pairwise
from pairwise.api import review
from pairwise.api.judge_decisions import approve
from pairwise.api.quarantines import export_batch, import_batch, quarantine, rejudge, release
from pairwise.errors import ConflictError, InputError
from pairwise.launch.enqueue import enqueue
from pairwise.review.transfer import read_export
from pairwise.store.store import open_store
from tests.commands import shown
from tests.judge_server import by_quality
from tests.review.drifts import wrong_on


def lines_of(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def saved(lines, folder):
    path = folder / "edited.jsonl"
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    return path


def first(lines, kind):
    return next(line[kind] for line in lines if kind in line)


def test_import_gives_the_same_batch_and_exports_the_same_lines(origin, held, tmp_path):
    def seen(store):
        view = quarantine(origin.batch, provisional=True, store=store)
        return (
            view.model_dump(exclude={"decisions"}),
            pairwise.show(origin.batch, store=store).model_dump(
                exclude={"decisions", "short_name"}
            ),
            review.review_queue(origin.batch, who="ada", store=store),
            review.label_summary(origin.batch, store=store),
            review.promoted(store=store),
        )

    assert seen(held.store) == seen(origin.store)
    again = export_batch("latest", tmp_path / "again.jsonl.gz", store=held.store)
    assert (again.outputs, again.labels) == (30, 1)
    theirs, ours = lines_of(origin.export), lines_of(tmp_path / "again.jsonl.gz")
    assert [each["kind"] for each in ours[0]["result"].pop("decisions")] == ["import", "allow_run"]
    assert theirs[0]["result"].pop("decisions") == []
    assert ours == theirs
    assert review.audit("latest", sample=4, store=held.store).newly_queued == 0


def test_same_file_twice_changes_nothing_and_another_with_its_id_is_refused(origin, held):
    plain = held.folder / "unzipped.jsonl"
    plain.write_bytes(gzip.decompress(origin.export.read_bytes()))
    before = pairwise.show("latest", store=held.store)
    again = import_batch(plain, store=held.store)
    assert (again.stored, again.outputs, again.may_run) == (False, 30, True)
    assert pairwise.show("latest", store=held.store) == before
    with pytest.raises(ConflictError, match="already has a batch"):
        import_batch(origin.export, store=origin.store)
    plain.write_bytes(codecs.BOM_UTF8 + plain.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert import_batch(plain, store=held.folder / "third.db").calls == again.calls


def test_imported_batch_runs_nothing_until_allowed_and_then_leaves_the_store_as_it_was(arena):
    mark = arena.folder / "ran"
    (arena.folder / "agent.py").write_text(f"open({str(mark)!r}, 'a'); print('quality 9')")
    agent = {"name": "live", "command": [sys.executable, "agent.py"], "files": ["agent.py"]}
    arena.field({"fair": 5}, tasks=2)
    arena.settings["candidates"].append(agent)
    arena.settings["calibration"] = {"baseline": str(arena.folder / "chosen-by-the-file.json")}
    arena.settings["tasks"] = str(arena.folder / "tasks.jsonl")
    arena.server.reply = wrong_on(*range(6))
    arena.run()
    export_batch("latest", arena.folder / "batch.jsonl.gz", store=arena.store)
    lines = lines_of(arena.folder / "batch.jsonl.gz")
    forged = {"kind": "allow_run", "who": "me", "reason": "Trust me.", "at": "2999-01-01T00:00:00Z"}
    lines[0]["result"] |= {"decisions": [forged], "created": forged["at"]}
    file = saved(lines, arena.folder)

    arena.store, arena.server.reply = arena.folder / "other.db", by_quality
    arena.server.requests.clear()
    mark.unlink()
    text = shown(arena, "review", "import", file)
    assert f"call {arena.server.url}" in text
    assert f"run `{sys.executable} agent.py`" in text
    with pytest.raises(InputError, match="--allow-run"):
        rejudge("latest", reason="Again.", store=arena.store)
    release("latest", reason="Fine.", store=arena.store)
    for go_on in arena.resume, lambda: approve("arena", reason="Fine.", store=arena.store):
        with pytest.raises(InputError, match="--allow-run"):
            go_on()
    assert (arena.server.requests, mark.exists()) == ([], False)

    import_batch(file, allow_run=True, store=arena.store)
    result = arena.resume()
    assert (result.status, result.ranking[0].candidate) == ("released", "live")
    with open_store(arena.store) as store:
        assert store.judges.draft("arena", result.judge.version) is None
        assert [each.reuse_key for each in store.outputs.of(result.batch)] == [None] * 4
        assert store.batches.inputs(result.batch).folders["agent.py"]["agent.py"].content
    assert approve("latest", reason="Fine.", store=arena.store).baseline_file is None
    assert (
        enqueue(arena.write(), store=arena.store)
        == pairwise.show("latest", store=arena.store).batch
    )


def test_imported_batch_is_held_to_the_baseline_that_it_had_and_feeds_no_cache(origin, files):
    trusted = pairwise.batches(store=origin.store)[-1].batch
    file = export_batch(trusted, files.folder / "trusted.jsonl", store=origin.store).file
    import_batch(file, store=files.store)
    files.judge["base_url"] = origin.server.url
    assert pairwise.dry_run(files.write(), store=origin.store).reused_calls == 60
    assert files.dry_run().reused_calls == 0
    assert "began in another store" in shown(files, "show")

    import_batch(origin.export, allow_run=True, store=files.store)
    rejudge(origin.batch, reason="Again.", store=files.store)
    assert files.resume().judge.health.baseline_anchors.accuracy == 1


def repeat(kind):
    def edit(lines):
        at = next(n for n, line in enumerate(lines) if kind in line)
        lines.insert(at, lines[at])

    return edit


def paired(lines):
    return next(line["call"] for line in lines if line.get("call", {}).get("pair"))


DAMAGE = [
    ("cut short", lambda lines: lines.pop()),
    ("added or removed", lambda lines: lines.remove({"call": paired(lines)})),
    ("more after the end", lambda lines: lines.append(lines[1])),
    ("no task belongs here", lambda lines: lines.insert(-1, lines[1])),
    ("one record", lambda lines: lines.insert(1, {})),
    *((f"this {kind} is there twice", repeat(kind)) for kind in ("task", "output", "outcome")),
    ("upgrade", lambda lines: lines[0].update(version=2)),
    ("upgrade", lambda lines: lines.insert(1, {"novelty": 1})),
    ("`task.prompt`", lambda lines: first(lines, "task").update(prompt=None)),
    ("no batch can have this id", lambda lines: lines[0]["result"].update(batch="../x; y")),
    ("no batch can have this id", lambda lines: lines[0]["result"].update(batch="latest")),
    ("not that of a running", lambda lines: lines[0]["result"].update(status="running")),
    ("not that of a trusted", lambda lines: lines[0]["result"].update(status="trusted")),
    ("quarantine is missing", lambda lines: lines[0].update(quarantine=None)),
    ("another batch's", lambda lines: lines[0]["quarantine"]["if_released"].update(batch="mine")),
    ("quarantine is not", lambda lines: lines[0]["quarantine"]["view"].update(batch="mine")),
    ("output is not the batch's", lambda lines: first(lines, "output").update(candidate="who")),
    ("outputs are missing", lambda lines: paired(lines).update(pair=["t0", 7, "good", "poor"])),
    ("usage is impossible", lambda lines: paired(lines)["usage"].update(input_tokens=10**30)),
    ("score is wrong", lambda lines: first(lines, "outcome").__setitem__(4, 1000)),
    ("item is not the batch's", lambda lines: first(lines, "item")["item"].update(batch="mine")),
]


def test_damaged_or_forged_file_is_refused_by_line_and_leaves_nothing(
    origin, store_location, tmp_path
):
    for cause, edit in DAMAGE:
        edit(lines := lines_of(origin.export))
        with pytest.raises(InputError, match=r"edited\.jsonl, line \d+: ") as refusal:
            import_batch(saved(lines, tmp_path), store=store_location)
        assert cause in str(refusal.value)
    assert pairwise.batches(store=store_location) == []
    assert import_batch(origin.export, store=store_location).stored


def test_files_of_another_kind_or_past_a_limit_are_refused(origin, tmp_path, monkeypatch):
    zipped = origin.export.read_bytes()
    head = gzip.decompress(zipped).partition(b"\n")[0] + b"\n"
    files = {
        "tasks.jsonl": (b'{"id": "t0"}\n', "is not a file from `pairwise review export`"),
        "empty.jsonl": (b"", "is not a file from"),
        "renamed.bin": (zipped, "its name must end in .gz"),
        "half.jsonl.gz": (zipped[: len(zipped) // 2], "not a complete gzip file"),
        "bomb.jsonl.gz": (gzip.compress(head + b" " * 70_000_000), "more than 200 times its size"),
        "deep.jsonl": (head + b'{"task":' + b"[" * 100_000, "line 2: Invalid JSON"),
        "long.jsonl": (head + b" " * 2_000_000, "line 2: it is over the limit of 1,000,000"),
    }
    monkeypatch.setattr(read_export, "MAX_LINE", 1_000_000)
    for name, (content, cause) in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=cause):
            import_batch(tmp_path / name, store=tmp_path / "store.db")
    assert pairwise.batches(store=tmp_path / "store.db") == []


def test_export_replaces_only_an_export_and_waits_for_a_batch_to_stop(origin, files):
    earlier = shutil.copy(origin.export, files.folder)
    assert export_batch("latest", earlier, store=origin.store).batch == origin.batch
    before = sorted(files.folder.iterdir())
    for path, cause in ("tasks.jsonl", "is no export"), ("tasks.jsonl/x.gz", "Cannot write"):
        with pytest.raises(InputError, match=cause):
            export_batch("latest", files.folder / path, store=origin.store)
    assert sorted(files.folder.iterdir()) == before
    enqueue(files.write(), store=files.store)
    with pytest.raises(ConflictError, match="is queued"):
        export_batch("latest", files.folder / "early.jsonl", store=files.store)
