"""Apply one gate to one candidate or judge. docs/reference/gates.md gives the statistics."""

from datetime import UTC, datetime, timedelta

from pairwise.ranking.bounds import ROUNDING, Bounds, difference_of, mean_of
from pairwise.ranking.leader import list_names
from pairwise.readers.problems import count
from pairwise.records.results.batch import JudgeResult
from pairwise.records.results.rankings import People
from pairwise.records.settings.gates import (
    ApprovalGate,
    CalibrationGate,
    CandidateGate,
    FigureGate,
    JudgeGate,
    LabelsGate,
    NewFailuresGate,
    PassRateGate,
    PeopleGate,
    RegressionGate,
    WinRateGate,
)
from pairwise.report.gates.found import Found
from pairwise.report.gates.measures import Measures
from pairwise.report.gates.regressions import check_regressions
from pairwise.report.wording import FIGURE_NAMES, figure_text, percent, points

_GAPS = "verifier errors, failed calls or outputs without a result"


def check_candidate(gate: CandidateGate, name: str, incumbent: str, measures: Measures) -> Found:
    for needed in (name, incumbent) if gate.needs_incumbent else (name,):
        if needed not in measures.candidates:
            decisions = measures.result.decisions
            excluded = any(d.kind == "exclude" and d.subject == needed for d in decisions)
            return _open(f"{needed} {'was excluded from' if excluded else 'is not in'} this batch.")
    if isinstance(gate, RegressionGate):
        return check_regressions(gate, name, incumbent, measures)
    measures = measures.on(gate.tag)
    match gate:
        case NewFailuresGate():
            return _new_failures(gate.no_new_failures, name, incumbent, measures)
        case PassRateGate():
            return _pass_rate(gate, name, incumbent, measures)
        case WinRateGate():
            return _win_rate(gate, name, incumbent, measures)
        case FigureGate():
            return _figure(gate, name, incumbent, measures)


def check_judge(gate: ApprovalGate | CalibrationGate, judge: JudgeResult) -> Found:
    version = f"Version {judge.version}"
    if isinstance(gate, ApprovalGate):
        if judge.approved:
            return Found("pass", f"{version} is approved.")
        return Found("fail", f"{version} is not approved. See `pairwise judge approve`.")
    if (mark := judge.calibration) is None:
        never = f"{version} was never checked against people. See `pairwise calibrate`."
        return Found("fail", never)
    days = (datetime.now(UTC) - mark.at) / timedelta(days=1)
    holds = mark.verdict == "ship" and days <= gate.calibrated_within_days
    detail = (
        f"{version} was last calibrated on {mark.at:%Y-%m-%d}, {count(int(days), 'day')} ago: "
        f"{mark.verdict}."
    )
    return Found("pass" if holds else "fail", detail, days, gate.calibrated_within_days)


def check_labels(gate: LabelsGate, measures: Measures) -> Found:
    labelled, wanted = measures.on(gate.tag).labelled_pairs, gate.human_labels
    detail = f"People have labelled {count(labelled, 'pair')}."
    if labelled < wanted:
        detail += f" `pairwise audit --sample {wanted}` queues pairs for `pairwise review label`."
    return Found("pass" if labelled >= wanted else "inconclusive", detail, labelled, wanted)


def check_people(people: People) -> Found:
    if people.verdict == "undecided":
        return _open(f"{people.summary} `pairwise confirm` draws the pairs.")
    skipped = f" Skipped: {count(people.skipped, 'random pair')}." * bool(people.skipped)
    return Found("pass" if people.verdict == "confirmed" else "fail", people.summary + skipped)


def rests_on_judge(gate: CandidateGate | JudgeGate) -> bool:
    """It reads the judge's verdicts or grades, or vouches for the judge."""
    if isinstance(gate, PassRateGate):
        return gate.criterion is not None
    return not isinstance(gate, NewFailuresGate | FigureGate)


