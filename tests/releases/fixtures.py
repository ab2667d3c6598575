"""The releases that have fixtures here, and what their tests share."""

import json
from pathlib import Path

import pytest

from tests.releases.readings import losses
from tests.releases.scenario import write_files
from tests.releases.stores import unpack

RELEASES = sorted(folder.parent for folder in Path(__file__).parent.glob("*/surface"))

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def expected_of(release, kind="sqlite", *, url=None):
    """What the release read. Its user's files, with the judge at `url`, go into this folder."""
    expected = json.loads(unpack(release / f"expected-{kind}.json.gz"))
    moved = expected["url"], url or expected["url"]
    write_files({name: text.replace(*moved) for name, text in expected["files"].items()})
    return expected


def assert_nothing_lost(then, now):
    lost = list(losses(then, now))
    assert not lost, "\n".join(lost)
