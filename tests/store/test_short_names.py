import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import pairwise
from pairwise.launch.enqueue import enqueue
from pairwise.processes.git import commit_of


def test_batches_are_counted_for_each_tournament_and_found_by_either_name(files, store_location):
    ids = []
    for name in "fixer", "other / one", "fixer":
        files.settings["name"] = name
        ids.append(enqueue(files.write(), store=store_location))
    listed = pairwise.batches(store=store_location)
    assert [each.short_name for each in listed] == ["fixer#2", "other-one#1", "fixer#1"]
    assert pairwise.show("fixer#2", store=store_location).batch == ids[2]
    assert pairwise.show(ids[0], store=store_location).short_name == "fixer#1"
    with pytest.raises(pairwise.NotFoundError, match='no batch "fixer#3"'):
        pairwise.show("fixer#3", store=store_location)


def test_batches_that_start_at_once_get_different_names(files, store_location):
    file = files.write()
    enqueue(file, store=store_location)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: enqueue(file, store=store_location), range(4)))
    names = {each.short_name for each in pairwise.batches(store=store_location)}
    assert names == {f"arena#{number}" for number in range(1, 6)}


def test_batch_records_the_commit_and_whether_files_had_changed(files):
    def git(*arguments):
        command = "git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments
        return subprocess.check_output(command, cwd=files.folder, text=True).strip()

    file = files.write()
    assert commit_of(files.folder) is None
    for step in ("init", "-q"), ("add", "."), ("commit", "-qm", "First"), ("tag", "-am", "1", "v1"):
        git(*step)
    head = git("rev-parse", "HEAD")[:12]
    assert pairwise.show(enqueue(file, store=files.store), store=files.store).commit == head
    files.settings["seed"] = 1
    assert commit_of(files.write().parent) == f"{head}-dirty"
