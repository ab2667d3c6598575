"""What people have established about a batch's judges, before the batch or since."""

from collections.abc import Sequence

from pairwise.batch.judging.version_state import decisions_on, last_freeze
from pairwise.records.results.batch import CalibrationMark, CandidateResult, JudgeResult, Result
from pairwise.records.versions.history import BaselineFile, Credentials, KeptCalibration
from pairwise.store.store import Store


def with_credentials(result: Result, store: Store) -> Result:
    """Approvals and calibrations belong to a version, so a later one counts for its old batches."""
    return Approvals(store).added_to(result, store.batches.setup(result.batch).baselines)


class Approvals:
    """For a run of batches. It reads of each judge once, until the baseline file differs."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file: BaselineFile | None = None
        self._read: dict[str, tuple[set[str | None], list[KeptCalibration]]] = {}

    def added_to(self, result: Result, file: BaselineFile | None) -> Result:
        """`file` is the baseline file that the batch froze."""
        if file != self._file:
            self._file, self._read = file, {}
        judge, *panel = map(self._judge, result.judges)
        _, calibrations = self._read[judge.name]
        candidates = tuple(_candidate(each, calibrations) for each in result.candidates)
        return result.model_copy(
            update={"judge": judge, "panel": tuple(panel), "candidates": candidates}
        )

    def _judge(self, judge: JudgeResult) -> JudgeResult:
        if judge.name not in self._read:
            sources = judge.name, self._store, self._file
            self._read[judge.name] = (
                {each.subject for each in decisions_on(*sources) if each.kind == "approve"},
                calibrations_of(*sources),
            )
        versions, calibrations = self._read[judge.name]
        approved = judge.approved or judge.version in versions
        calibration = mark_of(calibrations, None, judge.version)
        return judge.model_copy(update={"approved": approved, "calibration": calibration})


def credentials_of(name: str, version: str, store: Store, file: BaselineFile) -> Credentials:
    """What another store must know of a judge whose baseline is that of `version`."""
    known = [file.credentials.get(name, Credentials()).version, *store.judges.versions()]
    return Credentials(
        version=next((v for v in known if v and (v.name, v.version) == (name, version)), None),
        freeze=last_freeze(name, store, file),
        calibrations=tuple(calibrations_of(name, store, file)),
    )


def calibrations_of(judge: str, store: Store, file: BaselineFile | None) -> list[KeptCalibration]:
    """The newest calibration of each version of a judge and its criteria, in store or file."""
    known = [run.brief for run in store.calibrations.all_of(judge)]
    if file and judge in file.credentials:
        known += file.credentials[judge].calibrations
    oldest_first = sorted(known, key=lambda kept: kept.at)
    return list({(kept.criterion, kept.version): kept for kept in oldest_first}.values())


def mark_of(
    calibrations: Sequence[KeptCalibration], criterion: str | None, version: str
) -> CalibrationMark | None:
    for kept in calibrations:
        if (kept.criterion, kept.version) == (criterion, version):
            return CalibrationMark(**kept.model_dump(exclude={"criterion", "version"}))
    return None


def _candidate(
    candidate: CandidateResult, calibrations: Sequence[KeptCalibration]
) -> CandidateResult:
    criteria = {
        name: each.model_copy(update={"calibration": mark_of(calibrations, name, each.version)})
        for name, each in candidate.criteria.items()
    }
    return candidate.model_copy(update={"criteria": criteria})
