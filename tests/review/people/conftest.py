import shutil
from contextlib import nullcontext

import pytest

import pairwise
from pairwise.store.store import open_store
from tests.arena import Arena
from tests.conftest import MemoryTransports
from tests.judge_server import JudgeServer


def set_up(arena):
    """The judge prefers v2 on 72 of 80 tasks."""
    arena.field({"v1": 5, "v2": lambda task: 8 if task % 10 else 2}, tasks=80)
    arena.settings |= {"incumbent": "v1", "gates": [{"win_rate_above": "50%"}]}
    return arena


@pytest.fixture(scope="session")
def duel_store(tmp_path_factory):
    with JudgeServer() as server, pytest.MonkeyPatch.context() as patch:
        transports = nullcontext(MemoryTransports())
        patch.setattr("pairwise.calls.transport.start_workers", lambda: transports)
        arena = set_up(Arena(tmp_path_factory.mktemp("duel"), server))
        assert arena.run().status == "trusted"
    return arena.store


@pytest.fixture
def duel(memory_arena, duel_store):
    """An arena whose store holds that batch, and is open as `opened`."""
    shutil.copy(duel_store, set_up(memory_arena).store)
    with open_store(memory_arena.store) as memory_arena.opened:
        yield memory_arena


def side_of_v2(first_output):
    return "A" if first_output.startswith("answer 1.") else "B"


def label(duel, item, name, who="ada"):
    """For the candidate `name`, going by what the reviewer is shown."""
    shown = pairwise.review_item(item.id, who=who, store=duel.opened)
    winner = "AB"[(side_of_v2(shown.outputs[0].text) == "A") != (name == "v2")]
    return pairwise.label(item.id, winner=winner, who=who, store=duel.opened)


def confirm(duel, who="ada", **options):
    return pairwise.confirm(who=who, store=duel.opened, **options)


def settle(duel, name, who="ada", **options):
    """Label for `name` until no pair is given."""
    while (found := confirm(duel, who, **options)).items:
        label(duel, found.items[0], name, who)
    return found.people
