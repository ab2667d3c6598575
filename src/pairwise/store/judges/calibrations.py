"""Judges' results on golden sets."""

import sqlalchemy as sa

from pairwise.records.versions.calibrations import CalibrationRun
from pairwise.store.database import Database, dump
from pairwise.store.schema import calibrations

_OF_JUDGE = (
    sa.select(calibrations.c.body)
    .filter_by(judge=sa.bindparam("judge"))
    .order_by(calibrations.c.id.desc())
)


class Calibrations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, run: CalibrationRun) -> None:
        row = {"judge": run.judge, "criterion": run.criterion or "", "body": dump(run)}
        with self._database.write() as connection:
            connection.execute(calibrations.insert(), row)

    def all_of(self, judge: str) -> list[CalibrationRun]:
        """The runs on pairs and for every criterion, the newest first."""
        return self._database.records(CalibrationRun, _OF_JUDGE, {"judge": judge})
