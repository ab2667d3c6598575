"""What the tests of gates and reports share."""

import json
from datetime import UTC, datetime, timedelta

from typer.testing import CliRunner

from pairwise.api.gates import gate
from pairwise.cli.app import app
from pairwise.rater_agreement.measure import measure_agreement
from pairwise.records.review.agreement import Labelled
from pairwise.records.versions.calibrations import CalibrationRun
from pairwise.store.store import open_store
from tests.judge_server import by_quality


def duel(arena, main, new, *, tasks=10, qualities=(5, 5)):
    """`main` and `new` give more columns for a task's number."""
    arena.field({}, tasks=tasks)
    arena.add("main", qualities[0], main)
    arena.add("new", qualities[1], new)
    arena.settings["incumbent"] = "main"


def fails_on(*tasks):
    return lambda task: {"checks": {"tests": task not in tasks}}


def applied(arena, *gates):
    """Today's gates on the last batch, which spares running another."""
    arena.settings["gates"] = list(gates)
    return gate(store=arena.store, tournament=arena.write())


def verdicts(arena, *gates):
    return [condition.verdict for condition in applied(arena, *gates).conditions]


def cli(arena, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--store", str(arena.store)])


def grading(passes):
    """A judge that also grades criteria. `passes(text)` may be None, for an unusable reply."""

    def reply(seen):
        if seen.a:
            return by_quality(seen)
        passed = passes(seen.user)
        grade = {"reasons": ["So."], "grade": "pass" if passed else "fail", "confidence": 0.9}
        return "no idea" if passed is None else json.dumps(grade)

    return reply


def calibrate(arena, version, *, criterion=None, days_ago=0, agrees=True):
    labels = ["pass", "fail"] * 20
    rows = [
        Labelled(id=str(n), human={"rater": label}, judge=label if agrees else "pass")
        for n, label in enumerate(labels)
    ]
    run = CalibrationRun(
        judge="arena",
        criterion=criterion,
        version=version,
        golden="golden",
        at=datetime.now(UTC) - timedelta(days=days_ago),
        agreement=measure_agreement(rows),
    )
    with open_store(arena.store) as store:
        store.calibrations.add(run)
