"""A release's baseline file and exported batch open whole, and its judges keep their versions."""

import json
from pathlib import Path

import yaml

import pairwise
from tests.releases.client import command
from tests.releases.fixtures import assert_nothing_lost, each_release, expected_of
from tests.releases.readings import read_command, read_export, read_versions
from tests.releases.stores import unpack

pytestmark = each_release


def test_judges_keep_their_versions(release):
    expected = expected_of(release)
    assert len(set(expected["versions"].values())) > 5
    # This store is empty. Where it holds the release's baseline or batch, they set the rule.
    file = Path("judge-local.yaml")
    settings = yaml.safe_load(file.read_text())
    if release.name == "6d85a03":
        settings["judge"]["sum_orders"] = False
    file.write_text(yaml.safe_dump(settings))
    assert read_versions(expected["versions"]) == expected["versions"]


def test_exported_batch_is_imported_whole(release):
    expected = expected_of(release)
    batch = expected["batches"]["trusted"]
    pairwise.import_batch(release / "batch.jsonl.gz", who="ida", store="new.db")
    assert_nothing_lost(expected["exports"][batch], read_export(batch, "new.db"))
    for line in f"show {batch}", f"review agreement {batch}":
        assert_nothing_lost(expected["commands"][line], read_command(line, "new.db"))


def test_baseline_file_loses_nothing_when_it_is_written_again(release):
    expected_of(release)
    file, content = Path("baseline.json"), unpack(release / "baseline.json.gz")
    file.write_bytes(content)
    freeze = "judge", "freeze", "--until", "2999-01-01", "--reason", "An audit.", "--by", "ida"
    assert command(*freeze, "--store", "new.db")[0] == 0
    then, now = json.loads(content), json.loads(file.read_bytes())
    assert then["credentials"]["support"].pop("freeze") is None
    assert now["credentials"]["support"]["freeze"]["who"] == "ida"
    assert_nothing_lost(then, now)
