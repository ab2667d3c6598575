"""The verdicts of many batches' gates, without reading each batch's outputs again."""

from contextlib import suppress
from typing import Literal

from pairwise.errors import StoreError
from pairwise.records.base import digest
from pairwise.records.results.batch import Result
from pairwise.records.settings.gates import Answer, ApprovalGate, CalibrationGate, Gate, GateVerdict
from pairwise.records.settings.tournament import Tournament
from pairwise.report.gates.apply import apply_gates
from pairwise.report.gates.conditions import check_judge
from pairwise.report.gates.measures import Measures
from pairwise.review.current_result import result_of
from pairwise.store.store import Store

Verdict = Answer | Literal["blocked"]


def kept_verdict(
    store: Store, result: Result, rules: Tournament, kept: GateVerdict | None, labels: int
) -> Verdict | None:
    """None if no gate decides. `result` has today's credentials, and so many `labels`.

    Gates on the judge's approval and calibration are quick, and change without the batch. The
    verdict of all others is kept, until a label or a criterion's calibration could change it.
    """
    deciding = [gate for gate in rules.gates if not gate.inform]
    if not deciding:
        return None
    if result.rankings is None:
        return "blocked"

    def verdict(gates: list[Gate], of: Result) -> Verdict:
        only = rules.model_copy(update={"gates": tuple(gates)})
        return apply_gates(only, Measures(of, store)).verdict

    quick = [gate for gate in deciding if isinstance(gate, ApprovalGate | CalibrationGate)]
    found: list[Verdict] = [check_judge(g, judge).verdict for g in quick for judge in result.judges]
    if quick and (labels or not result.has_answer):  # Only then can anything overrule them.
        found.append(verdict([*quick], result))
    if slow := [gate for gate in deciding if gate not in quick]:
        calibrated = [c.calibrated for each in result.candidates for c in each.criteria.values()]
        stamp = digest(labels, calibrated, result.stopped_early)
        if kept is None or kept.stamp != stamp:
            kept = GateVerdict(stamp=stamp, verdict=verdict(slow, result_of(store, result.batch)))
            with suppress(StoreError):  # A store that cannot be written to is only slower.
                store.history.keep_gate_verdict(result.batch, kept)
        found.append(kept.verdict)
    return min(found, key=("blocked", "fail", "inconclusive", "pass").index)
