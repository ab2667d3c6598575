"""What a batch's own gates find, without reading its outputs and outcomes again."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pairwise.records.results.batch import Result
from pairwise.records.settings.gates import Answer, ApprovalGate, CalibrationGate
from pairwise.records.settings.tournament import Tournament
from pairwise.report.gates.apply import Checked, apply_gates, check_candidates
from pairwise.report.gates.conditions import check_judge
from pairwise.report.gates.measures import Measures
from pairwise.review.current_result import result_of
from pairwise.store.batches.derived import Kind, Stamps, json_kind
from pairwise.store.store import Store

Verdict = Answer | Literal["blocked"]

_ON_THE_JUDGE = ApprovalGate, CalibrationGate
"""These gates are quick, and change without the batch."""


class BatchVerdict(NamedTuple):
    verdict: Verdict | None
    """Of the gates that decide, but those on the judge. None if there is no such gate."""
    has_judge_gates: bool


_CHECKED: Kind[Checked] = json_kind("gate conditions", Checked)
_VERDICT: Kind[BatchVerdict] = json_kind("gate verdict", BatchVerdict)


def kept_checks(store: Store, result: Result, rules: Tournament) -> Checked:
    """As `check_candidates`, for the batch's own `rules`. `result` has today's credentials."""
    if not rules.gates:
        return {}
    calibrated = [c.calibrated for each in result.candidates for c in each.criteria.values()]
    stamp = store.derived.stamps(result.batch).outcomes, calibrated
    return store.derived.get(
        _CHECKED, result.batch, stamp, lambda: check_candidates(rules, Measures(result, store))
    )


def batch_verdicts(store: Store, ranked: Mapping[str, Stamps]) -> dict[str, BatchVerdict]:
    """Kept until a label or a criterion's calibration could change them."""

    def make(batch: str) -> BatchVerdict:
        rules = store.batches.setup(batch).tournament
        if not (own := _deciding(rules, on_the_judge=False)):
            return BatchVerdict(None, bool(_deciding(rules, on_the_judge=True)))
        result = result_of(store, batch)
        verdict = _verdict(store, result, rules, own, kept_checks(store, result, rules))
        return BatchVerdict(verdict, bool(_deciding(rules, on_the_judge=True)))

    calibrated = store.history.criteria_stamp()
    return store.derived.get_many(_VERDICT, {b: (s, calibrated) for b, s in ranked.items()}, make)


def judge_verdict(store: Store, result: Result, rules: Tournament) -> Verdict | None:
    """What `batch_verdicts` leaves out. `result` has today's credentials and labels."""
    if result.rankings is None:
        return None if all(gate.inform for gate in rules.gates) else "blocked"
    if (own := _deciding(rules, on_the_judge=True)) and (result.people or not result.has_answer):
        return _verdict(store, result, rules, own, {})  # Only then can anything overrule them.
    gates = (gate for gate in rules.gates if isinstance(gate, _ON_THE_JUDGE) and not gate.inform)
    return worst(*(check_judge(gate, judge).verdict for gate in gates for judge in result.judges))


def worst(*verdicts: Verdict | None) -> Verdict | None:
    order: tuple[Verdict, ...] = "blocked", "fail", "inconclusive", "pass"
    return next((verdict for verdict in order if verdict in verdicts), None)


def _deciding(rules: Tournament, *, on_the_judge: bool) -> list[int]:
    return [
        position
        for position, gate in enumerate(rules.gates)
        if not gate.inform and isinstance(gate, _ON_THE_JUDGE) == on_the_judge
    ]


def _verdict(
    store: Store, result: Result, rules: Tournament, positions: Sequence[int], checked: Checked
) -> Verdict:
    only = rules.model_copy(update={"gates": tuple(rules.gates[at] for at in positions)})
    checked = {now: checked[at] for now, at in enumerate(positions) if at in checked}
    return apply_gates(only, Measures(result, store), checked=checked).verdict
