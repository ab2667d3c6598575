"""Apply a tournament's gates to a batch."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace

from pairwise.ranking.leader import list_names
from pairwise.readers.problems import count
from pairwise.records.results.batch import Result
from pairwise.records.results.rankings import People
from pairwise.records.settings.gates import (
    Answer,
    Condition,
    GateResult,
    JudgeGate,
    LabelsGate,
    PassRateGate,
    PeopleGate,
)
from pairwise.records.settings.tournament import Tournament
from pairwise.records.versions.history import PUBLISHED
from pairwise.report.gates.conditions import (
    check_candidate,
    check_judge,
    check_labels,
    check_people,
    describe,
    rests_on_judge,
)
from pairwise.report.gates.found import Found
from pairwise.report.gates.measures import Measures
from pairwise.review.people.conclusion import people_for_gates

Checked = dict[int, dict[str, Found]]
"""By a gate's position and a candidate's name."""


def apply_gates(
    tournament: Tournament,
    measures: Measures,
    *,
    only: Collection[str] = (),
    file: str | None = None,
    checked: Checked | None = None,
) -> GateResult:
    """`only` narrows the candidates. `file` names a tournament that is not the batch's own.

    `checked` is what `check_candidates` gave, for a caller that keeps it.
    """
    result = measures.result
    blocked = GateResult(
        batch=result.batch,
        status=result.status,
        verdict="blocked",
        summary=f"The batch is {result.status}, so it passes no gate.",
        reasons=result.reasons,
        incumbent=tournament.incumbent,
        tournament=file,
    )
    if result.status not in PUBLISHED:
        return blocked
    if checked is None:
        checked = check_candidates(tournament, measures, only)
    people = people_for_gates(measures.store, result, tournament)
    conditions = tuple(_conditions(tournament, measures, checked, people))
    verdict, summary = _conclude([each for each in conditions if not each.inform])
    if people and people.verdict == "refuted" and verdict != "pass":
        summary = f"People refute the judge. {summary}"
    notes = tuple(_notes(result, file, people))
    found = {"verdict": verdict, "summary": summary, "conditions": conditions, "notes": notes}
    return blocked.model_copy(update={**found, "reasons": ()})


def check_candidates(
    tournament: Tournament, measures: Measures, only: Collection[str] = ()
) -> Checked:
    """The slow part of a gate, which reads outputs and outcomes."""
    return {
        position: {
            name: check_candidate(gate, name, tournament.incumbent or "", measures)
            for name in gated_by(tournament, gate.candidates)
            if not only or name in only
        }
        for position, gate in enumerate(tournament.gates)
        if not isinstance(gate, LabelsGate | JudgeGate)
    }


def gated_by(tournament: Tournament, named: Sequence[str]) -> Sequence[str]:
    """The candidates that a gate names, or else every challenger."""
    return named or [c.name for c in tournament.candidates if c.name != tournament.incumbent]


def _conditions(
    tournament: Tournament, measures: Measures, checked: Checked, people: People | None
) -> Iterator[Condition]:
    refuted = people is not None and people.verdict == "refuted"
    for position, gate in enumerate(tournament.gates):
        if isinstance(gate, PeopleGate):
            assert people is not None
            answers = {measures.result.judge.name: check_people(people)}
        elif isinstance(gate, LabelsGate):
            answers = {measures.result.judge.name: check_labels(gate, measures)}
        elif isinstance(gate, JudgeGate):
            answers = {judge.name: check_judge(gate, judge) for judge in measures.result.judges}
        else:
            answers = checked[position]
        asks = describe(gate, tournament.incumbent or "")
        # A criterion's grades have their own calibration, and owe nothing to the pairs' verdicts.
        on_verdicts = rests_on_judge(gate) and not isinstance(gate, PassRateGate)
        for subject, found in answers.items():
            if refuted and rests_on_judge(gate) and found.verdict != "fail":
                detail = f"People refute the judge, so this does not count: {found.detail}"
                found = replace(found, verdict="fail", detail=detail)
            elif measures.result.uninformative and on_verdicts and found.verdict == "pass":
                detail = (
                    f"The verdicts carry no information, so this does not count: {found.detail}"
                )
                found = replace(found, verdict="inconclusive", detail=detail)
            yield Condition(
                subject=subject, name=asks, inform=gate.inform, tag=gate.tag, **asdict(found)
            )


def _conclude(gating: Sequence[Condition]) -> tuple[Answer, str]:
    """One failure fails the gate, however little is known of the rest."""
    counts, total = Counter(each.verdict for each in gating), count(len(gating), "condition")

    def who(verdict: Answer) -> str:
        return list_names(list(dict.fromkeys(c.subject for c in gating if c.verdict == verdict)))

    if not gating:
        return "inconclusive", "Nothing gates: these conditions only inform."
    if counts["fail"]:
        return "fail", f"The gate fails for {who('fail')}: {counts['fail']:,} of {total} failed."
    if undecided := counts["inconclusive"]:
        return "inconclusive", (
            f"The gate has too little evidence for {who('inconclusive')}: "
            f"{undecided:,} of {total} could not be decided."
        )
    return "pass", f"The gate passes: {len(gating):,} of {total} held."


def _notes(result: Result, file: str | None, people: People | None) -> Iterator[str]:
    if file:
        yield f"These gates are from {file} as it is now, not from the batch's frozen tournament."
    yield from result.notices
    for judge in result.judges:
        if judge.calibration is None and not (people and people.labels):
            yield f"Judge {judge.name}@{judge.version} was never checked against people."
        elif judge.calibration and judge.calibration.verdict != "ship":
            yield f"The last calibration of judge {judge.name}@{judge.version} says to recalibrate."
