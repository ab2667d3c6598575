"""The parts of a report that are about the judges."""

from collections.abc import Iterator, Sequence

from pairwise.readers.problems import count, short
from pairwise.records.judging.checks import Evidence
from pairwise.records.results.batch import JudgeResult, Result
from pairwise.report.outline import Block, Cell, Heading, Paragraph, Table, Tone, table_of
from pairwise.report.outlines.candidates import breakdown, rate_cell
from pairwise.report.wording import percent, span

_REASON_CHARS = 500


def drift_figures(judge: JudgeResult) -> dict[str, Cell]:
    """The few figures that say how far to trust a judge."""
    health, approval = judge.health, "approved" if judge.approved else "not approved"
    if health and health.alarms:
        state = Cell("failed its checks", approval, "bad")
    elif health and health.sound:
        state = Cell("sound", approval, "good")
    elif health and health.anchors:
        checks = "checks unfinished" if health.unfinished else "checks waived"
        state = Cell(checks, f"{health.describe()}; {approval}", "warn")
    else:
        state = Cell("not checked", approval, "warn")
    figures = {"Judge": state}
    if health and (score := health.anchors):
        before = health.baseline_anchors
        baseline = f"baseline {percent(before.accuracy)}" if before else "no baseline"
        floor = f"floor {percent(health.min_accuracy)}"
        figures["Anchors"] = Cell(percent(score.accuracy), f"{baseline}, {floor}")
        if score.mean_confidence is not None:
            earlier = before and before.mean_confidence
            note = "on anchors" if earlier is None else f"baseline {earlier:.2f}"
            figures["Mean confidence"] = Cell(f"{score.mean_confidence:.2f}", note)
    if judge.flip_rate is not None:
        figures["Position flips"] = Cell(percent(judge.flip_rate), "of judged pairs")
    if judge.first_position:
        first = rate_cell(judge.first_position)
        note = "too few tasks" if judge.first_position.low is None else f"95% interval {first.note}"
        figures["First shown wins"] = Cell(first.text, note)
    if (mark := judge.calibration) is None:
        figures["Against people"] = Cell("never checked", tone="warn")
    else:
        kappa = "undefined" if mark.kappa is None else f"{mark.kappa:.2f}"
        note = f"kappa {kappa} on {count(mark.rows, 'row')}, {mark.at:%Y-%m-%d}"
        figures["Against people"] = Cell(
            mark.verdict, note, "good" if mark.verdict == "ship" else "bad"
        )
    return figures


def main_figures(result: Result) -> dict[str, Cell]:
    """The main judge's, but a sound one must not stand for a panel that is not."""
    figures = drift_figures(result.judge)
    if result.panel:
        failed = sum(bool(judge.health and judge.health.alarms) for judge in result.judges)
        sound = sum(bool(judge.health and judge.health.sound) for judge in result.judges)
        state = f"{failed or sound} of {len(result.judges)} {'failed' if failed else 'sound'}"
        if waived := sum(bool(judge.health and judge.health.waived) for judge in result.judges):
            state += f", {waived} with checks waived"
        tone: Tone = "bad" if failed else "good" if sound == len(result.judges) else "warn"
        del figures["Judge"]
        figures = {"Panel": Cell(state, f"figures of {result.judge.name}", tone), **figures}
    return figures


def alarms(result: Result) -> Iterator[Block]:
    for judge in result.judges:
        if judge.health is None or not judge.health.alarms:
            continue
        evidence = list(judge.health.missed)
        for alarm in judge.health.alarms:
            when = _when(alarm.after_pairs)
            yield Paragraph(
                f'{judge.name} failed the check "{alarm.check}" {when}. {alarm.message}'
            )
            # The "sample" check holds verdicts on real pairs, which would hint at a ranking.
            evidence += alarm.evidence if alarm.check != "sample" else ()
        if evidence:
            yield _missed(list({(e.subject, e.swapped): e for e in evidence}.values()))


def _when(after_pairs: int) -> str:
    return f"after {count(after_pairs, 'pair')}" if after_pairs else "before any pair"


def _missed(evidence: Sequence[Evidence]) -> Table:
    return table_of(
        {
            "missed anchor": Cell(each.subject, "critical" if each.critical else ""),
            "shown first": "B, as A" if each.swapped else "A",
            "expected": each.expected,
            "answered": each.answered or "no usable reply",
            "the judge's reasons": short(" ".join(each.reasons), _REASON_CHARS),
            "its reasons before": short(" ".join(each.earlier_reasons), _REASON_CHARS),
            "the anchor's reason": short(each.anchor_reason, _REASON_CHARS),
        }
        for each in sorted(evidence, key=lambda each: (not each.critical, each.subject))
    )


def health(result: Result) -> Iterator[Block]:
    if result.panel:
        yield table_of(
            {"name": judge.name} | {key.lower(): cell for key, cell in drift_figures(judge).items()}
            for judge in result.judges
        )
    for judge in result.judges:
        if result.panel:
            yield Heading(f"Judge {judge.name}")
        yield from _health_of(judge)
    if result.rankings is None:
        return
    if waived := list(alarms(result)):
        yield Heading("The checks that the release waived")
        yield from waived
    if result.rankings.by_judge:
        yield Heading("Each judge's own ranking")
    yield from breakdown("judge", result.rankings.by_judge)
    if biases := result.rankings.overall.biases:
        yield Heading("Length and formatting")
        yield table_of(
            {
                "if otherwise equal, an output with more": each.feature.replace("_", " "),
                ">by": f"{each.difference:,.1f}".removesuffix(".0"),
                ">wins": Cell(percent(each.rate), span(each.low, each.high)),
            }
            for each in biases
        )


def _health_of(judge: JudgeResult) -> Iterator[Block]:
    label = f"{judge.name}@{judge.version} ({judge.model})"
    if judge.calibration is None:
        yield Paragraph(
            f"{label} was never checked against people. Anchors show if it drifts, not if "
            "it shares your judgement: run pairwise calibrate.",
            "warn",
        )
    elif judge.calibration.verdict != "ship":
        yield Paragraph(f"{label} did not agree with people well enough: recalibrate it.", "warn")
    for failure in judge.failures:
        what = f"{count(failure.count, 'failure')} ({failure.kind.replace('_', ' ')})"
        yield Paragraph(f"{judge.name} had {what}, such as: {failure.example}", "warn")
    if (found := judge.health) is None:
        return
    yield from (Paragraph(warning, "warn") for warning in found.warnings)
    scores = [(f"checked {_when(s.after_pairs)}", s.score) for s in found.stages]
    scores += [(f"category {name}", score) for name, score in found.categories.items()]
    if scores:
        yield table_of(
            {
                f"anchors of {judge.name}": name,
                ">right": Cell(percent(score.accuracy), f"{score.correct:,}/{score.calls:,}"),
                ">mean confidence": f"{score.mean_confidence:.2f}" if score.mean_confidence else "",
            }
            for name, score in scores
        )
    if found.missed and not found.alarms:
        yield _missed(found.missed)
