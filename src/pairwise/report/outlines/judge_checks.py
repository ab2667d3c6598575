"""What a judge's checks found: its figures, the checks that failed, and its wrong answers."""

from collections.abc import Iterator, Sequence

from pairwise.checks.registry import fault
from pairwise.records.judging.checks import Alarm, Evidence, JudgeHealth
from pairwise.records.results.batch import JudgeResult
from pairwise.records.results.pair_search import PairFilter
from pairwise.records.review.quarantines import FiredCheck
from pairwise.report.outline import Block, Case, Cell, Detail, Figures, Paragraph, tables, warnings
from pairwise.report.wording import clipped, count, decimal, interval, percent

FIRST_WRONG = 3
_REASON_CHARS = 2000


def figures(judge: JudgeResult) -> Figures:
    cells = {"Version": Cell(judge.version, "approved" if judge.approved else "not approved")}
    cells |= _anchor_figures(judge.health) if judge.health else {}
    if judge.flip_rate is not None:
        cells["Position flips"] = Cell(
            percent(judge.flip_rate),
            "of judged pairs",
            pairs=PairFilter(flip=True) if judge.flip_rate else None,
        )
    if first := judge.first_position:
        cells["First shown wins"] = Cell(percent(first.rate), interval(first.low, first.high))
    if judge.health and (habits := judge.health.habits):
        cells["Ties"] = Cell(percent(habits.tie_rate), "of verdicts")
    if mark := judge.calibration:
        note = f"kappa {decimal(mark.kappa)} on {count(mark.rows, 'row')}, {mark.at:%Y-%m-%d}"
        cells["Against people"] = Cell(mark.verdict, note, "" if mark.verdict == "ship" else "bad")
    return Figures(cells)


def _anchor_figures(health: JudgeHealth) -> dict[str, Cell]:
    cells = {"Checks": Cell(health.describe(), tone="bad" if health.alarms else "")}
    if score := health.anchors:
        before = health.baseline_anchors
        baseline = f"baseline {percent(before.accuracy)}" if before else "no baseline"
        floor = f"floor {percent(health.min_accuracy)}"
        cells["Anchors"] = Cell(percent(score.accuracy), f"{baseline}, {floor}")
        if score.mean_confidence is not None:
            earlier = before and before.mean_confidence
            note = "on anchors" if earlier is None else f"baseline {earlier:.2f}"
            cells["Mean confidence"] = Cell(f"{score.mean_confidence:.2f}", note)
    return cells


def checked_alone(judge: str, health: JudgeHealth) -> Iterator[Block]:
    """Outside a batch, as for an approval."""
    yield Figures(_anchor_figures(health))
    yield from failed_checks(judge, health, first=10)
    yield from warnings(health.warnings)


def scores(health: JudgeHealth) -> Iterator[Block]:
    yield from tables(
        {"check": each.name, "result": each.status.replace("_", " "), "evidence": each.evidence}
        for each in health.checks
    )
    caught = [(f"{p.part} from another task", p.right, p.calls) for p in health.planted if p.calls]
    caught += [(each.defect, each.right, each.calls) for each in health.defects]
    yield from tables(
        {"planted mistake": name, ">caught": f"{right:,} of {calls:,}"}
        for name, right, calls in caught
    )
    named = [(f"checked {_when(s.stage, s.after_pairs)}", s.score) for s in health.stages]
    named += [(f"category {name}", score) for name, score in health.categories.items()]
    if len(health.slices) > 1:
        named += [(f"slice {name}", score) for name, score in health.slices.items()]
    if health.uncounted_score:
        named.append(("new, and not counted", health.uncounted_score))
    yield from tables(
        {
            "anchors": name,
            ">right": Cell(percent(score.accuracy), f"{score.correct:,}/{score.calls:,}"),
            ">mean confidence": f"{score.mean_confidence:.2f}" if score.mean_confidence else "",
        }
        for name, score in named
    )
    if not health.alarms:
        yield from wrong_answers(health.missed)


def failed_checks(judge: str, health: JudgeHealth, first: int = FIRST_WRONG) -> Iterator[Block]:
    evidence: list[Evidence] = []
    for alarm in health.alarms:
        yield Paragraph(failure(judge, alarm))
        # Verdicts on real pairs would hint at a ranking.
        evidence += () if fault(alarm.check).on_real_pairs else alarm.evidence
    if health.alarms:
        every = {(each.subject, each.swapped): each for each in (*evidence, *health.missed)}
        yield from wrong_answers(list(every.values()), first)


def failure(judge: str, alarm: Alarm | FiredCheck) -> str:
    when = _when(alarm.stage, alarm.after_pairs)
    return f"Judge {judge} failed a check {when}. {alarm.message}"


def _when(stage: str, after_pairs: int) -> str:
    after = f"after {count(after_pairs, 'pair')}"
    if stage == "opening":
        return f"on resuming {after}" if after_pairs else "before any pair"
    return "after the last pair" if stage == "closing" else after


def wrong_answers(
    evidence: Sequence[Evidence], first: int = FIRST_WRONG, *, real: bool = False
) -> Iterator[Block]:
    """One order of each of the `first` pairs, the critical ones first. The rest is detail."""
    shown: dict[str, Case] = {}
    rest = []
    for each in sorted(evidence, key=lambda each: not each.critical):
        if len(shown) < first and each.subject not in shown:
            shown[each.subject] = _wrong_answer(each, real)
        else:
            rest.append(_wrong_answer(each, real))
    yield from shown.values()
    if rest:
        yield Detail(count(len(rest), "more wrong answer"), rest)


def _wrong_answer(wrong: Evidence, real: bool) -> Case:
    def said(reasons: Sequence[str]) -> str:
        return clipped(" ".join(reasons), _REASON_CHARS)

    notes = ["critical"] * wrong.critical + ['shown B first, so its "A" is B'] * wrong.swapped
    title = ("A real pair" if real else wrong.subject) + f" ({'; '.join(notes)})" * bool(notes)
    reasons = (
        [] if real else [Cell(wrong.anchor_reason, f"The right answer is {_side(wrong.expected)}")]
    )
    now = "The judge"
    if wrong.earlier or wrong.earlier_reasons or real:
        earlier, now = wrong.earlier or (wrong.expected if real else None), "Now it"
        note = f"Before, the judge {_chose(earlier)}"
        reasons.append(
            Cell(said(wrong.earlier_reasons), note, "good" if earlier == wrong.expected else "")
        )
    reasons.append(Cell(said(wrong.reasons), f"{now} {_chose(wrong.answered)}", "bad"))
    texts = (wrong.task, wrong.a, wrong.b) if wrong.task else None
    return Case(title, reasons, texts=texts)


def _side(winner: str) -> str:
    return "a tie" if winner == "tie" else winner


def _chose(winner: str | None) -> str:
    return f"chose {_side(winner)}" if winner else "gave no usable reply"
