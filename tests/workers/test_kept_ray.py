"""When the Ray that stays between runs is used again. The notebook's test has a real one."""

import sys
import threading
from types import SimpleNamespace

import pytest

from pairwise.workers.cluster import local_ray
from pairwise.workers.idle import IdleActors


@pytest.fixture
def ray(monkeypatch):
    ray = SimpleNamespace(node=None, started=0, is_initialized=lambda: ray.node is not None)
    ray.get_runtime_context = lambda: SimpleNamespace(get_node_id=lambda: ray.node)
    ray.shutdown = lambda: setattr(ray, "node", None)
    ray.init = lambda: setattr(ray, "node", "refused" if ray.node else "the program's")
    local_ray._give_way_to_ray_init.cache_clear()

    def connect(_):
        ray.started += 1
        ray.node = f"node {ray.started}"

    monkeypatch.setitem(sys.modules, "ray", ray)
    state = {"_users": 0, "_kept": None, "_idle": IdleActors(), "_connect": connect}
    for name, value in state.items():
        monkeypatch.setattr(local_ray, name, value)
    yield ray
    local_ray._stop_kept()


def run():
    with local_ray.local_ray(stay=True):
        pass


def test_it_stays_until_a_variable_changes_or_the_program_shuts_it_down(ray, monkeypatch):
    run()
    run()
    assert ray.node == "node 1"
    monkeypatch.setenv("A_KEY_SET_LATER", "secret")
    run()
    assert ray.node == "node 2"
    ray.shutdown()
    run()
    assert ray.node == "node 3"


def test_a_ray_that_the_program_put_in_its_place_is_used_and_left_running(ray):
    run()
    ray.init()
    run()
    assert (ray.node, ray.started) == ("the program's", 1)


def test_it_makes_way_for_a_cluster(ray):
    run()
    with local_ray.shared_ray(lambda: None):
        assert ray.node == "node 2"
    assert ray.node is None


def test_one_that_another_thread_started_ends_with_its_run(ray):
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    assert (ray.node, ray.started) == (None, 1)
