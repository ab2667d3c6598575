"""Small things to store, and a way past the store to its tables."""

import random
import time
from itertools import combinations

import sqlalchemy as sa

from pairwise.batch.plan.prepare import prepare
from pairwise.readers.inputs.tournament import load_inputs
from pairwise.records.judging.calls import Call
from pairwise.records.judging.outcomes import Outcome
from pairwise.records.judging.pairs import Verdict
from pairwise.store.location import url_of

VERDICT = Verdict(winner="A", confidence=1, reasons=())


def call(key="k", **more):
    return Call(**{"judge": "j", "purpose": "pair", "key": key, "reply": VERDICT, **more})


def random_outcomes(tasks, names, seed=0):
    draw, found = random.Random(seed), []
    for task in range(tasks):
        for left, right in combinations(names, 2):
            pair = f"t{task}", 0, left, right
            basis = draw.choices(["judge", "verifier", "pending"], [90, 9, 1])[0]
            score = draw.choice([0, 0, 0.25, 0.5, 0.75, 1, 1])
            if basis == "judge":
                flags = score == 0.5 and draw.random() < 0.5, draw.random() < 0.05
                found.append(Outcome(*pair, score, basis, score, draw.randint(5, 10) / 10, *flags))
            else:
                found.append(Outcome(*pair, round(score) if basis == "verifier" else None, basis))
    return found


def freeze(files, store):
    return prepare(load_inputs(files.write()), None, store, fresh=False).freeze(store)


def sql(location, statement):
    engine = sa.create_engine(url_of(location), poolclass=sa.NullPool)
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
