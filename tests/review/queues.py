"""One real batch with every kind of doubt in it, which the tests of the queue each copy."""

import shutil

import pytest

from pairwise.records.review.queue import Scope
from pairwise.review.labels import labelling
from pairwise.store.store import open_store
from tests.arena import Arena
from tests.judge_server import JudgeServer, better, quality, verdict
from tests.report.batches import grading

NAMES = "champion", "runner-up", "straggler"
TASKS = 30


def patch(lines):
    head = f"diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -0,0 +1,{lines} @@\n"
    return head + "".join(f"+line {n}\n" for n in range(lines))


def flawed(seen):
    """Flips on t0 (sure), t1 (sure in one order) and t2 (unsure). Grades criteria too."""
    if not seen.a:
        return grading(lambda text: "quality 2" not in text)(seen)
    number = seen.task.removeprefix("real task ")
    first_is_better = quality(seen.a) > quality(seen.b)
    sure = {"0": 0.95, "1": 1.0 if first_is_better else 0.7, "2": 0.5}
    if number in sure:
        return verdict("A", sure[number], "The first.")
    return verdict(better(quality(seen.a), quality(seen.b)), reason="Higher quality.")


def set_up(arena):
    """The champion fails its tests on t4 and t5, and rewrites a file on t3."""

    def more(fails=(), lines=2):
        return lambda n: {"checks": {"tests": n not in fails}, "diff": patch(lines) * (n == 3)}

    arena.field({}, tasks=TASKS)
    arena.add("champion", lambda n: 8 if n < 18 else 6, more(fails=(4, 5), lines=60))
    arena.add("runner-up", 7, more())
    arena.add("straggler", 2, more())
    arena.settings["criteria"] = [{"name": "sound", "rubric": "It is sound."}]
    arena.settings["incumbent"] = "runner-up"
    arena.server.reply = flawed
    return arena


@pytest.fixture(scope="session")
def judged_folder(tmp_path_factory, shared_ray):
    with JudgeServer() as server:
        arena = set_up(Arena(tmp_path_factory.mktemp("judged"), server))
        assert arena.run().status == "trusted"
    return arena.folder


@pytest.fixture
def judged(files, judged_folder):
    """An arena whose store holds that batch."""
    shutil.copy(judged_folder / "store.db", set_up(files).store)
    return files


@pytest.fixture
def store(judged):
    with open_store(judged.store) as opened:
        yield opened


def queued(store):
    """Every item, unblinded."""
    return [each.item for each in store.queue.page(Scope(), "", "all", None, 10_000)]


def item_for(store, task, *names):
    return next(i for i in queued(store) if i.task_id == task and {*i.candidates} == {*names})


def prefer(store, item, name, reviewer="ada", **more):
    """Label a pair for the candidate `name`, going by what the reviewer is shown alone."""
    first = labelling.blind_item(store, item.id, reviewer).outputs[0].text
    winner = "A" if first.startswith(f"answer {NAMES.index(name)}.") else "B"
    return labelling.label_item(store, item.id, reviewer, winner=winner, **more)
