"""A program that was written against a release still finds all that it uses."""

import re
from functools import cache

import pytest

from tests.releases.fixtures import each_release
from tests.releases.surface import ANY_TEXT, PARTS, REQUIRED

pytestmark = [each_release, pytest.mark.parametrize("part", PARTS)]


@cache
def today(part):
    return set(PARTS[part]())


def released(release, part):
    return set((release / "surface" / f"{part}.txt").read_text().splitlines())


def test_all_that_a_release_offered_is_still_there(release, part):
    offered = {fact for fact in released(release, part) if not fact.endswith(REQUIRED)}
    assert offered
    gone = sorted(
        fact
        for fact in offered - today(part)
        if " = " not in fact or fact.partition(" = ")[0] + ANY_TEXT not in today(part)
    )
    assert not gone, "Gone since the release:\n" + "\n".join(gone)


def test_nothing_that_a_release_offered_requires_more(release, part):
    def owner(fact):
        """The function, command, route or mapping that has this argument or key."""
        return re.sub(
            r"(\(\w+\)|(\[\]| query| header)*\.[\w-]+| \S+)$", "", fact.removesuffix(REQUIRED)
        )

    before = released(release, part)
    known = before | set(map(owner, before))
    demands = [fact for fact in today(part) - before if fact.endswith(REQUIRED)]
    new = sorted(fact for fact in demands if owner(fact) in known)
    assert not new, "Required since the release:\n" + "\n".join(new)