def _new_failures(verifier: str, name: str, incumbent: str, measures: Measures) -> Found:
    own, other = (measures.verified(who, verifier) for who in (name, incumbent))
    if own is None:
        return _open(f"{verifier} has no result for {name}.")
    exposed, exposed_before = (measures.secrets(who, verifier) for who in (name, incumbent))
    new, unsure = [], []
    for task, scores in own.items():
        before = (other or {}).get(task, [None])
        if 0 in before:
            if exposed.get(task, set()) - exposed_before.get(task, set()):
                new.append(task)
        elif 0 in scores and None not in before:
            new.append(task)
        elif 0 in scores or None in scores:
            unsure.append(task)
    if new:
        where = f"{len(new):,} of {count(len(own), 'task')}"
        return Found("fail", f"New failures on {where}: {list_names(new)}.", len(new), 0)
    if unsure:
        detail = f"No result to compare on {count(len(unsure), 'task')}: {list_names(unsure)}."
        return Found("inconclusive", detail, 0, 0, 0, len(unsure))
    detail = f"None on {count(len(own), 'task')}."
    if shared := sum(0 in scores for scores in own.values()):
        detail += f" It fails on {shared:,} where {incumbent} fails too."
    return Found("pass", detail, 0, 0)


def _pass_rate(gate: PassRateGate, name: str, incumbent: str, measures: Measures) -> Found:
    sides, rates = [], []
    for who in (name, incumbent) if gate.needs_incumbent else (name,):
        if gate.criterion:
            scores = measures.graded(who, gate.criterion)
        else:
            scores = measures.verified(who, gate.verifier)
        if not scores or not (rate := mean_of(scores, None)):
            what = gate.criterion or gate.verifier
            return _open(f"{f'{what} has no' if what else 'No verifier has a'} result for {who}.")
        sides.append(scores)
        rates.append(percent(rate.value))

    if gate.pass_rate == "not_lower":
        threshold, bounds = 0 - gate.tolerance, difference_of(sides[0], sides[1], gate.confidence)
    else:
        threshold, bounds = gate.pass_rate, mean_of(sides[0], gate.confidence)
    if bounds is None:
        return _open(f"No task has a result for both {name} and {incumbent}.")
    detail = rates[0]
    if gate.needs_incumbent:
        detail += f" against {rates[1]}, {points(bounds.value)} points"
    detail += _support(bounds, gate.confidence, signed=gate.needs_incumbent)

    verdict = bounds.reaches(threshold)
    if gate.criterion and not measures.candidates[name].criteria[gate.criterion].calibrated:
        verdict = "inconclusive"
        detail = f"{gate.criterion} is uncalibrated, so it cannot gate. As graded: {detail}"
    ranged = (bounds.low, bounds.high) if gate.confidence or bounds.gaps else (None, None)
    return Found(verdict, detail, bounds.value, threshold, *ranged)


def _win_rate(gate: WinRateGate, name: str, incumbent: str, measures: Measures) -> Found:
    scores, both_failed = measures.duel(name, incumbent)
    pairs = sum(map(len, scores.values())) + both_failed
    share = both_failed / pairs if pairs else None
    left_out = (
        f" Left out: {both_failed:,} of {count(pairs, 'pair')} ({share:.0%}) in which both failed."
        if share
        else ""
    )
    if (bounds := mean_of(scores, gate.confidence, measures.risk_share)) is None:
        return Found("inconclusive", f"No pair of the two counts.{left_out}", both_failed=share)
    detail = f"Wins {percent(bounds.value)}{_support(bounds, gate.confidence)}{left_out}"
    threshold = gate.win_rate_above
    if measures.result.is_adaptive:
        detail = (
            f"Wins {percent(bounds.value)}, but an adaptive schedule stops on what it sees, so no "
            f"interval holds. Use another `schedule`.{left_out}"
        )
        return Found("inconclusive", detail, bounds.value, threshold, both_failed=share)
    verdict, stopping = bounds.reaches(threshold), measures.result.stopping
    if verdict == "inconclusive" and stopping and stopping.look(gate.tag).last_place:
        detail += " The batch stopped early: `pairwise resume` judges the other tasks."
    return Found(verdict, detail, bounds.value, threshold, bounds.low, bounds.high, share)


def _support(bounds: Bounds, confidence: float | None, *, signed: bool = False) -> str:
    """The end of a sentence: what a figure rests on."""
    text = f" on {count(bounds.tasks, 'task')}"
    write = points if signed else percent
    reach = f"{write(bounds.low)} to {write(bounds.high)}"
    if confidence:
        text += f" ({percent(confidence)} interval {reach})"
    if bounds.gaps:
        effect = "The interval allows for either outcome" if confidence else f"It could be {reach}"
        text += f". {count(bounds.gaps, 'score')} missing ({_GAPS}). {effect}"
    return text + "."


def _figure(gate: FigureGate, name: str, incumbent: str, measures: Measures) -> Found:
    figure, values, crashes = gate.figure, [], 0
    for who in (name, incumbent) if gate.needs_incumbent else (name,):
        value = measures.figures(who).figure(figure)
        crashed, unmeasured = measures.lacking(who, figure)
        if value is None or unmeasured:
            whose = who if value is None else f"{count(unmeasured, 'output')} of {who}"
            return _open(f"Not measured for {whose}.")
        values.append(value)
        crashes += crashed
    ceiling = values[1] * (1 + gate.tolerance) if gate.ceiling is None else gate.ceiling
    detail = " against ".join(figure_text(figure, value) for value in values) + "."
    if crashes:
        detail += f" Left out: {count(crashes, 'output')} that crashed."
    return Found(
        "pass" if values[0] <= ceiling * (1 + ROUNDING) else "fail", detail, values[0], ceiling
    )


def _open(detail: str) -> Found:
    return Found("inconclusive", detail)


def describe(gate: CandidateGate | JudgeGate, incumbent: str) -> str:
    """What a gate asks, in words."""
    asks = _asks(gate, incumbent)
    if gate.tag is None:
        return asks
    if isinstance(gate, ApprovalGate | CalibrationGate | PeopleGate):
        return f"{asks} (as a whole, not for {gate.tag} alone)"
    return f"on {gate.tag}: {asks}"


def _asks(gate: CandidateGate | JudgeGate, incumbent: str) -> str:
    match gate:
        case RegressionGate():
            but = f" but {list_names(gate.skip_tags)}" * bool(gate.skip_tags)
            return f"not worse than {incumbent}" + f" on any tag{but}" * (gate.tag is None)
        case NewFailuresGate():
            return f"no new failure of {gate.no_new_failures}"
        case PassRateGate():
            what = gate.criterion or gate.verifier
            text = f"pass rate{f' of {what}' if what else ''} "
            if gate.pass_rate != "not_lower":
                text += f"at least {percent(gate.pass_rate)}"
            elif gate.tolerance:
                text += f"at most {100 * gate.tolerance:g} points below {incumbent}"
            else:
                text += f"not lower than {incumbent}"
            return text + (f" at {percent(gate.confidence)} confidence" if gate.confidence else "")
        case WinRateGate():
            return (
                f"win rate against {incumbent} above {percent(gate.win_rate_above)} "
                f"at {percent(gate.confidence)} confidence"
            )
        case FigureGate():
            what = FIGURE_NAMES[gate.figure]
            if gate.ceiling is not None:
                return f"{what} at most {figure_text(gate.figure, gate.ceiling)}"
            if gate.tolerance:
                return f"{what} at most {percent(gate.tolerance)} above {incumbent}"
            return f"{what} not higher than {incumbent}"
        case ApprovalGate():
            return "judge approved"
        case PeopleGate():
            return "people confirm the result"
        case LabelsGate():
            return f"human labels on at least {count(gate.human_labels, 'pair')}"
        case _:
            return f"judge calibrated within {count(gate.calibrated_within_days, 'day')}"
